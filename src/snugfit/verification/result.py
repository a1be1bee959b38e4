"""What a verification found."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from snugfit.board import waits
from snugfit.ir.graph import Source
from snugfit.verification.comparison import Mismatch

_NO_LAYER, _ALL = "outside the layers", "all"


@dataclass(frozen=True)
class Verification:
    """Sizes are bytes. A measurement is None where the target cannot make it or the run failed.

    Of several models in one library, `stack` is the largest and the counts are sums.
    """

    target: str
    references: tuple[str, ...]
    runs: int
    declared_ram: int  # by the header
    ram: int | None = None  # .data and .bss of the objects, and the external pools
    stack: int | None = None
    flash: int | None = None  # code and constants, with what they need of the C library
    instructions: int | None = None  # of one inference
    # From the probed build, so their sum is a little off `instructions`.
    instructions_by_layer: Mapping[Source, int] = field(default_factory=dict, repr=False)
    cycles: int | None = None  # modelled, of one run of the shipped build
    wait_cycles: int | None = None  # the part of those that is spent waiting for memory
    # Their sums leave out the run function's own cycles.
    cycles_by_layer: Mapping[Source, int] = field(default_factory=dict, repr=False)
    wait_cycles_by_layer: Mapping[Source, int] = field(default_factory=dict, repr=False)
    why_no_cycles: str | None = None  # on a core that ran the library
    chip_trial: str | None = None  # how near the core's timing rules have come to a chip
    clock_hz: float | None = None  # of the board's CPU
    multiply_accumulates: Mapping[Source, int] = field(default_factory=dict, repr=False)
    layers: int = 0  # how many were compared with an outside runtime, or else the baseline
    stateful: bool = False  # so the runs were repeated after a reset
    notes: tuple[str, ...] = ()  # on the choice of references, and on what none vouches for
    required_functions: tuple[str, ...] = ()  # that the library calls and the firmware must supply
    mismatch: Mismatch | None = None
    failure: str | None = None  # a refused build, a crash, a hang or a stray access

    @property
    def problems(self) -> tuple[str, ...]:
        found = [str(problem) for problem in (self.failure, self.mismatch) if problem is not None]
        if self.ram is not None and self.ram != self.declared_ram:
            found.append(
                f"the library takes {self.ram:,} bytes of RAM, "
                f"but its header says {self.declared_ram:,}"
            )
        return tuple(found)

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def milliseconds(self) -> float | None:
        """Modelled, if the board gives its CPU's clock."""
        if self.cycles is None or self.clock_hz is None:
            return None
        return 1000 * self.cycles / self.clock_hz

    def summary(self) -> str:
        if self.ok:
            layers = f"{self.layers} layer{'s' * (self.layers != 1)}"
            runs = f"{self.runs} run{'s' * (self.runs != 1)}"
            runs += " and again after reset" * self.stateful
            *others, last = self.references or ("nothing",)
            against = f"{', '.join(others)} and {last}" if others else last
            lines = [f"Verified on {self.target}: {layers} over {runs}, against {against}."]
        else:
            lines = [f"FAILED on {self.target}: {problem}" for problem in self.problems]
        lines += self.notes
        if self.required_functions:
            names = ", ".join(self.required_functions)
            lines.append(f"The firmware must supply these functions: {names}")
        measurements = (
            ("RAM", self.ram, "bytes"),
            ("Stack", self.stack, "bytes"),
            ("Flash", self.flash, "bytes"),
            ("Instructions", self.instructions, "an inference (emulated)"),
            ("Cycles", self.cycles, f"an inference (modelled){self._time}"),
            ("  Waits", self.wait_cycles or None, "of those, for the board's memories"),
        )
        lines += [
            f"{label:<13}{value:>13,} {unit}"
            for label, value, unit in measurements
            if value is not None
        ]
        if self.why_no_cycles:
            lines.append(f"No modelled cycles: {self.why_no_cycles}")
        elif self.cycles is not None:
            trial = self.chip_trial or "have not been held against a chip"
            lines.append(f"The timing rules for {self.target} {trial}.")
        return "\n".join(lines)

    def profile(self) -> str:
        """A heading, and a line for each layer of that run. Empty on the host."""
        products, instructions = self.multiply_accumulates, self.instructions_by_layer
        if self.cycles is None:
            columns = {"Instructions": _rows(instructions)}
        else:
            columns = {"Modelled cycles": _rows(self.cycles_by_layer, self.cycles)}
            if self.wait_cycles:
                columns["Waits"] = _rows(self.wait_cycles_by_layer, self.wait_cycles)
            columns["Instructions"] = _rows(instructions)
        (title, costs), *others = columns.items()
        if not costs[_ALL]:
            return ""
        needed = _rows(products)

        def line(row: Source | str) -> str:
            cost = costs[row]
            rate = f"{needed[row]:>13,} {cost / needed[row]:8.2f}" if needed.get(row) else ""
            rest = "".join(f" {f'{each[row]:,}' if row in each else '':>13}" for _, each in others)
            return f"{cost:>15,} {cost / costs[_ALL]:6.1%} {rate:22}{rest}  {row}"

        rest = "".join(f" {name:>13}" for name, _ in others)
        heading = f"{title:>15} {'Share':>6} {'MACs':>13} {'Per MAC':>8}{rest}  Layer"
        return "\n".join([heading, *map(line, costs)])

    @property
    def _time(self) -> str:
        if self.cycles is None or self.clock_hz is None:
            return ""
        return f", {waits.milliseconds(self.cycles, self.clock_hz)}"


def _rows(by_layer: Mapping[Source, int], total: int | None = None) -> dict[Source | str, int]:
    """A column of the profile. What the layers leave of `total` gets a row of its own."""
    rows: dict[Source | str, int] = dict(by_layer.items())
    if total is not None:
        rows[_NO_LAYER] = total - sum(by_layer.values())
    return rows | {_ALL: sum(rows.values())}
