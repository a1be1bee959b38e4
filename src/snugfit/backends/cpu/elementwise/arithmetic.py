"""Arithmetic, comparisons and selection between broadcast inputs."""

import numpy as np

from snugfit.backends.cpu.common import libm
from snugfit.backends.cpu.common.formats import (
    are_alike,
    check_wide_scales,
    is_plain,
    is_quantized,
    real_limits,
)
from snugfit.backends.cpu.common.formulas import Formula, unsupported_types
from snugfit.backends.cpu.common.lane_counts import LaneCounts
from snugfit.backends.cpu.elementwise.look_ups import lower_table
from snugfit.backends.cpu.elementwise.pairs import COMPARISONS, Pair, may_be_zero, naming
from snugfit.backends.cpu.elementwise.plain_pairs import lower_plain_pair
from snugfit.backends.cpu.elementwise.quantized import lower_quantized_pair
from snugfit.backends.cpu.elementwise.runs import count_run, limit_run
from snugfit.backends.cpu.elementwise.scalings import scalar_table
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, as_general
from snugfit.cores.counts import MIXED, REAL, REAL_DIVIDE, SCALAR, VECTOR
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Candidate
from snugfit.ir.operations import Arithmetic, Clamp, Elementwise, Select
from snugfit.ir.tensor import DType, Tensor

_FLOOR_DIVISIONS = (Arithmetic.FLOOR_DIVIDE, Arithmetic.FLOOR_MODULO)
_EXTREMES = (Arithmetic.MAXIMUM, Arithmetic.MINIMUM)
_IN_ONE_UNIT = (Arithmetic.ADD, Arithmetic.SUBTRACT, *_EXTREMES, *COMPARISONS)
_ONE_OPERATION = LaneCounts(REAL + 0.5 * SCALAR, VECTOR)
_CHOICE = LaneCounts(2 * REAL + 4 * SCALAR, 1.5 * VECTOR)
_REAL_RUNS = {
    **dict.fromkeys((Arithmetic.ADD, Arithmetic.SUBTRACT, Arithmetic.MULTIPLY), _ONE_OPERATION),
    **dict.fromkeys(_EXTREMES, _CHOICE),
    Arithmetic.SQUARED_DIFFERENCE: _ONE_OPERATION + _ONE_OPERATION,
    Arithmetic.PRELU: LaneCounts(1.5 * REAL + 3 * SCALAR, 2.5 * VECTOR),
    Arithmetic.DIVIDE: LaneCounts(REAL_DIVIDE, 19 * VECTOR),
}


def lower_elementwise(lowering: Lowering, operation: Elementwise) -> list[Candidate]:
    operator = lowering.operator
    if is_plain(operator.inputs[0]):
        check_wide_scales(
            operator, operation.clamp, keeps_unit=operation.arithmetic in _IN_ONE_UNIT
        )
    left, right = operator.inputs
    if (table := scalar_table(operator)) is not None and lowering.output.count >= table.size:
        return lower_table(lowering, table, left if left.data is None else right)
    if operation.arithmetic is Arithmetic.POWER and _is_square(left, right, lowering.output):
        operation, right = Elementwise(Arithmetic.MULTIPLY, operation.clamp), left
    return lower_pair(Pair(lowering, left, right), operation)


def _is_square(base: Tensor, exponent: Tensor, output: Tensor) -> bool:
    twos = exponent.data is not None and bool(np.all(exponent.data == 2))
    return twos and base.dtype is exponent.dtype is DType.FLOAT32 and base.shape == output.shape


