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


class _Affine(NamedTuple):
    """values * scale + shift, where None is nothing to do."""

    values: Tensor
    scale: Array | None
    shift: Array | None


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
    affine = _affine(later)
    if affine is None:
        return None
    if isinstance(earlier.operation, op.Weighted) and earlier.operation.clamp == op.Clamp():
        inputs = _into_weights(earlier, affine)
        return replace(earlier, inputs=inputs, outputs=later.outputs) if inputs else None
    before = _affine(earlier)
    if before is None or _would_grow(earlier, later):
        return None
    if before.scale is not None and affine.scale is not None:
        return _applying(earlier, before.values, before.scale * affine.scale, later.output)
    if before.shift is not None and affine.shift is not None:
        return _applying(earlier, before.values, before.shift + affine.shift, later.output)
    return None


def _swapped(earlier: Operator, later: Operator) -> tuple[Operator, Operator] | None:
    """A shift and then a scaling, as a scaling and then a shift."""
    first, second = _affine(earlier), _affine(later)
    if not (first and second) or first.shift is None or second.scale is None:
        return None
    if _would_grow(earlier, later):
        return None
    between = replace(earlier.output, name=f"{later.output.name}:scaled")
    return (
        _applying(later, first.values, second.scale, between),
        _applying(earlier, between, first.shift * second.scale, later.output),
    )


def _would_grow(*operators: Operator) -> bool:
    """Whether their constants broadcast to more than the largest, as a row and a column do."""
    constants = [x.data for operator in operators for x in operator.inputs if x.data is not None]
    return np.broadcast(*constants).size > max(constant.size for constant in constants)


def _affine(operator: Operator) -> _Affine | None:
    if operator.operation not in (_ADD, _MULTIPLY):
        return None
    values, constant = sorted(operator.inputs, key=lambda tensor: tensor.data is not None)
    if constant.data is None or values.shape != operator.output.shape:
        return None
    numbers = constant.real_values()
    if not np.isfinite(numbers).all():
        return None
    if operator.operation == _MULTIPLY:
        return _Affine(values, numbers, None)
    return _Affine(values, None, numbers) if (abs(numbers) < _ROUNDING_SHIFT).all() else None


def _applying(operator: Operator, values: Tensor, numbers: Array, output: Tensor) -> Operator:
    constant = _constant(f"{output.name}:constant", numbers)
    return replace(operator, inputs=(values, constant), outputs=(output,))


def _into_weights(layer: Operator, affine: _Affine) -> tuple[Tensor, ...] | None:
    """The layer's new inputs, if the numbers vary only with the channel."""
    values, weights, bias = layer.inputs
    numbers = affine.shift if affine.scale is None else affine.scale
    if numbers is None or numbers.size != (numbers.shape or (1,))[-1]:
        return None
    if weights.data is None or bias.data is None:
        return None
    numbers = np.broadcast_to(numbers.ravel(), bias.shape)
    if affine.scale is None:
        return values, weights, _constant(bias.name, bias.data + numbers)
    if quantization := weights.quantization:
        if not np.all(numbers > 0):
            return None
        scales = tuple((numbers * quantization.scales).tolist())
        zero_points = tuple(np.broadcast_to(quantization.zero_points, bias.shape).tolist())
        weights = replace(weights, quantization=Quantization(scales, zero_points))
    else:
        weights = _constant(weights.name, (weights.real_values().T * numbers).T)
    return values, weights, _constant(bias.name, bias.data * numbers)


def _constant(name: str, numbers: Array) -> Tensor:
    return Tensor(name, np.shape(numbers), DType.FLOAT32, data=np.asarray(numbers, np.float32))
