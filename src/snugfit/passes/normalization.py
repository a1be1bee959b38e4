"""Makes one operator of a float layer normalization along the last axis.

Exporters spell it out in many orders. But each has a mean of squares, plus a constant, under a
root. From there on every value is a polynomial in the input, its mean and that inverse root, so the
pass multiplies the polynomials out and looks for the one that it knows.
"""

from collections.abc import Iterator, Set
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
_SQUARE = op.Unary(op.UnaryFunction.SQUARE)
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
    needed, fused = {*keep, *graph.outputs}, dict[Operator, Operator]()
    for root in graph.operators:
        if root.operation in _ROOTS and (deviation := _deviation_under(graph, root)):
            # The latest takes in most of the gain and the bias.
            for last, fusion in reversed(list(_normalizing(graph, root, deviation))):
                if _is_closed(graph, last, deviation.values, device, needed):
                    fused[last] = fusion
                    break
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
    if values := _less_its_mean(graph, square, _SQUARED_DIFFERENCE):
        return _Deviation(values, True, epsilon.data.item())
    if (squared := _squared(square)) is None:
        return None
    values = _less_its_mean(graph, graph.producers.get(squared), _SUBTRACT)
    return _Deviation(values or squared, values is not None, epsilon.data.item())


def _squared(operator: Operator) -> Tensor | None:
    """The values that it squares, if that is all it does."""
    if operator.operation not in (_SQUARE, _MULTIPLY, _POWER):
        return None
    values, other = operator.inputs[0], operator.inputs[-1]
    if operator.operation == _POWER:
        squares = other.data is not None and bool(np.all(other.data == 2))
    else:
        squares = other is values
    # A variable may change between the operators.
    plain = values.shape == operator.output.shape and not values.variable
    return values if squares and plain else None


def _less_its_mean(graph: Graph, operator: Operator | None, kind: op.Operation) -> Tensor | None:
    """The first input of an operator of that kind, if the second is its mean."""
    if operator is None or operator.operation != kind:
        return None
    values, mean = operator.inputs
    return values if _averaged(graph, mean) is values else None


def _averaged(graph: Graph, mean: Tensor) -> Tensor | None:
    """The floats of which it is the mean along the last axis, in a shape that broadcasts back."""
    reduce = graph.producers.get(mean)
    while reduce and reduce.operation == op.Reshape():
        reduce = graph.producers.get(reduce.inputs[0])
    if reduce is None or not isinstance(reduce.operation, op.Reduce):
        return None
    (values,), operation = reduce.inputs, reduce.operation
    others = values.shape[:-1]
    broadcasts = mean.shape == (*others, 1) or mean.count == 1
    along_last = operation.axes == (len(others),) and broadcasts
    is_mean = operation.statistic is op.Statistic.MEAN and values.dtype is DType.FLOAT32
    return values if along_last and is_mean and not values.variable else None


def _normalizing(
    graph: Graph, root: Operator, deviation: _Deviation
) -> Iterator[tuple[Operator, Operator]]:
    """In order, each operator that gives a normalization, and one that gives the same at once."""
    values, depth = deviation.values, deviation.values.shape[-1]
    standardize = op.Standardize(deviation.epsilon, deviation.centres)
    known: dict[Tensor, Polynomial] = {values: {_INPUT: _UNIT}}
    known[root.output] = {_ROOTS[root.operation]: _UNIT}
    for operator in graph.operators:
        if len(operator.outputs) != 1:
            continue
        result = operator.output
        if _averaged(graph, result) is values:
            known[result] = {_MEAN: _UNIT}
        elif known.keys().isdisjoint(operator.inputs):
            continue
        elif polynomial := _multiplied_out(operator, known, depth):
            known[result] = polynomial
            affine = _gain_and_bias(polynomial, deviation.centres)
            if affine and result.shape == values.shape:
                gain = constant(f"{result.name}:gain", np.full(depth, affine[0], np.float32))
                bias = constant(f"{result.name}:bias", np.full(depth, affine[1], np.float32))
                inputs = (values, gain, bias)
                yield operator, replace(operator, operation=standardize, inputs=inputs)


def _multiplied_out(
    operator: Operator, known: dict[Tensor, Polynomial], depth: int
) -> Polynomial | None:
    operands: list[Polynomial] = []
    for tensor in operator.inputs:
        if tensor in known:
            operands.append(known[tensor])
        elif (coefficients := _by_channel(tensor, depth)) is not None:
            operands.append({_ONE: coefficients})
        else:
            return None
    operation, left, right = operator.operation, operands[0], operands[-1]
    if operation == op.Reshape() and operator.output.count == 1:  # as the root of a single line
        return left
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


def _by_channel(tensor: Tensor, depth: int) -> Array | None:
    """Constant floats that vary only along the last axis, and stay in range when multiplied."""
    if tensor.data is None or tensor.dtype is not DType.FLOAT32:
        return None
    along_last = tensor.count == 1 or tensor.count == tensor.shape[-1] == depth
    moderate = np.all(abs(tensor.data) < 2**16)
    return tensor.data.ravel().astype(np.float64) if along_last and moderate else None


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
