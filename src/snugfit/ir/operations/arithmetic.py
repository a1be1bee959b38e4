"""Operations that compute element by element, or along whole axes."""

from dataclasses import dataclass
from enum import Enum

from snugfit.ir.operations.base import (
    UNCLAMPED,
    Clamp,
    Operation,
    Squeezable,
    Tensors,
    broadcast_shapes,
    require,
)
from snugfit.ir.tensor import DType, Shape, with_length


class Arithmetic(Enum):
    ADD = "add"
    SUBTRACT = "subtract"
    MULTIPLY = "multiply"
    DIVIDE = "divide"  # integers round towards zero
    FLOOR_DIVIDE = "floor_divide"
    FLOOR_MODULO = "floor_modulo"
    POWER = "power"
    MAXIMUM = "maximum"  # on booleans, "or"
    MINIMUM = "minimum"  # on booleans, "and"
    SQUARED_DIFFERENCE = "squared_difference"
    PRELU = "prelu"  # the second input is the slope below zero
    EQUAL = "equal"
    NOT_EQUAL = "not_equal"
    LESS = "less"
    LESS_EQUAL = "less_equal"
    GREATER = "greater"
    GREATER_EQUAL = "greater_equal"

    @property
    def compares(self) -> bool:
        return self.name.endswith(("EQUAL", "LESS", "GREATER"))


_LOGICAL = (Arithmetic.MAXIMUM, Arithmetic.MINIMUM)


@dataclass(frozen=True)
class Elementwise(Operation):
    """Two inputs, broadcast as in NumPy.

    A zero divisor makes the run return an error, except in `DIVIDE` and `FLOOR_MODULO` of floats.
    """

    arithmetic: Arithmetic
    clamp: Clamp = UNCLAMPED
    propagates_nan: bool = True  # in a maximum or minimum; otherwise only the second input's

    def result_shape(self, inputs: Tensors) -> Shape:
        if not (self.arithmetic.compares or self.arithmetic in _LOGICAL):
            for tensor in inputs:
                require(tensor.dtype is not DType.BOOL, f"cannot take {tensor.describe()}")
        return broadcast_shapes(*(tensor.shape for tensor in inputs))

    def result_dtype(self, inputs: Tensors, chosen: DType | None) -> DType:
        return DType.BOOL if self.arithmetic.compares else chosen or inputs[0].dtype


@dataclass(frozen=True)
class Select(Operation):
    """Inputs: a boolean, the value where it holds, the value elsewhere; broadcast as in NumPy."""

    def result_shape(self, inputs: Tensors) -> Shape:
        require(inputs[0].dtype is DType.BOOL, f"needs booleans, not {inputs[0].describe()}")
        return broadcast_shapes(*(tensor.shape for tensor in inputs))

    def result_dtype(self, inputs: Tensors, chosen: DType | None) -> DType:
        return chosen or inputs[1].dtype


class UnaryFunction(Enum):
    IDENTITY = "identity"  # with a clamp, the ReLUs
    ABS = "abs"
    NEGATE = "negate"
    NOT = "not"
    SIGN = "sign"
    FLOOR = "floor"
    CEIL = "ceil"
    ROUND = "round"  # halves go to even
    SQUARE = "square"
    SQRT = "sqrt"
    RSQRT = "rsqrt"
    EXP = "exp"
    LOG = "log"
    SIN = "sin"
    COS = "cos"
    TANH = "tanh"
    LOGISTIC = "logistic"
    ERF = "erf"
    SOFTPLUS = "softplus"
    ELU = "elu"  # alpha * (exp(x) - 1) below zero
    LEAKY_RELU = "leaky_relu"  # alpha * x below zero
    HARD_SWISH = "hard_swish"
    GELU = "gelu"
    GELU_TANH = "gelu_tanh"  # its approximation by tanh


@dataclass(frozen=True)
class Unary(Operation):
    function: UnaryFunction
    alpha: float = 1.0
    clamp: Clamp = UNCLAMPED

    def result_shape(self, inputs: Tensors) -> Shape:
        (values,), logical = inputs, self.function is UnaryFunction.NOT
        require((values.dtype is DType.BOOL) == logical, f"cannot take {values.describe()}")
        return values.shape


@dataclass(frozen=True)
class Cast(Operation):
    """The stored numbers in the output's type, whatever their quantization.

    To integers, integers wrap. Floats round towards zero and saturate, and NaN gives 0.
    """

    exact: bool = False  # the output's type holds every float. Only to uint8 may one be NaN.


@dataclass(frozen=True)
class Convert(Operation):
    """The same real values in the output's type and quantization."""

    halves_to_even: bool = False  # in quantizing floats, and otherwise away from zero


@dataclass(frozen=True)
class LookUp(Operation):
    """Replaces each byte by the table's entry at its unsigned value."""

    table: bytes


class Statistic(Enum):
    """On booleans, MAX is "any" and MIN is "all"."""

    MEAN = "mean"
    MAX = "max"
    MIN = "min"
    SUM = "sum"
    PRODUCT = "product"


@dataclass(frozen=True)
class Reduce(Squeezable):
    statistic: Statistic
    axes: tuple[int, ...]  # ascending and distinct
    propagates_nan: bool = True  # in a maximum or minimum; otherwise NaN is skipped

    def result_shape(self, inputs: Tensors) -> Shape:
        return tuple(1 if axis in self.axes else n for axis, n in enumerate(inputs[0].shape))


@dataclass(frozen=True)
class ArgExtreme(Squeezable):
    """The index of the first maximum or minimum along an axis. NaN wins only at index 0."""

    statistic: Statistic
    axis: int

    def result_shape(self, inputs: Tensors) -> Shape:
        return Reduce(self.statistic, (self.axis,)).result_shape(inputs)

    def result_dtype(self, inputs: Tensors, chosen: DType | None) -> DType:
        return chosen or DType.INT64


@dataclass(frozen=True)
class Rank(Operation):
    """The indices of the `count` largest or smallest values along an axis, the most extreme first.

    Of equal values the first comes first, and NaN comes last.
    """

    axis: int
    count: int
    smallest: bool = False

    def result_shape(self, inputs: Tensors) -> Shape:
        (values,) = inputs
        complaint = f"cannot take {self.count} along axis {self.axis} of {values.describe()}"
        require(0 <= self.count <= values.shape[self.axis], complaint)
        return with_length(values.shape, self.axis, self.count)

    def result_dtype(self, inputs: Tensors, chosen: DType | None) -> DType:
        return chosen or DType.INT64


@dataclass(frozen=True)
class CumulativeSum(Operation):
    axis: int
    exclusive: bool = False
    reverse: bool = False


@dataclass(frozen=True)
class Softmax(Operation):
    """Along the last axis."""

    beta: float = 1.0
    logarithm: bool = False


@dataclass(frozen=True)
class Normalize(Operation):
    """Divides by the Euclidean norm along the last axis."""


@dataclass(frozen=True)
class Standardize(Operation):
    """Layer normalization along the last axis. Inputs: values, and a gain and a bias by channel.

    The values, less their mean if it `centres` them, are divided by the root of their mean square
    plus `epsilon`.
    """

    epsilon: float
    centres: bool = True

    def result_shape(self, inputs: Tensors) -> Shape:
        values, *others = inputs
        fit = [each.shape for each in others] == [values.shape[-1:]] * 2
        require(fit, f"needs a gain and a bias for each channel of {values.describe()}")
        return values.shape
