"""Computes only the rows and columns that a later slice keeps.

From the outputs backward, each tensor is cut to the least box that serves all of its readers.
A reader that needs less than that gets a slice of its own.
"""

from collections import defaultdict
from collections.abc import Set
from dataclasses import replace

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Tensor
from snugfit.passes.pruning.boxes import Box, Crop, crop_of, hull, sliced, whole, within
from snugfit.passes.pruning.scope import prunable_operators


def crop_to_slices(graph: Graph, device: str, keep: Set[Tensor] = frozenset()) -> Graph:
    """Only the device's operators change, and no tensor in `keep`. The same graph if none can."""
    if not any(isinstance(operator.operation, op.Slice) for operator in graph.operators):
        return graph
    boxes, crops = _find_boxes(graph, prunable_operators(graph, device, keep), keep)
    if not boxes:
        return graph
    cut = {tensor: _taking(tensor, box) for tensor, box in boxes.items()}
    operators: list[Operator] = []

    def held(tensor: Tensor) -> Box:
        return boxes.get(tensor, whole(tensor.shape))

    def read(tensor: Tensor, box: Box, reader: Operator) -> Tensor:
        if box == held(tensor):
            return cut.get(tensor, tensor)
        part = _taking(tensor, box)
        if tensor.data is None:
            taking, stored = op.Slice.of(within(box, held(tensor))), cut.get(tensor, tensor)
            operators.append(Operator(taking, (stored,), (part,), reader.source, reader.device))
        return part

    for operator in graph.operators:
        if operator in crops:
            operation, needed = crops[operator]
            inputs = [
                read(t, box, operator) for t, box in zip(operator.inputs, needed, strict=False)
            ]
            inputs += operator.inputs[len(inputs) :]
            operators.append(
                replace(
                    operator,
                    operation=operation,
                    inputs=tuple(inputs),
                    outputs=(cut[operator.output],),
                )
            )
        elif cut.keys().isdisjoint(operator.inputs + operator.outputs):
            operators.append(operator)
        else:  # a slice, which can take its box from whatever holds it
            source = held(operator.inputs[0])
            taken = within(sliced(operator, held(operator.output)), source)
            takes_all = taken == whole(tuple(map(len, source)))
            operation = op.Reshape() if takes_all else op.Slice.of(taken)
            operators.append(replace(operator, operation=operation).substituted(cut))
    return replace(graph, operators=tuple(operators))


def _find_boxes(
    graph: Graph, prunable: Set[Operator], keep: Set[Tensor]
) -> tuple[dict[Tensor, Box], dict[Operator, Crop]]:
    """Of the tensors that shrink, and how their producers, other than slices, compute those."""
    wanted: defaultdict[Tensor, list[Box]] = defaultdict(list)
    for tensor in (*graph.outputs, *keep):
        wanted[tensor].append(whole(tensor.shape))
    boxes: dict[Tensor, Box] = {}
    crops: dict[Operator, Crop] = {}
    for operator in reversed(graph.operators):
        needed = [whole(tensor.shape) for tensor in operator.inputs]
        if operator in prunable and wanted[result := operator.output]:
            box = (*hull(wanted[result])[:-1], range(result.shape[-1]))
            shrinks = box != whole(result.shape)
            if isinstance(operator.operation, op.Slice):
                needed = [sliced(operator, box)]
                boxes |= {result: box} if shrinks else {}
            elif shrinks and (crop := crop_of(operator, box)):
                needed[: len(crop.inputs)] = crop.inputs
                boxes[result], crops[operator] = box, crop
        for tensor, box in zip(operator.inputs, needed, strict=True):
            wanted[tensor].append(box)
    return boxes, crops


def _taking(tensor: Tensor, box: Box) -> Tensor:
    axes = enumerate(zip(box, tensor.shape, strict=True))
    return tensor.taking({axis: kept for axis, (kept, length) in axes if len(kept) < length})
