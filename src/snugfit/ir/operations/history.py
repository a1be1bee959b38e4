"""A window over time, and the histories that let a run reuse what earlier ones computed.

A history is a variable whose first axis longer than one is a ring of slots. Its *head*, an element
of another variable, moves on by some slots in each run. A *place* counts slots from the head.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from snugfit.ir.buffer import Revolution
from snugfit.ir.operations.arithmetic import Reduce
from snugfit.ir.operations.base import External, Operation, Tensors, require
from snugfit.ir.operations.layers import Convolution, Pooling
from snugfit.ir.tensor import DType, Shape, Tensor, with_length

if TYPE_CHECKING:
    from snugfit.ir.graph import Graph


@dataclass(frozen=True)
class Hop(Operation):
    """Its input is the newest steps along `axis`, and its result the window that ends with them.

    Before the first run, the window holds real zeros.
    """

    axis: int

    @property
    def keeps_order(self) -> bool:
        return True

    def allows_shape(self, inputs: Tensors, shape: Shape) -> bool:
        axis, steps = self.axis, inputs[0].shape
        return steps == with_length(shape, axis, steps[axis]) and steps < shape


@dataclass(frozen=True)
class HistoryAccess(External):
    """Its last two inputs are a history and the heads, of which its own is number `head`."""

    ring: Revolution
    head: int
    places: range


@dataclass(frozen=True)
class Remember(HistoryAccess):
    """Writes the steps of its first input to the places. It has no output."""


@dataclass(frozen=True)
class Flood(HistoryAccess):
    """Writes the first step of its first input to every slot. It has no output."""


@dataclass(frozen=True)
class Recall(HistoryAccess):
    """Gives the steps at the places."""


@dataclass(frozen=True)
class SlideOverHistory(HistoryAccess):
    """Gives what `operation` would for the steps at the places, but reads them where they lie.

    Its first inputs are the operation's weights and bias, if it has any. It has no padding in time.
    """

    operation: Convolution | Pooling


@dataclass(frozen=True)
class Advance(External):
    """Moves each element of its input, a variable, on as the head of one of the rings."""

    rings: tuple[Revolution, ...]


@dataclass(frozen=True)
class Prime(External):
    """Runs `body` on its inputs, which are variables, if the first one holds.

    The body clears that, so it runs once after each reset.
    """

    body: "Graph"


@dataclass(frozen=True)
class Total(External):
    """Adds up stored integers, with those of each input times its factor.

    The result's last axis is channels, which are also each input's last elements. With an `axis`,
    it has a row for each of the inputs' indices along that, and otherwise one.
    """

    factors: tuple[int, ...]
    axis: int | None = None

    def check(self, inputs: Tensors, outputs: Tensors) -> None:
        (totals,) = outputs
        require(totals.dtype in (DType.INT16, DType.INT32), f"cannot sum to {totals.describe()}")
        for values, _ in zip(inputs, self.factors, strict=True):
            require(values.count % totals.count == 0, f"cannot sum {values.describe()}")


@dataclass(frozen=True)
class Conclude(External):
    """Gives what `operation`, a sum or mean of `terms` for each channel, would for `values`.

    Between them, its inputs hold those terms or totals of them, with channels last.
    """

    operation: Reduce | Pooling
    terms: int
    values: Tensor = field(repr=False)  # only its type and its scale count
