"""Functions of one element."""

import math
from contextlib import suppress
from functools import partial

import numpy as np

from snugfit.backends.cpu.common.formats import (
    check_wide_scales,
    factor,
    integers,
    is_plain,
    is_quantized,
)
from snugfit.backends.cpu.common.formulas import (
    Formula,
    Parameters,
    lower_row_to_row,
    row_length,
    unsupported_types,
)
from snugfit.backends.cpu.common.lane_counts import LaneCounts
from snugfit.backends.cpu.common.piecewise import knot_table, sharp_bend
from snugfit.backends.cpu.common.quantization import clamp_bounds, per_tensor, quantize_multiplier
from snugfit.backends.cpu.common.sigmoid import sigmoid_table
from snugfit.backends.cpu.elementwise.arithmetic import lower_pair
from snugfit.backends.cpu.elementwise.look_ups import lower_table
from snugfit.backends.cpu.elementwise.pairs import Pair
from snugfit.backends.cpu.elementwise.real_functions import lower_real
from snugfit.backends.cpu.elementwise.runs import count_steps, lower_runs
from snugfit.backends.cpu.elementwise.scalings import combine_bytes
from snugfit.backends.cpu.elementwise.slopes import lower_slopes, tabulate_slopes
from snugfit.backends.cpu.elementwise.tables import tabulate, tabulate_roots
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.cores.counts import (
    LONG_MULTIPLY,
    MIXED,
    MULTIPLY,
    SCALAR,
    VECTOR,
    loads,
)
from snugfit.ir.approximations import is_near_power_of_two
from snugfit.ir.fixed_point import Multiplier
from snugfit.ir.functions import evaluate
from snugfit.ir.graph import Operator
from snugfit.ir.launch import Candidate
from snugfit.ir.operations import (
    Arithmetic,
    Clamp,
    Convert,
    Elementwise,
    LookUp,
    Unary,
    UnaryFunction,
)
from snugfit.ir.tensor import Array, DType, Tensor

_HOMOGENEOUS = (UnaryFunction.IDENTITY, UnaryFunction.ABS, UnaryFunction.NEGATE)
_ROUNDINGS = (UnaryFunction.FLOOR, UnaryFunction.CEIL, UnaryFunction.ROUND)
_SIGMOIDS = (UnaryFunction.LOGISTIC, UnaryFunction.TANH)
_INTERPOLATED = (UnaryFunction.EXP, UnaryFunction.LOG, UnaryFunction.GELU, UnaryFunction.GELU_TANH)
_INTERPOLATE = LaneCounts(loads(2) + MULTIPLY + 5 * SCALAR, 12 * VECTOR)
_SIGMOID = LaneCounts(loads(2) + 2 * MULTIPLY + 16 * SCALAR, 18 * VECTOR)
_BEND = LaneCounts(3 * SCALAR, 5 * VECTOR)
_ROOT_BITS = 20  # after the point of a reciprocal root


def lower_unary(lowering: Lowering, unary: Unary) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    if source.dtype is not output.dtype:
        raise unsupported_types(lowering)
    if is_quantized(source) or is_quantized(output):
        return lower_quantized(lowering, unary)
    if is_plain(source):
        check_wide_scales(lowering.operator, unary.clamp, keeps_unit=unary.function in _HOMOGENEOUS)
        return _lower_plain(lowering, unary)
    if source.dtype is not DType.FLOAT32 or unary.function is UnaryFunction.NOT:
        raise unsupported_types(lowering)
    return lower_real(lowering, unary)


def lower_with_scalar(lowering: Lowering, operation: Elementwise, value: int) -> list[Candidate]:
    """The operator as arithmetic between its input and a constant."""
    source = lowering.input
    scalar = Tensor("", (), source.dtype, data=np.array(value).astype(source.dtype.numpy))
    return lower_pair(Pair(lowering, source, scalar), operation)


def _lower_plain(lowering: Lowering, unary: Unary) -> list[Candidate]:
    function, source = unary.function, lowering.input
    if function is UnaryFunction.SQUARE:
        square = Elementwise(Arithmetic.MULTIPLY, unary.clamp)
        return lower_pair(Pair(lowering, source, source), square)
    if function is UnaryFunction.NOT:
        return lower_with_scalar(lowering, Elementwise(Arithmetic.EQUAL), 0)
    clamp = Clamp(-1, 1).then(unary.clamp) if function is UnaryFunction.SIGN else unary.clamp
    if function in (UnaryFunction.IDENTITY, UnaryFunction.SIGN, *_ROUNDINGS):
        return lower_with_scalar(lowering, Elementwise(Arithmetic.ADD, clamp), 0)
    if function is UnaryFunction.ABS:
        return lower_with_scalar(lowering, Elementwise(Arithmetic.PRELU, clamp), -1)
    if function is UnaryFunction.NEGATE:
        return lower_with_scalar(lowering, Elementwise(Arithmetic.MULTIPLY, clamp), -1)
    raise unsupported_types(lowering)


