"""Arithmetic between quantized integers, with every rounding that TFLite Micro makes."""

from dataclasses import asdict, replace

import numpy as np

from snugfit.backends.cpu.common.formats import factor, integers
from snugfit.backends.cpu.common.formulas import Formula, Parameters, unsupported_types
from snugfit.backends.cpu.common.lane_counts import LaneCounts
from snugfit.backends.cpu.common.quantization import clamp_bounds, per_tensor, quantize_multiplier
from snugfit.backends.cpu.elementwise.blending import find_blend
from snugfit.backends.cpu.elementwise.gains import (
    AMPLIFY,
    EXTREME_FACTOR,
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
from snugfit.backends.cpu.lowering import UnsupportedError, as_general
from snugfit.cores.counts import LOAD, LONG_MULTIPLY, MIXED, MULTIPLY, SCALAR, VECTOR
from snugfit.ir.approximations import compares_in_256ths
from snugfit.ir.fixed_point import Multiplier
from snugfit.ir.launch import Candidate, Launch
from snugfit.ir.operations import Arithmetic, Elementwise
from snugfit.ir.rescaling import most_steps
from snugfit.ir.tensor import DType

_BOOLEANS: Parameters = {"type": 1, "zero": 0, "low": 0, "high": 1}  # stored as uint8
_SUMS = (Arithmetic.ADD, Arithmetic.SUBTRACT)
_PRODUCT = LaneCounts(MULTIPLY, VECTOR)
_CHOICE = LaneCounts(SCALAR, 2 * VECTOR)
_HALF = Multiplier(2**30, 0)
# Too few registers are left for all the constants.
_ALIGNED = AMPLIFY + AMPLIFY + SHIFT + SHIFT + LaneCounts(3 * MULTIPLY + 4 * LOAD, 2.5 * VECTOR)


def lower_quantized_pair(pair: Pair, operation: Elementwise) -> Candidate:
    arithmetic = operation.arithmetic
    (left, _), (right, _) = per_tensor(pair.left), per_tensor(pair.right)
    wide = pair.left.dtype is DType.INT16
    if wide and (pair.left.zero or pair.right.zero):
        raise UnsupportedError("int16 inputs whose zero points are not 0")
    if arithmetic in COMPARISONS:
        return Candidate((pair.launch(_comparison(pair, operation, left, right)),))
    if arithmetic is Arithmetic.DIVIDE and not wide:
        ratio = left / (right * per_tensor(pair.output)[0])
        return Candidate((pair.launch(_quotient(pair, operation, ratio)),))
    if not (scalings := scalings_of(arithmetic, pair.left, pair.right, pair.output)):
        raise unsupported_types(pair.lowering)
    if wide and pair.right.dtype.size == 1 and (slopes := pair.right.data) is not None:
        widened = replace(pair.right, dtype=DType.INT16, data=slopes.astype(np.int16))
        pair = replace(pair, right=widened)
    why = pair.why_no_runs
    if not why and (launch := _along_runs(pair, operation, scalings)):
        return Candidate((launch,))
    factors = {"left_factor": scalings.left, "right_factor": scalings.right}
    factors["result_factor"] = scalings.result
    given: Parameters = {name: factor(each) for name, each in factors.items() if each}
    count = 1 if arithmetic is Arithmetic.PRELU else len(given)
    given["fraction_bits"] = scalings.fraction_bits
    launch = pair.launch(_general(pair, operation, given, scalings=count))
    return as_general(Candidate((launch,)), why or EXTREME_FACTOR)


def _along_runs(pair: Pair, operation: Elementwise, scalings: Scalings) -> Launch | None:
    """None where a factor is too large or too small for the kernel."""
    arithmetic, left, right, output = operation.arithmetic, pair.left, pair.right, pair.output
    low, high = clamp_bounds(operation.clamp, output)

    def launch(
        inputs: Pair, name: str, fields: Parameters, counts: LaneCounts, ways: int
    ) -> Launch:
        total = count_steps(pair.lowering, counts, (low, high), ways, inputs=2)
        parameters = fields | {"low": low, "high": high}
        return inputs.launch_runs(Formula(f"{name}_{output.dtype.value}", parameters, total))

    if scalings.result is None:
        return launch(
            pair, "extreme", {"larger": int(arithmetic is Arithmetic.MAXIMUM)}, _CHOICE, 4
        )
    zeros: Parameters = {"left_zero": left.zero, "right_zero": right.zero}
    product = _PRODUCT + OFFSET + OFFSET if output.dtype.size == 1 else _PRODUCT
    most = most_steps(left) * most_steps(right)
    if scalings.left is None:
        result = gain(scalings.result, most, output.zero)
        return result and launch(pair, "multiply", zeros | result._asdict(), product + AMPLIFY, 4)
    if scalings.right is None:
        above = any_gain(scalings.left, most_steps(left), output.zero)
        below = any_gain(scalings.result, most, output.zero)
        if not (above and below):
            return None
        return launch(pair, "prelu", zeros | {"above": above, "below": below}, product + LEAK, 2)

    if arithmetic in _SUMS and output.dtype.size == 1:
        points = (left.zero, right.zero, output.zero)
        if blend := find_blend(scalings, output.dtype, points, range(low, high + 1)):
            return launch(pair, "blend", asdict(blend), _PRODUCT + _PRODUCT, 4)
    signs, smaller = (1, -1 if arithmetic is Arithmetic.SUBTRACT else 1), scalings.right
    if scalings.left != _HALF:
        pair, signs, smaller = replace(pair, left=right, right=left), signs[::-1], scalings.left
    # Aligning halves at least, and no difference of 16 bits has a square beyond 2^30.
    result = gain(scalings.result, 2**30, output.zero)
    if not (result and (fields := _aligning(pair, smaller, scalings.fraction_bits, signs))):
        return None
    name = "add" if arithmetic in _SUMS else "squared_difference"
    return launch(pair, name, fields | {"gain": result._asdict()}, _ALIGNED, 2)


def _aligning(
    pair: Pair, multiplier: Multiplier, bits: int, signs: tuple[int, int]
) -> Parameters | None:
    """For a left input that is halved, with ties upward, and a right one with the multiplier."""
    raised, right_gain = 0, gain(multiplier, most_steps(pair.right) << bits)
    if multiplier == _HALF:
        # Nearly one, and then a shift. For ties to go upward, what can be odd is made positive.
        raised = 0 if bits else 2**15
        right_gain = Gain(2**31 - 1, bias=1 - raised, shift=1)
    left_factor = signs[0] << bits
    return right_gain and {
        "left_by": {"factor": left_factor, "offset": 1 - pair.left.zero * left_factor},
        "right_by": {"factor": 1 << bits, "offset": raised - (pair.right.zero << bits)},
        "right_gain": right_gain._asdict(),
        "sign": signs[1],
    }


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
