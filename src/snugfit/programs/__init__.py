"""Plans the memory of programs from other compilers. See docs/programs.md."""

from dataclasses import dataclass

from snugfit import checker, report, solver
from snugfit.backends.ethosu.regions import RegionMap, map_regions
from snugfit.board import Board
from snugfit.errors import InputError
from snugfit.ir import program as ir
from snugfit.ir.buffer import Buffer
from snugfit.ir.printing import format_program
from snugfit.planner import Planner, SolvedLayout
from snugfit.programs.builder import FunctionBuilder, Region

__all__ = ["Buffer", "FunctionBuilder", "PlannedProgram", "Program", "Region", "RegionMap"]


@dataclass(frozen=True)
class PlannedProgram:
    """Checked. It prints with its pool parameters, and each allocation as pool plus offset."""

    _layout: SolvedLayout

    @property
    def pools(self) -> dict[str, int]:
        """The bytes used of each pool that is used at all."""
        return {use.pool.name: use.size for use in self._layout.pools if use.size}

    def slot(self, buffer: Buffer) -> solver.Slot | None:
        """None for a buffer that stays dynamic or that the caller owns."""
        address = self._layout.program.addresses.get(buffer)
        if address is None or not isinstance(address.base, str):
            return None
        return solver.Slot(address.base, address.offset)

    def pool_parameters(self, function: str) -> tuple[str, ...]:
        """The pools whose base addresses a function takes after its own parameters."""
        return {f.name: f.pools for f in self._layout.program.functions}[function]

    def constant_pool(self, name: str) -> bytes:
        """What a constant pool must be initialised with."""
        return self._layout.image(self._layout.board.pool(name).name)

    def ethosu_regions(self, device: str, *, fast_memory: bool = False) -> RegionMap:
        """An Ethos-U region and offset for each buffer that the device's kernels touch.

        With `fast_memory` region 2 stays free, since such a driver replaces its address.
        """
        return map_regions(self._layout, device, fast_memory)

    def to_json(self) -> str:
        """In the form of plan.json."""
        return report.to_json(report.layout_document(self._layout))

    def __str__(self) -> str:
        return format_program(self._layout.program)


class Program:
    def __init__(self, *entries: FunctionBuilder, io: str = "pool") -> None:
        """Entries run one at a time. With `io="caller"`, inputs and outputs are not planned."""
        if io not in ("pool", "caller"):
            raise InputError(f"io is 'pool' or 'caller', not {io!r}")
        self._program = ir.Program(tuple(entry._entry(io == "pool") for entry in entries))
        names = [function.name for function in self._program.functions]
        if len(set(names)) < len(names):
            raise InputError("two functions have the same name; give each its own")

    def plan(
        self,
        board: Board | None = None,
        *,
        algorithm: str | solver.Algorithm = "search",
        time_limit: float | None = None,
    ) -> PlannedProgram:
        layout = Planner(board or Board(), algorithm, time_limit).place(self._program)
        checker.check(layout)
        return PlannedProgram(layout)

    def __str__(self) -> str:
        return format_program(self._program)
