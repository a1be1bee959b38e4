"""Makes one operator of a float layer normalization along the last axis.

Exporters spell it out in many orders. But each has a mean of squares, plus a constant, under a
root. From there on every value is a polynomial in the input, its mean and that inverse root, so the
pass multiplies the polynomials out and looks for the one that it knows.
"""

from collections.abc import Set
from dataclasses import replace
from operator import add
from typing import NamedTuple

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Array, DType, Tensor, constant
from snugfit.passes.dead_code import remove_dead_code

# The powers of the input, of its mean and of the inverse root, and the coefficient of each channel.
Polynomial = dict[tuple[int, ...], Array]
_ONE, _INPUT, _MEAN, _INVERSE, _ROOT = (0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, -1)
_SCALED_INPUT, _SCALED_MEAN = (1, 0, 1), (0, 1, 1)
_UNIT = np.ones(())
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _SQUARED_DIFFERENCE, _POWER = (
    op.Elementwise(op.Arithmetic[name])
    for name in ("ADD", "SUBTRACT", "MULTIPLY", "DIVIDE", "SQUARED_DIFFERENCE", "POWER")
)
_ROOTS: dict[op.Operation, tuple[int, ...]] = {
    op.Unary(op.UnaryFunction.RSQRT): _INVERSE,
    op.Unary(op.UnaryFunction.SQRT): _ROOT,
}
_MOST_TERMS = 4


class _Deviation(NamedTuple):
    """The root, or the inverse root, of `epsilon` and the mean square of some values."""

    values: Tensor
    centres: bool  # whether they lose their mean first
    epsilon: float


def fuse_normalization(graph: Graph, device: str, keep: Set[Tensor] = frozenset()) -> Graph:
    """Only the device's operators change. The tensors in `keep` go on being computed."""
    fused: dict[Operator, Operator] = {}
    for root in graph.operators:
        if root.operation in _ROOTS and (deviation := _deviation_under(graph, root)):
            fused |= _fusion(graph, root, deviation, device, {*keep, *graph.outputs})
    if not fused:
        return graph
    operators = tuple(fused.get(operator, operator) for operator in graph.operators)
    return remove_dead_code(replace(graph, operators=operators))


def _deviation_under(graph: Graph, root: Operator) -> _Deviation | None:
    shift = graph.producers.get(root.inputs[0])
    if shift is None or shift.operation != _ADD:
        return None
    variance, epsilon = sorted(shift.inputs, key=lambda tensor: tensor.data is not None)
    squares = _averaged(graph, variance)
    square = graph.producers.get(squares) if squares else None
    if square is None or epsilon.data is None or epsilon.count != 1:
        return None
    values, other = square.inputs[0], square.inputs[-1]
    if square.operation == _SQUARED_DIFFERENCE:
        if _averaged(graph, other) is not values:
            return None
        return _Deviation(values, True, epsilon.data.item())
    is_square = (
        square.operation == op.Unary(op.UnaryFunction.SQUARE)
        or (square.operation == _MULTIPLY and other is values)
        or (square.operation == _POWER and other.data is not None and np.all(other.data == 2))
    )
    if not is_square or values.shape != square.output.shape:
        return None
    centring = graph.producers.get(values)
    if centring and centring.operation == _SUBTRACT:
        source, mean = centring.inputs
        if _averaged(graph, mean) is source:
            return _Deviation(source, True, epsilon.data.item())
    return _Deviation(values, False, epsilon.data.item())


def _averaged(graph: Graph, mean: Tensor) -> Tensor | None:
    """The floats of which it is the mean along the last axis, if that axis is kept."""
    reduce = graph.producers.get(mean)
    if reduce is None or not isinstance(reduce.operation, op.Reduce):
        return None
    (values,), operation = reduce.inputs, reduce.operation
    along_last = operation.axes == (len(values.shape) - 1,) and mean.shape == (
        *values.shape[:-1],
        1,
    )
    is_mean = operation.statistic is op.Statistic.MEAN and values.dtype is DType.FLOAT32
    return values if along_last and is_mean and not values.variable else None


