"""Arithmetic, comparisons and selection between broadcast inputs."""

from functools import partial

from snugfit.frontends.tflite.arguments import Rules, TfliteArguments, clamp
from snugfit.frontends.tflite.rules.rescaling import quantized_like
from snugfit.ir import operations as op
from snugfit.ir.operations import Arithmetic
from snugfit.ir.tensor import DType


def _elementwise(arithmetic: Arithmetic, args: TfliteArguments, options: str | None = None) -> None:
    operation = op.Elementwise(arithmetic, clamp(args.options(options)) if options else op.Clamp())
    args.give(operation, args.tensor(0), args.tensor(1))


def _extreme(arithmetic: Arithmetic, args: TfliteArguments, logical: bool = False) -> None:
    operands = [quantized_like(args, args.tensor(position), args.output) for position in (0, 1)]
    for tensor in operands:
        complaint = f"{'needs booleans, not' if logical else 'cannot take'} {tensor.describe()}"
        args.require((tensor.dtype is DType.BOOL) == logical, complaint)
    args.give(op.Elementwise(arithmetic, propagates_nan=False), *operands)


def _select(args: TfliteArguments, by_first_axis: bool = False) -> None:
    condition, *values = (args.tensor(position) for position in range(3))
    if by_first_axis and len(condition.shape) == 1 < len(values[0].shape):
        condition = args.reshape(condition, condition.shape + (1,) * (len(values[0].shape) - 1))
    args.give(op.Select(), condition, *(quantized_like(args, x, args.output) for x in values))


RULES: Rules = {
    "ADD": partial(_elementwise, Arithmetic.ADD, options="AddOptions"),
    "DIV": partial(_elementwise, Arithmetic.DIVIDE, options="DivOptions"),
    "EQUAL": partial(_elementwise, Arithmetic.EQUAL),
    "FLOOR_DIV": partial(_elementwise, Arithmetic.FLOOR_DIVIDE),
    "FLOOR_MOD": partial(_elementwise, Arithmetic.FLOOR_MODULO),
    "GREATER": partial(_elementwise, Arithmetic.GREATER),
    "GREATER_EQUAL": partial(_elementwise, Arithmetic.GREATER_EQUAL),
    "LESS": partial(_elementwise, Arithmetic.LESS),
    "LESS_EQUAL": partial(_elementwise, Arithmetic.LESS_EQUAL),
    "LOGICAL_AND": partial(_extreme, Arithmetic.MINIMUM, logical=True),
    "LOGICAL_OR": partial(_extreme, Arithmetic.MAXIMUM, logical=True),
    "MAXIMUM": partial(_extreme, Arithmetic.MAXIMUM),
    "MINIMUM": partial(_extreme, Arithmetic.MINIMUM),
    "MUL": partial(_elementwise, Arithmetic.MULTIPLY, options="MulOptions"),
    "NOT_EQUAL": partial(_elementwise, Arithmetic.NOT_EQUAL),
    "POW": partial(_elementwise, Arithmetic.POWER),
    "PRELU": partial(_elementwise, Arithmetic.PRELU),
    "SELECT": partial(_select, by_first_axis=True),
    "SELECT_V2": _select,
    "SQUARED_DIFFERENCE": partial(_elementwise, Arithmetic.SQUARED_DIFFERENCE),
    "SUB": partial(_elementwise, Arithmetic.SUBTRACT, options="SubOptions"),
}
