"""What `plan` and `compile` return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from snugfit import report
from snugfit.codegen.loading import weights_files
from snugfit.codegen.packages import PLAIN, Package
from snugfit.library_folder import write_library
from snugfit.options import StrPath
from snugfit.output import FileKind, Transaction
from snugfit.planned import Hint, PlannedModels


@dataclass(frozen=True, eq=False)
class Plan:
    """A checked plan."""

    _planned: PlannedModels
    _find_hints: Callable[[], Sequence[Hint]] = tuple  # it plans again, so it waits until needed

    @property
    def ram(self) -> int:
        """Every writable byte that the library needs."""
        return self._planned.layout.ram

    @property
    def constants(self) -> int:
        return self._planned.layout.constants

    @property
    def lower_bound(self) -> int:
        """No placement of this schedule's buffers needs less RAM."""
        return self._planned.layout.lower_bound

    @property
    def cycles(self) -> int:
        """Estimated for one run of each model, with the waits on the board's memories."""
        return sum(model.cycles for model in self._planned.models)

    @property
    def pools(self) -> dict[str, int]:
        """The bytes used of each pool."""
        return {use.pool.name: use.size for use in self._planned.layout.pools}

    def __repr__(self) -> str:
        return f"<Plan {self._planned.name!r}: {self.ram:,} bytes of RAM>"

    def summary(self) -> str:
        return report.summary(self._planned, self._hints)

    @cached_property
    def _hints(self) -> Sequence[Hint]:
        return self._find_hints()

    def to_json(self) -> str:
        """The content of plan.json."""
        return report.to_json(report.plan_document(self._planned))

    def to_html(self) -> str:
        """The content of report.html."""
        return report.to_html(report.plan_document(self._planned), self._planned.name)

    def to_svg(self) -> str:
        """The workspace pools' maps as a still picture."""
        return report.to_svg(report.plan_document(self._planned), self._planned.name)

    def _repr_svg_(self) -> str:
        """What a notebook shows."""
        return self.to_svg()


@dataclass(frozen=True)
class Library:
    plan: Plan
    files: Mapping[str, str] = field(repr=False)  # contents by path in the output folder
    _package: Package = field(default=PLAIN, repr=False)

    @property
    def weights(self) -> dict[str, bytes]:
        """The contents of each external constant pool, by the name of its file."""
        return weights_files(self.plan._planned)

    def write(self, directory: StrPath) -> list[Path]:
        """Replaces an earlier compile, and no other file. Returns those of it that were removed."""
        return write_library(
            Path(directory), self.plan._planned, self._package, self.files, self.weights
        )


@dataclass(frozen=True)
class TflmModel:
    """A .tflite file with an offline plan, which has been checked as written."""

    plan: Plan
    content: bytes = field(repr=False)
    head: int  # bytes that its tensors take of the arena, before any kernel scratch
    unplanned_head: int  # the same without a plan
    _holds_plan: bool = field(repr=False)

    def summary(self) -> str:
        outcome = (
            f", and {self.unplanned_head:,} without the plan"
            if self._holds_plan
            else ". No plan is sure to do better, so the file leaves them to the interpreter"
        )
        return (
            f"{self.plan._planned.name}: the tensors take {self.head:,} bytes of TFLite Micro's "
            f"arena{outcome}.\n"
            "Kernel scratch, subgraphs, state and the interpreter's own records come on top."
        )

    def write(self, path: StrPath) -> None:
        """Replaces no file but an earlier result of this kind."""
        with Transaction(model.path for model in self.plan._planned.models) as transaction:
            transaction.claim(Path(path), FileKind.TFLM_MODEL)
            transaction.commit({Path(path): self.content})


@dataclass(frozen=True)
class TradeOff:
    """One schedule's costs. `ram=` with its RAM and `optimize="speed"` ask for it."""

    ram: int  # outside the board's overflow pools
    instructions: int  # estimated
    cycles: int  # the same, with the waits on the board's memories
