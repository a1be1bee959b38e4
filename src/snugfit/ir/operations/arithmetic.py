"""Operations that compute element by element, or along whole axes."""

from dataclasses import dataclass
from enum import Enum

from snugfit.ir.operations.base import UNCLAMPED, Clamp, Operation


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


@dataclass(frozen=True)
class Elementwise(Operation):
    """Two inputs, broadcast as in NumPy.

    A zero divisor makes the run return an error, except in `DIVIDE` and `FLOOR_MODULO` of floats.
    """

    arithmetic: Arithmetic
    clamp: Clamp = UNCLAMPED
    propagates_nan: bool = True  # in a maximum or minimum; otherwise only the second input's


@dataclass(frozen=True)
class Select(Operation):
    """Inputs: a boolean, the value where it holds, the value elsewhere; broadcast as in NumPy."""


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


@dataclass(frozen=True)
class Cast(Operation):
    """The stored numbers in the output's type, whatever their quantization.

    To integers, integers wrap. Floats round towards zero and saturate, and NaN gives 0.
    """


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
class Reduce(Operation):
    statistic: Statistic
    axes: tuple[int, ...]  # ascending and distinct
    propagates_nan: bool = True  # in a maximum or minimum; otherwise NaN is skipped


@dataclass(frozen=True)
class ArgExtreme(Operation):
    """The index of the first maximum or minimum along an axis. NaN wins only at index 0."""

    statistic: Statistic
    axis: int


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
