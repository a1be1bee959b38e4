"""What all families of operations share, and how each infers its result.

An operation gives its result's shape and type from its inputs, and refuses inputs that do not fit.
Where it has a choice, such as a reshape's target or a cast's type, the output tensor records the
choice and the operation only says whether it is possible. So no fact is stored twice.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from snugfit.ir.tensor import DType, Shape, Tensor

Tensors = Sequence[Tensor]


class InferenceError(ValueError):
    """An operator's tensors do not fit its operation. Completes "operator 3 (ADD 'sum') ..."."""


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise InferenceError(complaint)


@dataclass(frozen=True)
class Operation:
    """An operator's meaning. Each kind is a frozen dataclass of its attributes."""

    @property
    def keeps_order(self) -> bool:
        """Whether a backend's own operation passes values on by other ways than its outputs."""
        return False

    def result_shape(self, inputs: Tensors) -> Shape:
        """Checks the inputs too."""
        return inputs[0].shape

    def allows_shape(self, inputs: Tensors, shape: Shape) -> bool:
        """Whether the result may have this shape in place of `result_shape`."""
        return False

    def result_dtype(self, inputs: Tensors, chosen: DType | None) -> DType:
        """A computed value can be stored in any type. The backends know which have kernels."""
        return chosen or inputs[0].dtype

    def infer(
        self, inputs: Tensors, shape: Shape | None = None, dtype: DType | None = None
    ) -> tuple[Shape, DType]:
        """Those of the one result, which are the chosen ones where they are given."""
        own_shape, own_dtype = self.result_shape(inputs), self.result_dtype(inputs, dtype)
        if shape is not None and shape != own_shape and not self.allows_shape(inputs, shape):
            raise InferenceError(f"cannot make {list(shape)} of {inputs[0].describe()}")
        if dtype and dtype is not own_dtype:
            raise InferenceError(f"gives {own_dtype.value}, but its output is {dtype.value}")
        return own_shape if shape is None else shape, own_dtype

    def check(self, inputs: Tensors, outputs: Tensors) -> None:
        """Raises `InferenceError` unless an operator can have these tensors."""
        require(len(outputs) == 1, f"has {len(outputs)} outputs, not 1")
        self.infer(inputs, outputs[0].shape, outputs[0].dtype)


@dataclass(frozen=True)
class Squeezable(Operation):
    """Its result may drop or add axes of one."""

    def allows_shape(self, inputs: Tensors, shape: Shape) -> bool:
        return [n for n in shape if n != 1] == [n for n in self.result_shape(inputs) if n != 1]


@dataclass(frozen=True)
class External(Operation):
    """Code that Snugfit does not see computes it, so its outputs are whatever they say."""

    def check(self, inputs: Tensors, outputs: Tensors) -> None:
        pass


def broadcast_shapes(*shapes: Shape) -> Shape:
    """As in NumPy, whose own function refuses lengths that a damaged file may hold."""
    rank = max(map(len, shapes))
    padded = ((1,) * (rank - len(shape)) + shape for shape in shapes)
    lengths = [set(axis) - {1} for axis in zip(*padded, strict=True)]
    if any(len(choices) > 1 for choices in lengths):
        raise InferenceError(f"cannot broadcast {' with '.join(str(list(x)) for x in shapes)}")
    return tuple(min(choices, default=1) for choices in lengths)


@dataclass(frozen=True)
class Clamp:
    """A fused activation, as bounds on the real value."""

    low: float = -math.inf
    high: float = math.inf

    def then(self, other: "Clamp") -> "Clamp":
        """The one clamp that does this one and then the other."""
        return Clamp(*(min(max(bound, other.low), other.high) for bound in (self.low, self.high)))


UNCLAMPED = Clamp()