def lower_quantized(lowering: Lowering, unary: Unary) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    function, clamp = unary.function, unary.clamp
    (scale, zero), (output_scale, output_zero) = per_tensor(source), per_tensor(output)
    if (results := _table(unary, source, output)) is not None:
        return lower_table(lowering, results, source)
    if slopes := _slopes(unary, scale, output_scale):
        return lower_slopes(lowering, *slopes, clamp, negates_below=_leaks_negatively(unary))
    if function is UnaryFunction.RSQRT:
        return lower_row_to_row(lowering, _reciprocal_root(source, output, clamp))
    if function not in (*_SIGMOIDS, *_INTERPOLATED):
        raise unsupported_types(lowering)
    if zero or output_zero:
        raise UnsupportedError("int16 tensors whose zero points are not 0")
    low, high = clamp_bounds(clamp, output)
    limits: Parameters = {"low": low, "high": high}
    if function in _INTERPOLATED:
        curve = partial(evaluate, function)
        knots = knot_table(curve, scale, zero, output_scale)
        first, bend = sharp_bend(knots, curve, scale, output_scale)
        table = lowering.constant("table", np.concatenate([knots, bend]), 2)
        parameters = limits | {"bend_first": first, "bend_count": len(bend)}
        counts = count_steps(
            lowering, _INTERPOLATE + _BEND if len(bend) else _INTERPOLATE, (low, high), 2
        )
        return lower_runs(lowering, Formula("interpolate_int16", parameters, counts, (table,)))
    if not _is_near(output_scale, 2**-15):
        raise UnsupportedError(f"an output scale of {output_scale:g}, not 1/32768")
    table = lowering.constant("table", sigmoid_table(), 2)
    parameters = limits | _sigmoid_scaling(function, scale)
    counts = count_steps(lowering, _SIGMOID, (low, high), 2)
    return lower_runs(lowering, Formula("sigmoid_int16", parameters, counts, (table,)))


def table_of(operator: Operator) -> Array | None:
    """For a function from bytes to bytes, its result at each input's unsigned value."""
    operation, tensors = operator.operation, operator.inputs + operator.outputs
    if isinstance(operation, LookUp):
        return np.frombuffer(operation.table, operator.output.dtype.numpy)
    unary = Unary(UnaryFunction.IDENTITY) if isinstance(operation, Convert) else operation
    if isinstance(unary, Unary) and all(map(is_quantized, tensors)):
        with suppress(UnsupportedError):
            return _table(unary, operator.inputs[0], operator.output)
    return None


def results_on_bytes(operator: Operator, inputs: list[Array]) -> Array | None:
    """What the kernels give for these stored values, if all the operator's tensors are of bytes."""
    if isinstance(operator.operation, Elementwise):
        return combine_bytes(operator, *inputs)
    table = table_of(operator)
    return None if table is None else table[inputs[0].view(np.uint8)]


def _table(unary: Unary, source: Tensor, output: Tensor) -> Array | None:
    if source.dtype.size > 1 or output.dtype.size > 1 or unary.function is UnaryFunction.NOT:
        return None
    if unary.function is UnaryFunction.RSQRT:
        if _may_be_negative(source):
            return None  # since a table cannot fail
        steps = tabulate_roots(source, _root_factor(source, output), _ROOT_BITS)
    elif slopes := _slopes(unary, per_tensor(source)[0], per_tensor(output)[0]):
        steps = tabulate_slopes(source, *slopes, negates_below=_leaks_negatively(unary))
    else:
        steps = tabulate(unary, source, output)
    stored: Array = (steps + output.zero).clip(*clamp_bounds(unary.clamp, output))
    return stored.astype(output.dtype.numpy)


def _leaks_negatively(unary: Unary) -> bool:
    return unary.function is UnaryFunction.LEAKY_RELU and unary.alpha < 0


def _slopes(unary: Unary, scale: float, output_scale: float) -> tuple[float, float] | None:
    """Above and below zero. Like TFLite Micro, a negative leak gets its sign last."""
    slope, leak = scale / output_scale, scale * abs(unary.alpha) / output_scale
    return {
        UnaryFunction.IDENTITY: (slope, slope),
        UnaryFunction.ABS: (slope, -slope),
        UnaryFunction.NEGATE: (-slope, -slope),
        UnaryFunction.LEAKY_RELU: (slope, leak),
    }.get(unary.function)


def _may_be_negative(tensor: Tensor) -> bool:
    return tensor.zero > np.iinfo(tensor.dtype.numpy).min


def _root_factor(source: Tensor, output: Tensor) -> Multiplier:
    ratio = 1 / (math.sqrt(per_tensor(source)[0]) * per_tensor(output)[0])
    return quantize_multiplier(ratio / 2**_ROOT_BITS)


def _reciprocal_root(source: Tensor, output: Tensor, clamp: Clamp) -> Formula:
    parameters: Parameters = {
        "from": integers(source),
        "to": integers(output, clamp),
        "count": row_length(output),
        "fraction_bits": _ROOT_BITS,
        "factor": factor(_root_factor(source, output)),
    }
    return Formula(
        "rsqrt_quantized",
        parameters,
        15 * LONG_MULTIPLY + 225 * MIXED,
        fallible=_may_be_negative(source),
    )


def _sigmoid_scaling(function: UnaryFunction, scale: float) -> Parameters:
    """To steps of 1 / (3 * 2^12), by a multiplier of 15 bits that is rounded down."""
    is_tanh = function is UnaryFunction.TANH
    # A scale near one of these counts as exactly that.
    usual = (2**-12, 2**-11) if is_tanh else (2**-12,)
    multiplier, shift = 3 * 2**12 * next((s for s in usual if _is_near(scale, s)), scale), 0
    if multiplier >= 2**15:
        raise UnsupportedError(f"an input scale of {scale:g}, not below 8/3")
    while multiplier <= (2**15 - 1) / 2 and shift <= 30:
        multiplier, shift = 2 * multiplier, shift + 1
    return {"is_tanh": int(is_tanh), "multiplier": int(multiplier), "shift": shift}


def _is_near(scale: float, power_of_two: float) -> bool:
    return is_near_power_of_two(scale) and 2 ** round(math.log2(scale)) == power_of_two
