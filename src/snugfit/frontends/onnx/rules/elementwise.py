"""Arithmetic, comparisons, activations and casts."""

import math
from functools import partial, reduce

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.onnx.arguments import OnnxArguments, Rule
from snugfit.frontends.onnx.tensors import DTYPES, type_name
from snugfit.ir.operations import (
    Arithmetic,
    ComplexPart,
    Measure,
    Reshape,
    Unary,
    UnaryFunction,
    broadcast_shapes,
)
from snugfit.ir.tensor import DType, Tensor


def dtype_of(code: int) -> DType:
    if code not in DTYPES:
        raise NotUnderstoodError(f"{type_name(code)} tensors")
    return DTYPES[code]


def _is_real(tensor: Tensor) -> bool:
    return tensor.dtype.numpy.kind == "f"


def _binary(arithmetic: Arithmetic, args: OnnxArguments) -> Tensor:
    return args.binary(arithmetic, args.weights(0), args.weights(1))


def _variadic(arithmetic: Arithmetic, args: OnnxArguments) -> Tensor:
    return reduce(partial(args.binary, arithmetic), args.tensors(1), args.tensor(0))


def _mean(args: OnnxArguments) -> Tensor:
    return args.divide(_variadic(Arithmetic.ADD, args), len(args.inputs))


def _power_under(args: OnnxArguments, values: Tensor) -> Tensor | None:
    """The power of complex numbers, if the values are the magnitudes just taken from it.

    PyTorch exports a power spectrum as the square of that root.
    """
    producers = {y: each for each in args.builder.operators[-3:] for y in each.outputs}
    root = producers.get(values)
    if root and root.operation == Reshape():
        root = producers.get(root.inputs[0])
    if root is None or root.operation != Unary(UnaryFunction.SQRT):
        return None
    power = producers.get(root.inputs[0])
    return power.output if power and power.operation == ComplexPart(Measure.POWER) else None


def _pow(args: OnnxArguments) -> Tensor:
    base, exponent = args.tensor(0), args.tensor(1)
    if not _is_real(base) and _is_real(exponent):
        raise NotUnderstoodError("an integer base and a real exponent")
    if exponent.data is not None and exponent.count == 1:
        shape = broadcast_shapes(base.shape, exponent.shape)
        if args.number(1) == 2 and (power := _power_under(args, base)):
            return args.reshape(power, shape)
        return args.reshape(args.power(base, args.number(1)), shape)
    return args.binary(Arithmetic.POWER, base, args.cast(exponent, base.dtype))


def _mod(args: OnnxArguments) -> Tensor:
    left, right = args.tensor(0), args.tensor(1)
    if not args.attributes.flag("fmod"):
        return args.binary(Arithmetic.FLOOR_MODULO, left, right)
    if not _is_real(left):
        return args.subtract(left, args.multiply(args.divide(left, right), right))
    magnitudes = (args.unary(UnaryFunction.ABS, operand) for operand in (left, right))
    remainder = args.binary(Arithmetic.FLOOR_MODULO, *magnitudes)
    return args.multiply(remainder, args.unary(UnaryFunction.SIGN, left))


def _cast(args: OnnxArguments, dtype: DType) -> Tensor:
    args.attributes.ignore("saturate", "round_mode")  # which concern only 8-bit floats
    values = args.given(0)
    if values.data is not None:  # perhaps of a type that only constants can have
        args.inputs[0] = args.values(values.data, values.dtype)
    if values.dtype is dtype:  # as PyTorch puts after each QuantizeLinear
        return args.stored(0)
    return args.cast(args.tensor(0), dtype)


def _unary(function: UnaryFunction, args: OnnxArguments) -> Tensor:
    return args.unary(function, args.tensor(0))


def _with_alpha(function: UnaryFunction, default: float, args: OnnxArguments) -> Tensor:
    return args.unary(function, args.tensor(0), args.attributes.real("alpha", default))


