"""Leaves the transposing of NCHW inputs and outputs to the firmware.

A port is given the other layout, with a transpose that restores the model's. `defer_transposes`
then runs on the operators between the port and the model's own transposes. The change stands only
if none is left, so no layout is ever guessed from a shape.
"""

from collections.abc import Iterable, Iterator, Set
from dataclasses import replace

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.tensor import Shape, Tensor
from snugfit.passes.arrangement import Arrangement
from snugfit.passes.transposes import defer_transposes

# They give the same bits in any layout, which a float reduction would not.
_IN_ANY_LAYOUT = (
    *(op.Reshape, op.Transpose, op.Slice, op.Concatenate, op.Pad, op.MirrorPad),
    *(op.Convert, op.Cast, op.Unary, op.Elementwise, op.Select),
)


def make_channels_last(graph: Graph, fixed: Set[Tensor], keep: Set[Tensor]) -> Graph:
    """Ports keep their names and places. Those in `fixed` stay, and `keep` is still computed."""
    keep = keep - {*graph.inputs, *graph.outputs}
    for region in _connected(_after_inputs(graph)):
        ports = _images(graph.inputs, region, fixed)
        graph = _turned(graph, region, ports, {}, keep) or graph
    for region in _connected(_before_outputs(graph)):
        ports = _images(graph.outputs, region, {*fixed, *graph.inputs})
        graph = _turned(graph, region, {}, ports, keep) or graph
    return graph


def channels_to_end(rank: int) -> tuple[int, ...]:
    """The permutation from NCHW to NHWC, or from NCL to NLC."""
    return (0, *range(2, rank), 1)


def channels_to_front(rank: int) -> tuple[int, ...]:
    return (0, rank - 1, *range(1, rank - 1))


def _after_inputs(graph: Graph) -> list[Operator]:
    """The operators that depend on inputs alone, as far as the first transposes."""
    reached, region = set(graph.inputs), []
    for operator in filter(_works_in_any_layout, graph.operators):
        computed = {tensor for tensor in operator.inputs if tensor.data is None}
        if computed and computed <= reached:
            region.append(operator)
            if not _transposes(operator):
                reached.add(operator.output)
    return region


def _before_outputs(graph: Graph) -> list[Operator]:
    """The operators that serve outputs alone, back to the last transposes."""
    reached, region = set(graph.outputs), dict[Operator, None]()
    for operator in filter(_works_in_any_layout, reversed(graph.operators)):
        result = operator.output
        if result in reached and all(reader in region for reader in graph.consumers[result]):
            region[operator] = None
            if not _transposes(operator):
                reached.update(operator.inputs)
    return list(reversed(region))


def _connected(operators: list[Operator]) -> Iterator[list[Operator]]:
    """Groups that share no computed tensor, and have a transpose to lose."""
    groups: dict[Tensor, set[Tensor]] = {}
    for operator in operators:
        computed = (t for t in (*operator.inputs, operator.output) if t.data is None)
        *smaller, joined = sorted((groups.setdefault(t, {t}) for t in computed), key=len)
        for group in smaller:
            joined |= group
            groups |= dict.fromkeys(group, joined)
    for group in {id(each): each for each in groups.values()}.values():
        region = [operator for operator in operators if operator.output in group]
        if any(map(_transposes, region)):
            yield region


def _images(
    ports: Iterable[Tensor], region: list[Operator], fixed: Set[Tensor]
) -> dict[Tensor, Tensor]:
    """The region's ports that could have channels, each with its channels-last form."""
    used = {tensor for operator in region for tensor in (*operator.inputs, operator.output)}
    return {
        port: replace(port, shape=_permuted(port.shape), index=None)
        for port in ports
        if len(port.shape) > 2 and port in used and port not in fixed
    }


def _turned(
    graph: Graph,
    region: list[Operator],
    inputs: dict[Tensor, Tensor],
    outputs: dict[Tensor, Tensor],
    keep: Set[Tensor],
) -> Graph | None:
    """With these ports in place of the old ones, if the region then needs no transpose."""
    if not inputs and not outputs:
        return None
    piece = (
        *(_transpose(channels_to_front(len(old.shape)), new, old) for old, new in inputs.items()),
        *region,
        *(_transpose(channels_to_end(len(old.shape)), old, new) for old, new in outputs.items()),
    )
    new_inputs = tuple(inputs.get(port, port) for port in graph.inputs)
    new_outputs = tuple(outputs.get(port, port) for port in graph.outputs)
    inside = set(region)
    others = [operator for operator in graph.operators if operator not in inside]
    needed = {*keep, *new_outputs, *(tensor for each in others for tensor in each.inputs)}
    results = tuple(each.output for each in piece if each.output in needed)
    rewritten = defer_transposes(Graph((), results, piece)).operators
    if any(isinstance(each.operation, op.Transpose) for each in rewritten):
        return None
    # Where the region began for inputs, and where it ended for outputs.
    before = graph.operators[: graph.operators.index(region[0] if inputs else region[-1])]
    position = sum(operator not in inside for operator in before)
    return Graph(new_inputs, new_outputs, (*others[:position], *rewritten, *others[position:]))


def _transpose(permutation: tuple[int, ...], values: Tensor, result: Tensor) -> Operator:
    return Operator(
        op.Transpose(permutation), (values,), (result,), Source("COPY", result.name, None)
    )


def _works_in_any_layout(operator: Operator) -> bool:
    scales = (tensor.quantization for tensor in (*operator.inputs, *operator.outputs))
    return (
        isinstance(operator.operation, _IN_ANY_LAYOUT)
        and not operator.has_effects
        and not any(each and each.per_channel for each in scales)
    )


def _transposes(operator: Operator) -> bool:
    """With one channel, a reshape to or from NHWC does as much."""
    operation, before, after = operator.operation, operator.inputs[0].shape, operator.output.shape
    if isinstance(operation, op.Transpose):
        moved = Arrangement.dense(before).transposed(before, operation.permutation)
        if not (moved and moved.plain):
            return True
    return (
        isinstance(operation, op.Reshape | op.Transpose)
        and len(before) == len(after) > 2
        and before != after
        and (after == _permuted(before) or before == _permuted(after))
    )


def _permuted(shape: Shape) -> Shape:
    return tuple(shape[axis] for axis in channels_to_end(len(shape)))
