"""Puts off transposes and reshapes until an operator cannot do without them.

Most operators can work on their inputs in whatever order the axes are stored, and pass that order
on. So the transpose out of one convolution meets the transpose into the next, and both vanish.
"""

from dataclasses import replace

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.tensor import DType, Shape, Tensor, constant, restated, strides
from snugfit.passes.arrangement import Arrangement, AxisOrder, StridedLoop
from snugfit.passes.dead_code import remove_dead_code
from snugfit.passes.views import Rearranged, Rearrangements

_POINTWISE = op.Unary | op.Cast | op.Convert | op.Reshape | op.Elementwise | op.Select


def defer_transposes(graph: Graph) -> Graph:
    """Inputs and outputs keep their layout, and so do subgraphs, which are left as they are."""
    views = Rearrangements()
    for operator in graph.operators:
        for each in _as_dense_layer(views, operator, graph) or [operator]:
            _defer(views, each, graph)
    for output in dict.fromkeys(graph.outputs):
        producer = graph.producers.get(output)
        source = producer.source if producer else Source("COPY", output.name, None)
        if (stored := views.plain(output, source)) is not output:
            views.operators.append(Operator(op.Reshape(), (stored,), (output,), source))
    return remove_dead_code(replace(graph, operators=tuple(views.operators)))


def _defer(views: Rearrangements, operator: Operator, graph: Graph) -> None:
    movable = not operator.has_effects and len(operator.outputs) == 1
    if not (
        movable
        and not isinstance(operator.operation, op.Opaque)
        and (
            _as_view(views, operator)
            or _pointwise(views, operator)
            or _slice_in_place(views, operator)
            or _in_frame(views, operator, graph)
        )
    ):
        inputs = tuple(views.plain(tensor, operator.source) for tensor in operator.inputs)
        views.operators.append(replace(operator, inputs=inputs))


def _as_dense_layer(views: Rearrangements, operator: Operator, graph: Graph) -> list[Operator]:
    """Weights times columns that are stored one after another, as mel filters meet a spectrogram.

    A dense layer takes each column as it comes, where the product would need all of them at once.
    """
    if operator.operation != op.MatrixProduct():
        return []
    (left, right), output, source = operator.inputs, operator.output, operator.source
    if left.data is None or len(left.shape) != 2 or right.data is not None:
        return []
    # A product of dequantized values may yet become one of integers.
    if right.dtype is not DType.FLOAT32 or _is_converted(graph, right):
        return []
    split = views[right].arrangement.split(right.shape)
    if split is None or not split[-1] or [run.stride for run in split[-2]] != [1]:
        return []
    rank = len(right.shape)
    swap = op.Transpose((*range(rank - 2), rank - 1, rank - 2))
    columns, results = (
        Tensor(restated(x.name, shape), shape, x.dtype)
        for x in (right, output)
        for shape in [swap.result_shape([x])]
    )
    bias = constant(f"{source.name}:constant", np.zeros(left.shape[0], np.float32))
    return [
        Operator(swap, (right,), (columns,), source),
        Operator(op.FullyConnected(), (columns, left, bias), (results,), source),
        Operator(swap, (results,), (output,), source),
    ]


def _is_converted(graph: Graph, tensor: Tensor) -> bool:
    producer = graph.producers.get(tensor)
    while producer and isinstance(producer.operation, op.Reshape | op.Transpose):
        producer = graph.producers.get(producer.inputs[0])
    return producer is not None and isinstance(producer.operation, op.Convert)


def _as_view(views: Rearrangements, operator: Operator) -> bool:
    operation, output = operator.operation, operator.output
    if not isinstance(operation, op.Reshape | op.Transpose):
        return False
    (values,) = operator.inputs
    if values.quantization != output.quantization or values.data is not None:
        return False
    views[output] = views[values]
    if isinstance(operation, op.Transpose):
        order = list(operation.permutation)
        views[output] = views.transposed(values, values.shape, order, operator.source)
    return True


def _pointwise(views: Rearrangements, operator: Operator) -> bool:
    """Any order will do where all operands but scalars share it."""
    output, source = operator.output, operator.source
    if not isinstance(operator.operation, _POINTWISE):
        return False
    full = [tensor for tensor in operator.inputs if tensor.count > 1] or operator.inputs
    orders = {views[tensor].arrangement for tensor in full}
    if len(orders) > 1 or any(tensor.count != output.count for tensor in full):
        return False
    shape = views[next((x for x in full if x.data is None), full[0])].stored.shape
    inputs = tuple(views.reshaped(x, shape if x in full else (), source) for x in operator.inputs)
    result = views.define(output, orders.pop(), shape)
    views.operators.append(replace(operator, inputs=inputs, outputs=(result,)))
    return True


