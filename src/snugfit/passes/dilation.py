"""Makes a dilated convolution of one that runs between a space-to-batch and its inverse.

TensorFlow writes dilation so, and its converter leaves that form where the batch is not fixed.
"""

from collections.abc import Set
from dataclasses import replace

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Shape, Tensor
from snugfit.passes.dead_code import remove_dead_code
from snugfit.passes.reshapes import between_reshapes, sole_source


def fold_dilation(graph: Graph, device: str, keep: Set[Tensor] = frozenset()) -> Graph:
    """Only the device's operators change. The tensors in `keep` go on being computed."""
    needed = {*keep, *graph.outputs}

    def before(reader: Operator) -> Operator | None:
        return sole_source(graph, reader, device, needed)

    def fold(last: Operator) -> list[Operator]:
        if isinstance(last.operation, op.BatchToSpace) and last.device == device:
            middle = before(last)
            if (
                middle
                and isinstance(middle.operation, op.Convolution)
                and (first := before(middle))
            ):
                return _dilated(first, middle, last) or [last]
        return [last]

    operators = tuple(each for operator in graph.operators for each in fold(operator))
    return remove_dead_code(replace(graph, operators=operators))


def _dilated(first: Operator, middle: Operator, last: Operator) -> list[Operator] | None:
    split, convolution, join = first.operation, middle.operation, last.operation
    assert isinstance(convolution, op.Convolution)
    assert isinstance(join, op.BatchToSpace)
    if not isinstance(split, op.SpaceToBatch) or split.blocks != join.blocks:
        return None
    image, result = first.inputs[0], last.output
    if image.data is not None:
        return None
    windows = [convolution.vertical, convolution.horizontal]
    # A sequence is convolved as an image of one row, or of one column.
    axes = [0, 1] if len(split.blocks) == 2 else [int(middle.inputs[0].shape[1] == 1)]

    def as_image(shape: Shape) -> Shape:
        lengths = dict(zip(axes, shape[1:-1], strict=True))
        return shape[0], lengths.get(0, 1), lengths.get(1, 1), shape[-1]

    for outer, inner in ((first.output, middle.inputs[0]), (last.inputs[0], middle.output)):
        if as_image(outer.shape) != inner.shape:
            return None
    if (image.quantization, result.quantization) != (
        middle.inputs[0].quantization,
        middle.output.quantization,
    ):
        return None
    if any(window.stride != 1 or window.pad or window.pad_after for window in windows):
        return None
    for n, axis in enumerate(axes):
        pads = split.before[n] - join.before[n], split.after[n] - join.after[n]
        if min(pads) < 0:
            return None
        size, dilation = windows[axis].size, windows[axis].dilation * split.blocks[n]
        windows[axis] = op.Window(size, 1, dilation if size > 1 else 1, *pads)

    operation = replace(convolution, vertical=windows[0], horizontal=windows[1])
    dilated = replace(
        middle, operation=operation, inputs=(image, *middle.inputs[1:]), outputs=(result,)
    )
    return between_reshapes(dilated, as_image(image.shape), as_image(result.shape))