def _clip(args: OnnxArguments) -> Tensor:
    values = args.tensor(0)
    bounds = [args.tensor(position) for position in (1, 2) if args.has(position)]
    if _is_real(values) and all(bound.data is not None for bound in bounds):
        low = args.number(1) if args.has(1) else args.attributes.real("min", -math.inf)
        high = args.number(2) if args.has(2) else args.attributes.real("max", math.inf)
        return args.clamp(values, min(low, high), high)
    for position, arithmetic in ((1, Arithmetic.MAXIMUM), (2, Arithmetic.MINIMUM)):
        if args.has(position):
            values = args.binary(arithmetic, values, args.reshape(args.tensor(position), ()))
    return values


def _relu(args: OnnxArguments) -> Tensor:
    values = args.tensor(0)
    if _is_real(values):
        return args.clamp(values, 0, math.inf)
    return args.binary(Arithmetic.MAXIMUM, values, 0)


def _hard_sigmoid(args: OnnxArguments) -> Tensor:
    sloped = args.multiply(args.tensor(0), args.attributes.real("alpha", 0.2))
    return args.clamp(args.add(sloped, args.attributes.real("beta", 0.5)), 0, 1)


def _selu(args: OnnxArguments) -> Tensor:
    elu = _with_alpha(UnaryFunction.ELU, 1.6732632, args)
    return args.multiply(elu, args.attributes.real("gamma", 1.050701))


def _celu(args: OnnxArguments) -> Tensor:
    alpha = args.attributes.real("alpha", 1)
    if not alpha > 0:
        raise NotUnderstoodError(f"alpha {alpha}")
    return args.multiply(
        args.unary(UnaryFunction.ELU, args.multiply(args.tensor(0), 1 / alpha)), alpha
    )


def _gelu(args: OnnxArguments) -> Tensor:
    values = args.tensor(0)
    if args.attributes.choice("approximate", "none", "tanh") == "none":
        gate = args.unary(UnaryFunction.ERF, args.multiply(values, math.sqrt(0.5)))
    else:
        factor = args.add(args.multiply(args.power(values, 2), 0.044715), 1)
        cubic = args.multiply(args.multiply(factor, math.sqrt(2 / math.pi)), values)
        gate = args.unary(UnaryFunction.TANH, cubic)
    return args.multiply(args.add(args.multiply(gate, 0.5), 0.5), values)


def _swish(args: OnnxArguments) -> Tensor:
    values = args.tensor(0)
    sloped = args.multiply(values, args.attributes.real("alpha", 1))
    return args.multiply(args.unary(UnaryFunction.LOGISTIC, sloped), values)


def _mish(args: OnnxArguments) -> Tensor:
    gate = args.unary(UnaryFunction.TANH, _unary(UnaryFunction.SOFTPLUS, args))
    return args.multiply(gate, args.tensor(0))


def _thresholded_relu(args: OnnxArguments) -> Tensor:
    values, threshold = args.tensor(0), args.attributes.real("alpha", 1)
    return args.select(args.binary(Arithmetic.GREATER, values, threshold), values, 0)


def _shrink(args: OnnxArguments) -> Tensor:
    values, bias = args.tensor(0), args.attributes.real("bias", 0)
    threshold = args.attributes.real("lambd", 0.5)
    if not _is_real(values):
        raise NotUnderstoodError("integers")
    above = args.binary(Arithmetic.GREATER, values, threshold)
    below = args.binary(Arithmetic.LESS, values, -threshold)
    rest = args.select(above, args.add(values, -bias), 0)
    return args.select(below, args.add(values, bias), rest)


def _is_inf(args: OnnxArguments) -> Tensor:
    values = args.tensor(0)
    negative = args.attributes.flag("detect_negative", True)
    positive = args.attributes.flag("detect_positive", True)
    if negative and positive:
        values = args.unary(UnaryFunction.ABS, values)
    sought = math.inf if positive else -math.inf if negative else math.nan  # which nothing equals
    return args.binary(Arithmetic.EQUAL, values, sought)


