"""Arithmetic between quantized integers, with every rounding that TFLite Micro makes."""

from dataclasses import asdict, replace

import numpy as np

from snugfit.backends.cpu.common.exponential import LaneCounts
from snugfit.backends.cpu.common.formats import factor, integers
from snugfit.backends.cpu.common.formulas import Formula, Parameters, unsupported_types
from snugfit.backends.cpu.common.quantization import clamp_bounds, per_tensor, quantize_multiplier
from snugfit.backends.cpu.elementwise.blending import find_blend
from snugfit.backends.cpu.elementwise.gains import (
    AMPLIFY,
    LEAK,
    OFFSET,
    SHIFT,
    Gain,
    any_gain,
    gain,
)
from snugfit.backends.cpu.elementwise.pairs import COMPARISONS, Pair, may_be_zero, naming
from snugfit.backends.cpu.elementwise.runs import count_steps
from snugfit.backends.cpu.elementwise.scalings import Scalings, scalings_of
from snugfit.backends.cpu.lowering import UnsupportedError
from snugfit.cores.counts import LOAD, LONG_MULTIPLY, MIXED, MULTIPLY, SCALAR, VECTOR
from snugfit.ir.approximations import compares_in_256ths
from snugfit.ir.fixed_point import Multiplier
from snugfit.ir.launch import Launch, Parameter
from snugfit.ir.operations import Arithmetic, Elementwise
from snugfit.ir.rescaling import most_steps
from snugfit.ir.tensor import DType, Tensor

_BOOLEANS: Parameters = {"type": 1, "zero": 0, "low": 0, "high": 1}  # stored as uint8
_SUMS = (Arithmetic.ADD, Arithmetic.SUBTRACT)
_PRODUCT = LaneCounts(MULTIPLY, VECTOR)
# Too few registers are left for all the constants.
_ALIGN = _PRODUCT + AMPLIFY + SHIFT + LaneCounts(2 * LOAD, -0.5 * VECTOR)


def launch_quantized(pair: Pair, operation: Elementwise) -> Launch:
    arithmetic = operation.arithmetic
    (left, _), (right, _) = per_tensor(pair.left), per_tensor(pair.right)
    wide = pair.left.dtype is DType.INT16
    if wide and (pair.left.zero or pair.right.zero):
        raise UnsupportedError("int16 inputs whose zero points are not 0")
    if arithmetic in COMPARISONS:
        return pair.launch(_comparison(pair, operation, left, right))
    if arithmetic is Arithmetic.DIVIDE and not wide:
        ratio = left / (right * per_tensor(pair.output)[0])
        return pair.launch(_quotient(pair, operation, ratio))
    if not (scalings := scalings_of(arithmetic, pair.left, pair.right, pair.output)):
        raise unsupported_types(pair.lowering)
    if wide and pair.right.dtype.size == 1 and (slopes := pair.right.data) is not None:
        widened = replace(pair.right, dtype=DType.INT16, data=slopes.astype(np.int16))
        pair = replace(pair, right=widened)
    takes_type = pair.output.dtype in (DType.INT8, DType.INT16)
    if takes_type and pair.has_runs and (formula := _along_runs(pair, operation, scalings)):
        return pair.launch_runs(formula)
    factors = {"left_factor": scalings.left, "right_factor": scalings.right}
    factors["result_factor"] = scalings.result
    given: Parameters = {name: factor(each) for name, each in factors.items() if each}
    count = 1 if arithmetic is Arithmetic.PRELU else len(given)
    given["fraction_bits"] = scalings.fraction_bits
    return pair.launch(_general(pair, operation, given, scalings=count))


def _along_runs(pair: Pair, operation: Elementwise, scalings: Scalings) -> Formula | None:
    """None where a factor is too large or too small for the kernel."""
    arithmetic, left, right, output = operation.arithmetic, pair.left, pair.right, pair.output
    low, high = clamp_bounds(operation.clamp, output)

    def formula(name: str, parameters: Parameters, counts: LaneCounts, ways: int = 2) -> Formula:
        total = count_steps(pair.lowering, counts, (low, high), ways, inputs=2)
        return Formula(
            f"{name}_{output.dtype.value}", parameters | {"low": low, "high": high}, total
        )

    if scalings.result is None:
        larger = int(arithmetic is Arithmetic.MAXIMUM)
        return formula("extreme", {"larger": larger}, LaneCounts(2 * SCALAR, 0.5 * VECTOR))
    zeros: Parameters = {"left_zero": left.zero, "right_zero": right.zero}
    product = _PRODUCT + OFFSET + OFFSET if output.dtype is DType.INT8 else _PRODUCT
    most = most_steps(left) * most_steps(right)
    if scalings.left is None:
        result = gain(scalings.result, most, output.zero)
        return result and formula("multiply", zeros | result._asdict(), product + AMPLIFY)
    if scalings.right is None:
        above = any_gain(scalings.left, most_steps(left), output.zero)
        below = any_gain(scalings.result, most, output.zero)
        if not (above and below):
            return None
        return formula("prelu", zeros | {"above": above, "below": below}, product + LEAK)

    if arithmetic in _SUMS and output.dtype is DType.INT8:
        blend = find_blend(scalings, (left.zero, right.zero, output.zero), range(low, high + 1))
        if blend:
            return formula("blend", asdict(blend), _PRODUCT + _PRODUCT, 4)
    bits = scalings.fraction_bits
    left_by, right_by = (
        _alignment(left, scalings.left, bits),
        _alignment(right, scalings.right, bits),
    )
    # Aligning halves at least, and no difference of 16 bits has a square beyond 2^30.
    result = gain(scalings.result, 2**30, output.zero)
    if not (left_by and right_by and result):
        return None
    parameters: Parameters = {
        "one": 1 << bits,
        "sign": 1 if arithmetic is Arithmetic.ADD else -1,
        "left_by": left_by,
        "right_by": right_by,
        "gain": result._asdict(),
    }
    name = "add" if arithmetic in _SUMS else "squared_difference"
    return formula(name, parameters, _ALIGN + _ALIGN + _PRODUCT + OFFSET + AMPLIFY)


def _alignment(tensor: Tensor, multiplier: Multiplier, bits: int) -> Parameter | None:
    offset = -tensor.zero << bits
    by = gain(multiplier, most_steps(tensor) << bits)
    if multiplier == Multiplier(2**30, 0):
        # The input with the larger scale is halved: by nearly one, and then a shift. Its ties go
        # upward, so one that can be odd is first raised above zero.
        raised = 0 if bits else 2**15
        offset, by = offset + raised, Gain(2**31 - 1, bias=1 - raised, shift=1)
    return by and {"offset": offset, "gain": by._asdict()}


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


def _comparison(pair: Pair, operation: Elementwise, left: float, right: float) -> Formula:
    """TFLite Micro's rounding where it moves no value by much of a step, and otherwise none."""
    in_bytes = pair.left.dtype.size == 1
    if in_bytes and compares_in_256ths(operation.arithmetic, pair.left, pair.right):
        factors: Parameters = {
            "fraction_bits": 8,
            "left_factor": factor(quantize_multiplier(left)),
            "right_factor": factor(quantize_multiplier(right)),
        }
        return _general(pair, operation, factors, scalings=3)
    unit = max(left, right) / 2**30
    weights: Parameters = {
        "left_weight": max(round(left / unit), 1),
        "right_weight": max(round(right / unit), 1),
    }
    return _general(pair, operation, weights, scalings=2)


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
