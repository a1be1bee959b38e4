"""Functions of one element, and changes of type."""

import math
from functools import partial

from snugfit.frontends.tflite.arguments import Rules, TfliteArguments
from snugfit.ir import operations as op
from snugfit.ir.operations import Clamp, Unary, UnaryFunction
from snugfit.ir.rescaling import needs_rescaling
from snugfit.ir.tensor import DType

_FUNCTIONS = {
    "ABS": UnaryFunction.ABS,
    "CEIL": UnaryFunction.CEIL,
    "COS": UnaryFunction.COS,
    "ELU": UnaryFunction.ELU,
    "EXP": UnaryFunction.EXP,
    "FLOOR": UnaryFunction.FLOOR,
    "HARD_SWISH": UnaryFunction.HARD_SWISH,
    "LOG": UnaryFunction.LOG,
    "LOGICAL_NOT": UnaryFunction.NOT,
    "LOGISTIC": UnaryFunction.LOGISTIC,
    "NEG": UnaryFunction.NEGATE,
    "ROUND": UnaryFunction.ROUND,
    "RSQRT": UnaryFunction.RSQRT,
    "SIGN": UnaryFunction.SIGN,
    "SIN": UnaryFunction.SIN,
    "SQRT": UnaryFunction.SQRT,
    "SQUARE": UnaryFunction.SQUARE,
    "TANH": UnaryFunction.TANH,
}


def _each(operation: op.Operation, args: TfliteArguments) -> None:
    args.give(operation, args.tensor(0))


def _relu6(args: TfliteArguments) -> None:
    """Where scales differ only by noise it is a mere clamp, which the layer before can take."""
    values, relu = args.tensor(0), Unary(UnaryFunction.IDENTITY, clamp=Clamp(0, 6))
    output = args.output
    unlike = values.dtype is output.dtype and values.quantization != output.quantization
    if unlike and not needs_rescaling(values, output):
        args.give(op.Reshape(), args.emit(relu, values))
    else:
        _each(relu, args)


def _leaky_relu(args: TfliteArguments) -> None:
    alpha = args.options("LeakyReluOptions")["alpha"]
    args.require(math.isfinite(alpha), f"has alpha {alpha}")
    _each(Unary(UnaryFunction.LEAKY_RELU, alpha), args)


def _cast(args: TfliteArguments) -> None:
    """To a boolean, that is a comparison, which would heed a scale."""
    values = args.tensor(0)
    args.give(op.Cast(), args.relabel(values, None) if args.output.dtype is DType.BOOL else values)


def _gelu(args: TfliteArguments) -> None:
    approximate = args.options("GeluOptions")["approximate"]
    _each(Unary(UnaryFunction.GELU_TANH if approximate else UnaryFunction.GELU), args)


RULES: Rules = {
    **{name: partial(_each, Unary(function)) for name, function in _FUNCTIONS.items()},
    "CAST": _cast,
    "DEQUANTIZE": partial(_each, op.Convert()),
    "GELU": _gelu,
    "LEAKY_RELU": _leaky_relu,
    "QUANTIZE": partial(_each, op.Convert()),
    "RELU": partial(_each, Unary(UnaryFunction.IDENTITY, clamp=Clamp(low=0))),
    "RELU6": _relu6,
    "RELU_0_TO_1": partial(_each, Unary(UnaryFunction.IDENTITY, clamp=Clamp(0, 1))),
    "RELU_N1_TO_1": partial(_each, Unary(UnaryFunction.IDENTITY, clamp=Clamp(-1, 1))),
}
