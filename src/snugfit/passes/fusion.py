"""Merges the scaling and shifting of floats by constants into the operators before them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Array, DType, Quantization, Tensor

_ADD, _MULTIPLY = op.Elementwise(op.Arithmetic.ADD), op.Elementwise(op.Arithmetic.MULTIPLY)
# Adding this much and taking it away again is a way to round, which merging would undo.
_ROUNDING_SHIFT = 2**23


class _ByConstant(NamedTuple):
    """The operands of a scaling or of a shift."""

    values: Tensor
    numbers: Array


def fuse_arithmetic(graph: Graph) -> Graph:
    operators: list[Operator] = []
    places: dict[Tensor, int] = {}  # of the producers of float tensors that have one reader
    outputs = set(graph.outputs)
    for operator in graph.operators:
        if not isinstance(operator.operation, op.Clamping) or operator.has_effects:
            operators.append(operator)
            continue
        computed = [tensor for tensor in operator.inputs if tensor.data is None]
        place = places.get(computed[0]) if len(computed) == 1 else None
        if place is None or not _absorb(operators, places, place, operator):
            place = len(operators)
            operators.append(operator)
        output = operator.output
        alone = len(graph.consumers[output]) == 1 and output not in outputs
        if alone and output.dtype is DType.FLOAT32:
            places[output] = place
    return replace(graph, operators=tuple(operators))


def _absorb(
    operators: list[Operator], places: dict[Tensor, int], place: int, later: Operator
) -> bool:
    """Gives a reader's work to the operator at `place`, and perhaps to the one before that."""
    earlier = operators[place]
    if earlier.output.shape != later.output.shape:
        return False
    if merged := _merged(earlier, later):
        operators[place] = merged
        return True
    if swapped := _swapped(earlier, later):
        scaling, shift = swapped
        before = places.get(scaling.inputs[0])
        if before is not None and (merged := _merged(operators[before], scaling)):
            operators[before], operators[place] = merged, shift
            places[scaling.output] = before
            return True
    return False


def _merged(earlier: Operator, later: Operator) -> Operator | None:
    """One operator that does the work of both."""
    if later.operation == op.Unary(op.UnaryFunction.IDENTITY):  # a clamp without bounds
        return replace(earlier, outputs=later.outputs)
    if (second := _by_constant(later)) is None:
        return None
    scales = later.operation == _MULTIPLY
    if isinstance(earlier.operation, op.Weighted) and earlier.operation.clamp == op.Clamp():
        inputs = _into_weights(earlier, second.numbers, scales)
        return replace(earlier, inputs=inputs, outputs=later.outputs) if inputs else None
    first = _by_constant(earlier) if earlier.operation == later.operation else None
    if first is None or _would_grow(first, second):
        return None
    numbers = (np.multiply if scales else np.add)(first.numbers, second.numbers)
    return _applying(earlier, first.values, numbers, later.output)


def _swapped(earlier: Operator, later: Operator) -> tuple[Operator, Operator] | None:
    """A shift and then a scaling, as a scaling and then a shift."""
    if (earlier.operation, later.operation) != (_ADD, _MULTIPLY):
        return None
    shift, scale = _by_constant(earlier), _by_constant(later)
    if not (shift and scale) or _would_grow(shift, scale):
        return None
    between = replace(earlier.output, name=f"{later.output.name}:scaled")
    return (
        _applying(later, shift.values, scale.numbers, between),
        _applying(earlier, between, shift.numbers * scale.numbers, later.output),
    )


def _would_grow(first: _ByConstant, second: _ByConstant) -> bool:
    """Whether their constants broadcast to more than the larger, as a row and a column do."""
    larger = max(first.numbers.size, second.numbers.size)
    return np.broadcast(first.numbers, second.numbers).size > larger


def _by_constant(operator: Operator) -> _ByConstant | None:
    if operator.operation not in (_ADD, _MULTIPLY):
        return None
    values, constant = sorted(operator.inputs, key=lambda tensor: tensor.data is not None)
    if constant.data is None or values.shape != operator.output.shape:
        return None
    numbers = constant.real_values()
    bound = np.inf if operator.operation == _MULTIPLY else _ROUNDING_SHIFT
    return _ByConstant(values, numbers) if (abs(numbers) < bound).all() else None


def _applying(operator: Operator, values: Tensor, numbers: Array, output: Tensor) -> Operator:
    constant = _constant(f"{output.name}:constant", numbers)
    return replace(operator, inputs=(values, constant), outputs=(output,))


def _into_weights(layer: Operator, numbers: Array, scales: bool) -> tuple[Tensor, ...] | None:
    """The layer's new inputs, if the numbers vary only with the channel."""
    values, weights, bias = layer.inputs
    if weights.data is None or bias.data is None or numbers.size != (numbers.shape or (1,))[-1]:
        return None
    numbers = np.broadcast_to(numbers.ravel(), bias.shape)
    if not scales:
        return values, weights, _constant(bias.name, bias.data + numbers)
    if quantization := weights.quantization:
        if not np.all(numbers > 0):
            return None
        scaled = tuple((numbers * quantization.scales).tolist())
        zero_points = tuple(np.broadcast_to(quantization.zero_points, bias.shape).tolist())
        weights = replace(weights, quantization=Quantization(scaled, zero_points))
    else:
        weights = _constant(weights.name, (weights.real_values().T * numbers).T)
    return values, weights, _constant(bias.name, bias.data * numbers)


def _constant(name: str, numbers: Array) -> Tensor:
    return Tensor(name, np.shape(numbers), DType.FLOAT32, data=np.asarray(numbers, np.float32))