def _fusion(
    graph: Graph, root: Operator, deviation: _Deviation, device: str, needed: Set[Tensor]
) -> dict[Operator, Operator]:
    """The last operator that gives a normalization, and one that replaces all that lead to it."""
    values, fusion = deviation.values, {}
    known: dict[Tensor, Polynomial] = {values: {_INPUT: _UNIT}}
    known[root.output] = {_ROOTS[root.operation]: _UNIT}
    for operator in graph.operators:
        if len(operator.outputs) != 1 or known.keys().isdisjoint(operator.inputs):
            continue
        result = operator.output
        if _averaged(graph, result) is values:
            known[result] = {_MEAN: _UNIT}
        elif polynomial := _multiplied_out(operator, known, values.shape[-1]):
            known[result] = polynomial
            affine = _gain_and_bias(polynomial, deviation.centres)
            if (
                affine
                and result.shape == values.shape
                and _is_closed(graph, operator, values, device, needed)
            ):
                gain, bias = (
                    constant(
                        f"{result.name}:{name}", np.full(values.shape[-1], numbers, np.float32)
                    )
                    for name, numbers in zip(("gain", "bias"), affine, strict=True)
                )
                operation = op.Standardize(deviation.epsilon, deviation.centres)
                fusion = {
                    operator: replace(operator, operation=operation, inputs=(values, gain, bias))
                }
    return fusion


def _multiplied_out(
    operator: Operator, known: dict[Tensor, Polynomial], depth: int
) -> Polynomial | None:
    operands: list[Polynomial] = []
    for tensor in operator.inputs:
        if tensor in known:
            operands.append(known[tensor])
        elif (
            tensor.data is not None and tensor.dtype is DType.FLOAT32 and _by_channel(tensor, depth)
        ):
            operands.append({_ONE: tensor.data.ravel().astype(np.float64)})
        else:
            return None
    operation, left, right = operator.operation, operands[0], operands[-1]
    if operation == op.Unary(op.UnaryFunction.NEGATE):
        return {powers: -factor for powers, factor in left.items()}
    if operation in (_ADD, _SUBTRACT):
        terms = [*left.items(), *((p, c if operation == _ADD else -c) for p, c in right.items())]
    elif operation == _MULTIPLY:
        terms = [(tuple(map(add, p, q)), b * c) for p, b in left.items() for q, c in right.items()]
    elif operation == _DIVIDE and list(right) == [_ROOT] and np.all(right[_ROOT]):
        terms = [(tuple(map(add, p, _INVERSE)), c / right[_ROOT]) for p, c in left.items()]
    else:
        return None
    total: Polynomial = {}
    for powers, factor in terms:
        total[powers] = total.get(powers, 0) + factor
    return total if len(total) <= _MOST_TERMS else None


def _by_channel(tensor: Tensor, depth: int) -> bool:
    """Whether a constant varies only along the last axis, and stays in range when multiplied."""
    assert tensor.data is not None
    return (
        tensor.count in (1, depth)
        and tensor.count == (tensor.shape or (1,))[-1]
        and bool(np.all(abs(tensor.data) < 2**16))
    )


def _gain_and_bias(polynomial: Polynomial, centres: bool) -> tuple[Array, Array] | None:
    if polynomial.keys() - {_ONE} != {_SCALED_INPUT, *[_SCALED_MEAN] * centres}:
        return None
    gain = polynomial[_SCALED_INPUT]
    if centres and np.any(gain + polynomial[_SCALED_MEAN]):
        return None
    return gain, polynomial.get(_ONE, 0 * _UNIT)


def _is_closed(
    graph: Graph, last: Operator, values: Tensor, device: str, needed: Set[Tensor]
) -> bool:
    """Whether nothing else wants what is computed between the values and the last operator."""
    steps, waiting = {last}, [last]
    while waiting:
        for tensor in waiting.pop().inputs:
            producer = graph.producers.get(tensor)
            if tensor is not values and producer and producer not in steps:
                steps.add(producer)
                waiting.append(producer)
    return all(step.device == device for step in steps) and all(
        step.output not in needed and steps.issuperset(graph.consumers[step.output])
        for step in steps - {last}
    )
