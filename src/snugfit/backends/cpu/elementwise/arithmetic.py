"""Arithmetic, comparisons and selection between broadcast inputs."""

from snugfit.backends.cpu.common import libm
from snugfit.backends.cpu.common.formats import (
    are_alike,
    check_wide_scales,
    is_plain,
    is_quantized,
    plain,
    plain_limits,
    real_limits,
)
from snugfit.backends.cpu.common.formulas import Formula, unsupported_types
from snugfit.backends.cpu.elementwise.pairs import COMPARISONS, Pair, may_be_zero, naming
from snugfit.backends.cpu.elementwise.quantized import quantized_formula
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.cores.counts import MIXED, REAL, REAL_DIVIDE
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Candidate
from snugfit.ir.operations import Arithmetic, Elementwise, Select
from snugfit.ir.tensor import DType

_FLOOR_DIVISIONS = (Arithmetic.FLOOR_DIVIDE, Arithmetic.FLOOR_MODULO)
_EXTREMES = (Arithmetic.MAXIMUM, Arithmetic.MINIMUM)
_IN_ONE_UNIT = (Arithmetic.ADD, Arithmetic.SUBTRACT, *_EXTREMES, *COMPARISONS)


def lower_elementwise(lowering: Lowering, operation: Elementwise) -> list[Candidate]:
    operator = lowering.operator
    if is_plain(operator.inputs[0]):
        check_wide_scales(
            operator, operation.clamp, keeps_unit=operation.arithmetic in _IN_ONE_UNIT
        )
    return lower_pair(Pair(lowering, *operator.inputs), operation)


def lower_pair(pair: Pair, operation: Elementwise) -> list[Candidate]:
    left, right, arithmetic = pair.left, pair.right, operation.arithmetic
    # int16 models keep their slopes as int8.
    narrow_slopes = arithmetic is Arithmetic.PRELU and is_quantized(right) and right.dtype.size == 1
    result_type = DType.BOOL if arithmetic in COMPARISONS else left.dtype
    if pair.output.dtype is not result_type or not (left.dtype is right.dtype or narrow_slopes):
        raise unsupported_types(pair.lowering)
    if any(map(is_quantized, (left, right, pair.output))):
        if not is_quantized(left) and left.dtype is not right.dtype:
            raise unsupported_types(pair.lowering)
        formula = quantized_formula(pair, operation)
    elif left.dtype is DType.FLOAT32:
        formula = _real_formula(pair, operation)
    elif is_plain(left):
        formula = _plain_formula(pair, operation)
    else:
        raise unsupported_types(pair.lowering)
    return [Candidate((pair.launch(formula),))]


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


def _plain_formula(pair: Pair, operation: Elementwise) -> Formula:
    arithmetic, source, target = operation.arithmetic, pair.left.dtype, pair.output.dtype
    if source is DType.BOOL and arithmetic not in (*_EXTREMES, *COMPARISONS):
        raise unsupported_types(pair.lowering)
    parameters = naming(arithmetic) | {"limits": plain_limits(operation.clamp, target)}
    if arithmetic in (Arithmetic.DIVIDE, Arithmetic.POWER, *_FLOOR_DIVISIONS):
        fallible = may_be_zero(pair.left if arithmetic is Arithmetic.POWER else pair.right)
        return Formula(
            "divide_plain", parameters | {"type": plain(source)}, 150 * MIXED, fallible=fallible
        )
    types = {"from": plain(source), "to": plain(target)}
    return Formula("arithmetic_plain", parameters | types, 60 * MIXED)