def _dropout(args: OnnxArguments) -> list[Tensor]:
    args.attributes.ignore("ratio", "seed")  # which concern only training, as input 1 does
    args.ignore(1)
    if args.has(2) and args.number(2) and not (args.has(1) and args.number(1) == 0):
        raise NotUnderstoodError("training_mode")
    values = args.stored(0)
    if not args.wants(1):
        return [values]
    kept = args.values(1, DType.BOOL if args.opset >= 10 else values.dtype)
    return [values, args.broadcast(kept, values.shape)]


RULES: dict[str, Rule] = {
    "Abs": partial(_unary, UnaryFunction.ABS),
    "Add": partial(_binary, Arithmetic.ADD),
    "And": partial(_binary, Arithmetic.MINIMUM),
    "Cast": lambda args: _cast(args, dtype_of(args.attributes.integer("to"))),
    "CastLike": lambda args: _cast(args, args.stored(1).dtype),
    "Ceil": partial(_unary, UnaryFunction.CEIL),
    "Celu": _celu,
    "Clip": _clip,
    "Cos": partial(_unary, UnaryFunction.COS),
    "Div": partial(_binary, Arithmetic.DIVIDE),
    "Dropout": _dropout,
    "Elu": partial(_with_alpha, UnaryFunction.ELU, 1),
    "Equal": partial(_binary, Arithmetic.EQUAL),
    "Erf": partial(_unary, UnaryFunction.ERF),
    "Exp": partial(_unary, UnaryFunction.EXP),
    "Floor": partial(_unary, UnaryFunction.FLOOR),
    "Gelu": _gelu,
    "Greater": partial(_binary, Arithmetic.GREATER),
    "GreaterOrEqual": partial(_binary, Arithmetic.GREATER_EQUAL),
    "HardSigmoid": _hard_sigmoid,
    "HardSwish": partial(_unary, UnaryFunction.HARD_SWISH),
    "IsInf": _is_inf,
    "IsNaN": lambda args: args.binary(Arithmetic.NOT_EQUAL, args.tensor(0), args.tensor(0)),
    "LeakyRelu": partial(_with_alpha, UnaryFunction.LEAKY_RELU, 0.01),
    "Less": partial(_binary, Arithmetic.LESS),
    "LessOrEqual": partial(_binary, Arithmetic.LESS_EQUAL),
    "Log": partial(_unary, UnaryFunction.LOG),
    "Max": partial(_variadic, Arithmetic.MAXIMUM),
    "Mean": _mean,
    "Min": partial(_variadic, Arithmetic.MINIMUM),
    "Mish": _mish,
    "Mod": _mod,
    "Mul": partial(_binary, Arithmetic.MULTIPLY),
    "Neg": partial(_unary, UnaryFunction.NEGATE),
    "Not": partial(_unary, UnaryFunction.NOT),
    "Or": partial(_binary, Arithmetic.MAXIMUM),
    "PRelu": partial(_binary, Arithmetic.PRELU),
    "Pow": _pow,
    "Reciprocal": lambda args: args.divide(1, args.tensor(0)),
    "Relu": _relu,
    "Round": partial(_unary, UnaryFunction.ROUND),
    "Selu": _selu,
    "Shrink": _shrink,
    "Sigmoid": partial(_unary, UnaryFunction.LOGISTIC),
    "Sign": partial(_unary, UnaryFunction.SIGN),
    "Sin": partial(_unary, UnaryFunction.SIN),
    "Softplus": partial(_unary, UnaryFunction.SOFTPLUS),
    "Softsign": lambda args: args.divide(
        args.tensor(0), args.add(_unary(UnaryFunction.ABS, args), 1)
    ),
    "Sqrt": partial(_unary, UnaryFunction.SQRT),
    "Sub": partial(_binary, Arithmetic.SUBTRACT),
    "Sum": partial(_variadic, Arithmetic.ADD),
    "Swish": _swish,
    "Tan": lambda args: args.divide(
        _unary(UnaryFunction.SIN, args), _unary(UnaryFunction.COS, args)
    ),
    "Tanh": partial(_unary, UnaryFunction.TANH),
    "ThresholdedRelu": _thresholded_relu,
    "Where": lambda args: args.select(args.tensor(0), args.tensor(1), args.tensor(2)),
    "Xor": partial(_binary, Arithmetic.NOT_EQUAL),
}
