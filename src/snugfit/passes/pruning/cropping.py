"""Computes only the rows and columns that a later slice keeps.

From the outputs backward, each tensor is cut to the least box that serves all of its readers.
A reader that needs less than that gets a slice of its own.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Tensor
from snugfit.passes.pruning.boxes import Box, Crop, crop_of, hull, sliced, whole, within
from snugfit.passes.pruning.scope import prunable_operators


class Cropped(NamedTuple):
    operators: tuple[Operator, ...]
    parts: Mapping[Tensor, tuple[Tensor, Box]]  # each new tensor is a box of an old one
    originals: Mapping[Operator, Operator]  # of those that were changed


def crop_to_slices(graph: Graph, device: str, keep: Set[Tensor] = frozenset()) -> Graph:
    """Only the device's operators change, and no tensor in `keep`. The same graph if none can."""
    if not any(isinstance(operator.operation, op.Slice) for operator in graph.operators):
        return graph
    wanted = {tensor: whole(tensor.shape) for tensor in (*graph.outputs, *keep)}
    cropped = crop(graph.operators, prunable_operators(graph, device, keep), wanted)
    return replace(graph, operators=cropped.operators) if cropped.parts else graph


def crop(
    operators: Sequence[Operator], croppable: Set[Operator], wanted: Mapping[Tensor, Box]
) -> Cropped:
    """The operators, with the `croppable` ones making no more than those boxes need."""
    boxes, crops = _find_boxes(operators, croppable, wanted)
    cut = {tensor: _taking(tensor, box) for tensor, box in boxes.items()}
    parts = {cut[tensor]: (tensor, box) for tensor, box in boxes.items()}
    result: list[Operator] = []
    originals: dict[Operator, Operator] = {}

    def held(tensor: Tensor) -> Box:
        return boxes.get(tensor, whole(tensor.shape))

    def read(tensor: Tensor, box: Box, reader: Operator) -> Tensor:
        if box == held(tensor):
            return cut.get(tensor, tensor)
        part = _taking(tensor, box)
        parts[part] = tensor, box
        if tensor.data is None:
            taking, stored = op.Slice.of(within(box, held(tensor))), cut.get(tensor, tensor)
            result.append(Operator(taking, (stored,), (part,), reader.source, reader.device))
        return part

    for operator in operators:
        if operator in crops:
            operation, needed = crops[operator]
            inputs = [
                read(t, box, operator) for t, box in zip(operator.inputs, needed, strict=False)
            ]
            inputs += operator.inputs[len(inputs) :]
            outputs = (cut[operator.output],)
            new = replace(operator, operation=operation, inputs=tuple(inputs), outputs=outputs)
        elif cut.keys().isdisjoint(operator.inputs + operator.outputs):
            new = operator
        else:  # a slice, which can take its box from whatever holds it
            source = held(operator.inputs[0])
            taken = within(sliced(operator, held(operator.output)), source)
            takes_all = taken == whole(tuple(map(len, source)))
            operation = op.Reshape() if takes_all else op.Slice.of(taken)
            new = replace(operator, operation=operation).substituted(cut)
        result.append(new)
        originals[new] = operator
    return Cropped(tuple(result), parts, originals)


def _find_boxes(
    operators: Sequence[Operator], croppable: Set[Operator], results: Mapping[Tensor, Box]
) -> tuple[dict[Tensor, Box], dict[Operator, Crop]]:
    """Of the tensors that shrink, and how their producers, other than slices, compute those."""
    wanted = defaultdict(list, {tensor: [box] for tensor, box in results.items()})
    boxes: dict[Tensor, Box] = {}
    crops: dict[Operator, Crop] = {}
    for operator in reversed(operators):
        needed = [whole(tensor.shape) for tensor in operator.inputs]
        if operator in croppable and wanted[result := operator.output]:
            box = (*hull(wanted[result])[:-1], range(result.shape[-1]))
            shrinks = box != whole(result.shape)
            if isinstance(operator.operation, op.Slice):
                needed = [sliced(operator, box)]
                boxes |= {result: box} if shrinks else {}
            elif shrinks and (cropped := crop_of(operator, box)):
                needed[: len(cropped.inputs)] = cropped.inputs
                boxes[result], crops[operator] = box, cropped
        for tensor, box in zip(operator.inputs, needed, strict=True):
            wanted[tensor].append(box)
    return boxes, crops


def _taking(tensor: Tensor, box: Box) -> Tensor:
    axes = enumerate(zip(box, tensor.shape, strict=True))
    return tensor.taking({axis: kept for axis, (kept, length) in axes if len(kept) < length})