def _slice_in_place(views: Rearrangements, operator: Operator) -> bool:
    """Slices the stored tensor as it is shaped, as after a channel shuffle: every other channel."""
    cut = operator.operation
    if not isinstance(cut, op.Slice):
        return False
    (values,) = operator.inputs
    view = views[values]
    split = view.arrangement.split(values.shape)
    if split is None or any(len(runs) > 1 for runs in split):
        return False
    viewed = [runs[0].stride if runs else 0 for runs in split]
    shape, stored_pitches = view.stored.shape, strides(view.stored.shape)
    first = sum(start * stride for start, stride in zip(cut.starts, viewed, strict=True))
    starts = tuple(first // pitch % n for pitch, n in zip(stored_pitches, shape, strict=True))
    steps, counts, places = [1] * len(shape), [1] * len(shape), []
    for count, step, stride in zip(cut.counts, cut.steps, viewed, strict=True):
        if count == 1:
            continue
        axis = next(n for n, pitch in enumerate(stored_pitches) if pitch <= abs(step * stride))
        step, rest = divmod(step * stride, stored_pitches[axis])
        if rest or axis in places or not 0 <= starts[axis] + (count - 1) * step < shape[axis]:
            return False
        steps[axis], counts[axis] = step, count
        places.append(axis)
    taken = tuple(counts)
    arrangement = Arrangement.of(StridedLoop(taken[axis], strides(taken)[axis]) for axis in places)
    result = views.define(operator.output, arrangement, taken)
    selection = op.Slice(starts, tuple(steps), taken)
    views.operators.append(Operator(selection, (view.stored,), (result,), operator.source))
    return True


def _in_frame(views: Rearrangements, operator: Operator, graph: Graph) -> bool:
    """Renumbers the axes that an operation names."""
    operation, output, shape = operator.operation, operator.output, operator.output.shape
    framed = 1 if isinstance(operation, op.Gather | op.FullyConnected) else len(operator.inputs)
    operands, rest = operator.inputs[:framed], operator.inputs[framed:]
    broadcasts = isinstance(operation, op.Elementwise | op.Select | op.Broadcast)
    if not operands or not (broadcasts or len(operands[0].shape) == len(shape)):
        return False
    leaders = [x for x in operands if x.data is None and len(x.shape) == len(shape)]
    if broadcasts:
        leaders = [x for x in leaders if x.count == max(y.count for y in leaders)]
    if not leaders:
        return False
    leader = max(leaders, key=lambda x: (not views[x].arrangement.plain, x.count))
    frame = AxisOrder.nearest(views[leader].arrangement, leader.shape, views[leader].stored.shape)

    match operation:
        case op.Elementwise() | op.Select():
            pass
        case op.Broadcast():
            frame = _repeating_in_place(frame, leader.shape, shape)
        case op.Concatenate(axis) | op.ArgExtreme(axis=axis) | op.CumulativeSum(axis):
            operation = replace(operation, axis=frame.axes.index(axis))
        case op.Rank(axis) | op.GatherElements(axis):
            operation = replace(operation, axis=frame.axes.index(axis))
        case op.Gather(axis, batch_axes=0):
            operation = op.Gather(frame.axes.index(axis))
        case op.Reduce(axes=axes):
            operation = replace(operation, axes=tuple(sorted(map(frame.axes.index, axes))))
        case op.Slice(starts, steps, counts) if counts == shape:
            operation = op.Slice(
                frame.order(starts, 0), frame.order(steps, 1), frame.order(counts, 1)
            )
        case op.Pad(before, after=after) | op.MirrorPad(before, after=after):
            frame = _wanted_frame(graph, output) or frame
            operation = replace(
                operation, before=frame.order(before, 0), after=frame.order(after, 0)
            )
        case op.Softmax() | op.Normalize() | op.ComplexPart():
            frame = frame.ending_in(len(shape) - 1)
        case op.FullyConnected() if leader.shape[:-1] == shape[:-1]:
            frame = frame.ending_in(len(shape) - 1)
            leader, weights = _absorb_order(views, leader, operator.inputs[1])
            operands, rest = (leader,), (weights, *rest[1:])
        case _:
            return False
    inputs = (
        *(views.framed(tensor, frame, operator.source) for tensor in operands),
        *(views.plain(tensor, operator.source) for tensor in rest),
    )
    result = views.define(output, frame.arrangement(shape), frame.order(shape, 1))
    views.operators.append(Operator(operation, inputs, (result,), operator.source))
    return True


def _repeating_in_place(frame: AxisOrder, old: Shape, new: Shape) -> AxisOrder:
    """With repeats beside the row or column that they repeat, so an enlarged image has rows."""
    for axis in range(1, len(new)):
        if old[axis] < new[axis] and old[axis - 1] > 1 and frame.axes[-1] != axis - 1:
            frame = frame.placing(axis, after=axis - 1)
    return frame


def _wanted_frame(graph: Graph, tensor: Tensor) -> AxisOrder | None:
    """The order that the tensor is transposed to next. A pad made in it can join a window."""
    shape = tensor.shape
    while len(graph.consumers[tensor]) == 1:
        (reader,) = graph.consumers[tensor]
        if tensor.shape not in (shape, (*shape, 1)):
            break
        if isinstance(reader.operation, op.Transpose):
            return AxisOrder(
                tuple(n if n < len(shape) else None for n in reader.operation.permutation)
            )
        if not isinstance(reader.operation, op.Reshape | op.Convert):
            break
        tensor = reader.output
    return None


def _absorb_order(views: Rearrangements, values: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """A dense layer can read a flattened image in any order, given its weights in that order."""
    view, depth = views[values], values.shape[-1]
    split = view.arrangement.split(values.shape)
    if weights.data is None or split is None or len(split[-1]) < 2:
        return values, weights
    runs = split[-1]
    if max(run.turns * run.stride for run in runs) != depth:
        return values, weights
    order = np.argsort([-run.stride for run in runs])
    columns = np.arange(depth).reshape([run.turns for run in runs]).transpose(order).ravel()
    reordered = replace(values, name=f"{values.name}:reordered")
    rows = (run for axis in split[:-1] for run in axis)
    views[reordered] = Rearranged(view.stored, Arrangement.of([*rows, StridedLoop(depth, 1)]))
    return reordered, replace(weights, data=weights.data[:, columns])
