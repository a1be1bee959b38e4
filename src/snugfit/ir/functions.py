"""What each `UnaryFunction` and comparison is, for values that are known at compile time."""

import math
from collections.abc import Callable

import numpy as np

from snugfit.ir.operations import Arithmetic, UnaryFunction
from snugfit.ir.tensor import Array

PREDICATES: dict[Arithmetic, Callable[[Array, Array], Array]] = {
    Arithmetic.EQUAL: np.equal,
    Arithmetic.NOT_EQUAL: np.not_equal,
    Arithmetic.LESS: np.less,
    Arithmetic.LESS_EQUAL: np.less_equal,
    Arithmetic.GREATER: np.greater,
    Arithmetic.GREATER_EQUAL: np.greater_equal,
}

_erf = np.vectorize(math.erf, otypes=[np.float64])
_FORMULAS: dict[UnaryFunction, Callable[[Array], Array]] = {
    UnaryFunction.IDENTITY: np.asarray,
    UnaryFunction.ABS: np.abs,
    UnaryFunction.NEGATE: np.negative,
    UnaryFunction.NOT: np.logical_not,
    UnaryFunction.SIGN: np.sign,
    UnaryFunction.FLOOR: np.floor,
    UnaryFunction.CEIL: np.ceil,
    UnaryFunction.ROUND: np.round,
    UnaryFunction.SQUARE: np.square,
    UnaryFunction.SQRT: np.sqrt,
    UnaryFunction.RSQRT: lambda x: 1 / np.sqrt(x),
    UnaryFunction.EXP: np.exp,
    UnaryFunction.LOG: np.log,
    UnaryFunction.SIN: np.sin,
    UnaryFunction.COS: np.cos,
    UnaryFunction.TANH: np.tanh,
    UnaryFunction.LOGISTIC: lambda x: 1 / (1 + np.exp(-x)),
    UnaryFunction.ERF: _erf,
    UnaryFunction.SOFTPLUS: lambda x: np.logaddexp(x, 0),
    UnaryFunction.HARD_SWISH: lambda x: x * np.clip(x + 3, 0, 6) / 6,
    UnaryFunction.GELU: lambda x: x / 2 * (1 + _erf(x / math.sqrt(2))),
    UnaryFunction.GELU_TANH: lambda x: (
        x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    ),
}


def evaluate(function: UnaryFunction, values: Array, alpha: float = 1.0) -> Array:
    if function is UnaryFunction.ELU:
        return np.where(values < 0, alpha * np.expm1(values), values)
    if function is UnaryFunction.LEAKY_RELU:
        return np.where(values < 0, alpha * values, values)
    return np.asarray(_FORMULAS[function](values))
