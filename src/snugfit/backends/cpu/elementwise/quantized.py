"""Arithmetic between quantized integers, with every rounding that TFLite Micro makes."""

from dataclasses import asdict

from snugfit.backends.cpu.common.formats import are_alike, factor, integers
from snugfit.backends.cpu.common.formulas import Formula, Parameters, unsupported_types
from snugfit.backends.cpu.common.quantization import clamp_bounds, per_tensor, quantize_multiplier
from snugfit.backends.cpu.elementwise.blending import Term, find_blend
from snugfit.backends.cpu.elementwise.pairs import COMPARISONS, Pair, may_be_zero, naming
from snugfit.backends.cpu.lowering import UnsupportedError
from snugfit.cores import Feature
from snugfit.cores.counts import (
    BRANCH,
    CHAINED_LOAD,
    LOAD,
    LONG_MULTIPLY,
    LOOP,
    MIXED,
    MULTIPLY,
    OVERLAPPED,
    SCALAR,
    STORE,
    VECTOR,
    Counts,
)
from snugfit.ir.approximations import compares_in_256ths
from snugfit.ir.fixed_point import SUM_FRACTION_BITS, Multiplier
from snugfit.ir.operations import Arithmetic, Elementwise
from snugfit.ir.tensor import DType

_BOOLEANS: Parameters = {"type": 1, "zero": 0, "low": 0, "high": 1}  # stored as uint8


def quantized_formula(pair: Pair, operation: Elementwise) -> Formula:
    arithmetic = operation.arithmetic
    (left, _), (right, _) = per_tensor(pair.left), per_tensor(pair.right)
    wide, unit = pair.left.dtype is DType.INT16, 2 * max(left, right)
    if wide and (pair.left.zero or pair.right.zero):
        raise UnsupportedError("int16 inputs whose zero points are not 0")
    if arithmetic in COMPARISONS:
        return _comparison(pair, operation, left, right)

    output = per_tensor(pair.output)[0]
    match arithmetic:
        case Arithmetic.ADD | Arithmetic.SUBTRACT:
            return _sum(pair, operation, 15 if wide else SUM_FRACTION_BITS)
        case Arithmetic.MULTIPLY:
            result = quantize_multiplier(left * right / output)
            if pair.left.dtype is DType.INT8:
                return _product_int8(pair, operation, result)
            return _general(pair, operation, {"result_factor": factor(result)}, scalings=1)
        case Arithmetic.DIVIDE if not wide:
            return _quotient(pair, operation, left / (right * output))
        case Arithmetic.SQUARED_DIFFERENCE:
            bits = 0 if wide else 7
            result = quantize_multiplier(unit**2 / (4**bits * output))
            factors = _aligning(left / unit, right / unit, bits) | {"result_factor": factor(result)}
            return _general(pair, operation, factors, scalings=3)
        case Arithmetic.PRELU:
            above, below = map(quantize_multiplier, (left / output, left * right / output))
            factors = {"left_factor": factor(above), "result_factor": factor(below)}
            return _general(pair, operation, factors, scalings=1)
        case Arithmetic.MAXIMUM | Arithmetic.MINIMUM:
            if not are_alike(pair.left, pair.right, pair.output):
                raise UnsupportedError("an output quantized unlike the inputs")
            return _general(pair, operation, {}, scalings=0)
    raise unsupported_types(pair.lowering)


def _general(pair: Pair, operation: Elementwise, factors: Parameters, *, scalings: int) -> Formula:
    parameters = naming(operation.arithmetic) | _formats(pair, operation) | factors
    moves = (55 if pair.left.dtype is DType.INT16 else 46) * MIXED
    counts = moves + scalings * (LONG_MULTIPLY + 22 * MIXED)
    return Formula("arithmetic_quantized", parameters, counts)


def _formats(pair: Pair, operation: Elementwise) -> Parameters:
    compares = operation.arithmetic in COMPARISONS
    return {
        "left_integers": integers(pair.left),
        "right_integers": integers(pair.right),
        "to": _BOOLEANS if compares else integers(pair.output, operation.clamp),
    }


