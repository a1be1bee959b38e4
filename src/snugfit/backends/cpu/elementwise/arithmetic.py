"""Arithmetic, comparisons and selection between broadcast inputs."""

from snugfit.backends.cpu.elementwise.pairs import COMPARISONS, Pair, naming
from snugfit.backends.cpu.elementwise.quantized import quantized_formula
from snugfit.backends.cpu.formats import (
    are_alike,
    is_plain,
    is_quantized,
    plain,
    plain_limits,
    real_limits,
)
from snugfit.backends.cpu.formulas import Formula, unsupported_types
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Task
from snugfit.ir.operations import Arithmetic, Elementwise, Select
from snugfit.ir.tensor import DType

_FLOOR_DIVISIONS = (Arithmetic.FLOOR_DIVIDE, Arithmetic.FLOOR_MODULO)


def lower_elementwise(lowering: Lowering, operation: Elementwise) -> Task:
    return lower_pair(Pair(lowering, *lowering.operator.inputs), operation)


def lower_pair(pair: Pair, operation: Elementwise) -> Task:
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
        formula = _real_formula(operation)
    elif is_plain(left):
        formula = _plain_formula(pair, operation)
    else:
        raise unsupported_types(pair.lowering)
    return Task(pair.lowering.operator, (pair.launch(formula),))


def lower_select(lowering: Lowering, _: Select) -> Task:
    """Writes the one value everywhere, then the other where the condition holds."""
    operator = lowering.operator
    (condition, chosen, otherwise), output = operator.inputs, operator.output
    if condition.dtype is not DType.BOOL or not chosen.dtype is otherwise.dtype is output.dtype:
        raise unsupported_types(lowering)
    if not are_alike(chosen, otherwise, output):
        raise UnsupportedError("an output quantized unlike the inputs")
    launches = (
        Pair(lowering, condition, value).launch(
            Formula(
                "select", {"size": output.dtype.size, "always": int(access is Access.WRITE)}, 12
            ),
            access,
            overwrites=False,
        )
        for value, access in ((otherwise, Access.WRITE), (chosen, Access.UPDATE))
    )
    return Task(operator, tuple(launches))


def _real_formula(operation: Elementwise) -> Formula:
    arithmetic, limits = operation.arithmetic, real_limits(operation.clamp)
    if arithmetic in COMPARISONS:
        return Formula("compare_float32", {"outcomes": COMPARISONS[arithmetic]}, 18)
    if arithmetic is Arithmetic.POWER:
        return Formula("power_float32", limits, 250)
    if arithmetic in _FLOOR_DIVISIONS:
        return Formula("floor_divide_float32", naming(arithmetic) | limits, 90)
    return Formula("arithmetic_float32", naming(arithmetic) | limits, 18)


def _plain_formula(pair: Pair, operation: Elementwise) -> Formula:
    arithmetic, source, target = operation.arithmetic, pair.left.dtype, pair.output.dtype
    if source is DType.BOOL and arithmetic not in (
        Arithmetic.MAXIMUM,
        Arithmetic.MINIMUM,
        *COMPARISONS,
    ):
        raise unsupported_types(pair.lowering)
    parameters = naming(arithmetic) | {"limits": plain_limits(operation.clamp, target)}
    if arithmetic in (Arithmetic.DIVIDE, Arithmetic.POWER, *_FLOOR_DIVISIONS):
        return Formula("divide_plain", parameters | {"type": plain(source)}, 150)
    types = {"from": plain(source), "to": plain(target)}
    return Formula("arithmetic_plain", parameters | types, 60)
