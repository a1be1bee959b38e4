"""State, branches and loops, and what is left to devices or to the firmware."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from snugfit.ir.operations.base import External, InferenceError, Operation, Tensors, require
from snugfit.ir.tensor import DType, Tensor
from snugfit.ir.virtual_device import VirtualDevice

if TYPE_CHECKING:
    from snugfit.ir.graph import Graph


class VaryingShapeError(InferenceError):
    """A value's shape or type depends on the path taken. Completes "WHILE with ..."."""


def _require_alike(values: Tensors, places: Tensors, complaint: str) -> None:
    if [(t.count, t.dtype) for t in values] != [(t.count, t.dtype) for t in places]:
        raise VaryingShapeError(complaint)


def _require_boolean(condition: Tensor) -> None:
    complaint = f"needs one boolean as its condition, not {condition.describe()}"
    require(condition.dtype is DType.BOOL and condition.count == 1, complaint)


@dataclass(frozen=True)
class Assign(Operation):
    """Inputs: a value, and the variable that takes its bytes. It has no output."""

    def check(self, inputs: Tensors, outputs: Tensors) -> None:
        require(not outputs, f"has {len(outputs)} outputs, not 0")
        _require_alike(inputs[:1], inputs[1:], "a variable that changes its shape")


@dataclass(frozen=True)
class If(Operation):
    """Inputs: a boolean, then those of both graphs. The outputs are the chosen graph's."""

    then: "Graph"
    otherwise: "Graph"

    def check(self, inputs: Tensors, outputs: Tensors) -> None:
        _require_boolean(inputs[0])
        for branch in (self.then, self.otherwise):
            _require_alike(branch.outputs, outputs, "branches that give different shapes")


@dataclass(frozen=True)
class While(Operation):
    """Inputs, which both graphs take: the carried values, then those that stay the same.

    The condition gives a boolean, and the body the next carried values, which end as the outputs.
    """

    condition: "Graph"
    body: "Graph"

    def check(self, inputs: Tensors, outputs: Tensors) -> None:
        verdicts = self.condition.outputs
        require(len(verdicts) == 1, f"has a condition with {len(verdicts)} results")
        _require_boolean(verdicts[0])
        for carried in (inputs[: len(outputs)], self.body.outputs):
            _require_alike(carried, outputs, "values that change shape between iterations")


NOT_READY = 15  # TFLite Micro's kTfLiteAbort


@dataclass(frozen=True)
class Halt(Operation):
    """Ends the run, which returns `NOT_READY`. The state is in order, but there are no outputs."""

    period: int  # Its branch is passed by on the last of every so many visits.

    @property
    def keeps_order(self) -> bool:
        return True

    def check(self, inputs: Tensors, outputs: Tensors) -> None:
        require(not inputs and not outputs, "takes and gives nothing")


@dataclass(frozen=True)
class Custom(External):
    """A function that the firmware supplies."""

    name: str
    options: bytes = b""
    scratch: int = 0


@dataclass(frozen=True)
class OnDevice(Operation):
    """A hint for device planning, which removes it. The output is the input."""

    device: VirtualDevice
    constrain_body: bool = True  # the input is on the device
    constrain_result: bool = False  # and so is the output, for its readers


@dataclass(frozen=True)
class DeviceCopy(Operation):
    """The same value in another device's memory, or in another scope."""

    source: VirtualDevice
    destination: VirtualDevice
    # If the operator's device does not reach both pools: by name, a device that reaches each.
    sides: tuple[str, str] | None = None


@dataclass(frozen=True)
class ReadRows(External):
    """Asks the firmware for the output's rows, in order. The input is the callback."""


@dataclass(frozen=True)
class WriteRows(External):
    """Hands the input's rows to the firmware, in order. The output is all that it has received."""


@dataclass(frozen=True)
class Opaque(External):
    """Reads all its inputs and writes all its outputs: enough to plan, not to compile."""

    reason: str = ""  # why a known operator type was not understood
    effects: bool = False  # beyond its outputs: it must run, and in order with others like it