def _aligning(left: float, right: float, fraction_bits: int) -> Parameters:
    return {
        "fraction_bits": fraction_bits,
        "left_factor": factor(quantize_multiplier(left)),
        "right_factor": factor(quantize_multiplier(right)),
    }


def _comparison(pair: Pair, operation: Elementwise, left: float, right: float) -> Formula:
    """TFLite Micro's rounding where it moves no value by much of a step, and otherwise none."""
    in_bytes = pair.left.dtype.size == 1
    if in_bytes and compares_in_256ths(operation.arithmetic, pair.left, pair.right):
        return _general(pair, operation, _aligning(left, right, 8), scalings=3)
    unit = max(left, right) / 2**30
    weights: Parameters = {
        "left_weight": max(round(left / unit), 1),
        "right_weight": max(round(right / unit), 1),
    }
    return _general(pair, operation, weights, scalings=2)


def _sum(pair: Pair, operation: Elementwise, bits: int) -> Formula:
    left, right, output = (per_tensor(t)[0] for t in (pair.left, pair.right, pair.output))
    unit = 2 * max(left, right)
    result = quantize_multiplier(unit / 2**bits / output)
    if result.shift > 0:
        raise UnsupportedError(f"an input scale {unit / 2 / output:g} times the output's")
    if pair.output.dtype is DType.INT8:
        low, high = clamp_bounds(operation.clamp, pair.output)
        blend = find_blend(
            Term(pair.left.zero, quantize_multiplier(left / unit)),
            Term(pair.right.zero, quantize_multiplier(right / unit)),
            Term(pair.output.zero, result),
            range(low, high + 1),
            subtract=operation.arithmetic is Arithmetic.SUBTRACT,
        )
        if blend:
            parameters: Parameters = {"low": low, "high": high, **asdict(blend)}
            return Formula("blend_int8", parameters, _count_blend(pair, low, high))
    factors = _aligning(left / unit, right / unit, bits) | {"result_factor": factor(result)}
    return _general(pair, operation, factors, scalings=3)


def _product_int8(pair: Pair, operation: Elementwise, result: Multiplier) -> Formula:
    low, high = clamp_bounds(operation.clamp, pair.output)
    parameters: Parameters = {
        "left_zero": pair.left.zero,
        "right_zero": pair.right.zero,
        "output_zero": pair.output.zero,
        **factor(result),
        "low": low,
        "high": high,
    }
    single, vector = LONG_MULTIPLY + MULTIPLY + 30 * MIXED, 11 * VECTOR + 2 * OVERLAPPED
    return Formula("multiply_int8", parameters, _count_element(pair, single, vector))


def _count_blend(pair: Pair, low: int, high: int) -> Counts:
    single = LOAD + CHAINED_LOAD + 2 * MULTIPLY + STORE
    saturates = pair.lowering.core.has(Feature.SIMD32) and (low, high) == (-128, 127)
    single += 2 * SCALAR + LOOP if saturates and pair.is_contiguous else 11 * SCALAR + BRANCH
    return _count_element(pair, single, vector=7 * VECTOR + OVERLAPPED)


def _count_element(pair: Pair, single: Counts, vector: Counts) -> Counts:
    """On average, where a line goes by vectors of 32-bit lanes as far as it can."""
    lanes, length = pair.lowering.core.vector_bytes // 4 * pair.is_contiguous, pair.line_length
    vectors, singles = divmod(length, lanes) if lanes else (0, length)
    start = (35 if vectors else 15) * MIXED
    return 1 / length * (start + vectors * (vector + LOOP) + singles * single)


def _quotient(pair: Pair, operation: Elementwise, ratio: float) -> Formula:
    # Any dividend is shifted left by at least 23 bits.
    if not ratio < 2**22:
        raise UnsupportedError(f"scales whose ratio, {ratio:g}, is not below 2^22")
    parameters = _formats(pair, operation) | {"factor": factor(quantize_multiplier(ratio))}
    return Formula(
        "divide_quantized",
        parameters,
        10 * LONG_MULTIPLY + 340 * MIXED,
        fallible=may_be_zero(pair.right),
    )