def lower_pair(pair: Pair, operation: Elementwise) -> list[Candidate]:
    left, right, arithmetic = pair.left, pair.right, operation.arithmetic
    # int16 models keep their slopes as int8.
    narrow_slopes = arithmetic is Arithmetic.PRELU and is_quantized(right) and right.dtype.size == 1
    result_type = DType.BOOL if arithmetic in COMPARISONS else left.dtype
    if pair.output.dtype is not result_type or not (left.dtype is right.dtype or narrow_slopes):
        raise unsupported_types(pair.lowering)
    # The kernels for quantized int16 take no zero point, but none matters to a bare extreme.
    shifted = left.dtype is DType.INT16 and left.zero and operation.clamp == Clamp()
    if shifted and arithmetic in _EXTREMES and are_alike(left, right, pair.output):
        return [lower_plain_pair(pair, operation)]
    if any(map(is_quantized, (left, right, pair.output))):
        if not is_quantized(left) and left.dtype is not right.dtype:
            raise unsupported_types(pair.lowering)
        return [lower_quantized_pair(pair, operation)]
    if left.dtype is DType.FLOAT32:
        return [_lower_real_pair(pair, operation)]
    if is_plain(left):
        return [lower_plain_pair(pair, operation)]
    raise unsupported_types(pair.lowering)


def lower_select(lowering: Lowering, _: Select) -> list[Candidate]:
    """Writes the one value everywhere, then the other where the condition holds."""
    (condition, chosen, otherwise), output = lowering.operator.inputs, lowering.output
    if condition.dtype is not DType.BOOL or not chosen.dtype is otherwise.dtype is output.dtype:
        raise unsupported_types(lowering)
    if not are_alike(chosen, otherwise, output):
        raise UnsupportedError("an output quantized unlike the inputs")
    launches = []
    for value, access in ((otherwise, Access.WRITE), (chosen, Access.UPDATE)):
        always = int(access is Access.WRITE)
        formula = Formula("select", {"size": output.dtype.size, "always": always}, 13 * MIXED)
        launches.append(Pair(lowering, condition, value).launch(formula, access, overwrites=False))
    return [Candidate(tuple(launches))]


def _lower_real_pair(pair: Pair, operation: Elementwise) -> Candidate:
    tuned = operation.arithmetic in _REAL_RUNS
    if tuned and not pair.why_no_runs:
        return Candidate((pair.launch_runs(_real_runs(pair.lowering, operation)),))
    candidate = Candidate((pair.launch(_real_formula(pair, operation)),))
    return as_general(candidate, pair.why_no_runs) if tuned else candidate


def _real_runs(lowering: Lowering, operation: Elementwise) -> Formula:
    arithmetic, (limits, limiting) = operation.arithmetic, limit_run(lowering, operation.clamp)
    counts = count_run(lowering, _REAL_RUNS[arithmetic], 4, inputs=2)
    parameters = {"limits": limits, "propagates_nan": int(operation.propagates_nan)}
    return Formula(f"{arithmetic.name.lower()}_float32", parameters, counts + limiting)


def _real_formula(pair: Pair, operation: Elementwise) -> Formula:
    arithmetic, limits = operation.arithmetic, real_limits(operation.clamp)
    if arithmetic in COMPARISONS:
        return Formula("compare_float32", {"outcomes": COMPARISONS[arithmetic]}, REAL + 17 * MIXED)
    if arithmetic is Arithmetic.POWER:
        return Formula("power_float32", limits, libm.POWER + 2 * REAL + 12 * MIXED)
    if arithmetic in _FLOOR_DIVISIONS:
        fallible = arithmetic is Arithmetic.FLOOR_DIVIDE and may_be_zero(pair.right)
        return Formula(
            "floor_divide_float32",
            naming(arithmetic) | limits,
            REAL_DIVIDE + 7 * REAL + 82 * MIXED,
            fallible=fallible,
        )
    nan = {"propagates_nan": int(operation.propagates_nan)} if arithmetic in _EXTREMES else {}
    counts = (REAL_DIVIDE if arithmetic is Arithmetic.DIVIDE else REAL) + 2 * REAL + 16 * MIXED
    return Formula("arithmetic_float32", naming(arithmetic) | limits | nan, counts)
