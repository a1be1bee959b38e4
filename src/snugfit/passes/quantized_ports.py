"""Leaves the quantizing of inputs, and the dequantizing of outputs, to the firmware."""

from collections.abc import Mapping, Set
from dataclasses import replace

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Convert, Reshape, Slice, Transpose
from snugfit.ir.tensor import DType, Tensor
from snugfit.passes.dead_code import remove_dead_code

_MOVES = Reshape | Transpose | Slice  # which give the same before a conversion as after it

_Rewrites = dict[Operator, list[Operator]]


def quantize_ports(graph: Graph, state: Mapping[Tensor, Tensor], unsigned: Set[str]) -> Graph:
    """Float inputs and outputs take the integers next to them, and keep their names and places.

    An output that feeds an input in `state` follows that input. The ports named in `unsigned` are
    uint8, even where the model has come to compute in int8.
    """
    ports: dict[Tensor, Tensor] = {}
    rewrites: _Rewrites = {}
    last: list[Operator] = []

    def port_like(port: Tensor, integers: Tensor) -> Tensor:
        is_state = port in state or port in state.values()
        wants_uint8 = port.name in unsigned and not is_state
        return _retyped(port, _as_uint8(integers) if wants_uint8 else integers)

    inputs = {port: quantizers_of(graph, port) for port in graph.inputs}
    for port, quantizers in inputs.items():
        if quantizers and state.get(port, port).dtype is DType.FLOAT32:
            ports[port] = port_like(port, quantizers[0].output)
            rewrites |= _taking_integers(graph, port, ports[port])

    fed = {output: port for port, output in state.items()}
    for port in dict.fromkeys(graph.outputs):
        path = _path_from_integers(graph, port)
        integers = path[0].inputs[0] if path else None
        stored = ports.get(fed[port]) if port in fed else integers
        if stored is None:
            continue
        ports[port] = port_like(port, stored)
        if integers and _format(integers) == _format(stored):
            added = _giving_integers(path, ports[port])
        else:
            quantizer = replace(inputs[fed[port]][0], inputs=(port,), outputs=(ports[port],))
            added = {graph.producers.get(port): quantizer}
        for beside, operator in added.items():
            (rewrites.setdefault(beside, [beside]) if beside else last).append(operator)

    operators = (new for old in graph.operators for new in rewrites.get(old, [old]))
    return remove_dead_code(
        Graph(
            tuple(ports.get(port, port) for port in graph.inputs),
            tuple(ports.get(port, port) for port in graph.outputs),
            (*operators, *last),
        )
    )


def quantizers_of(graph: Graph, port: Tensor) -> list[Operator]:
    """Those of a float input, if they all agree and nothing else needs the floats."""
    readers = _readers_past_moves(graph, port)
    moves = [each for each in readers if isinstance(each.operation, _MOVES)]
    ends = [each for each in readers if not isinstance(each.operation, _MOVES)]
    if (
        port.dtype is not DType.FLOAT32
        or not {port, *(move.output for move in moves)}.isdisjoint(graph.outputs)
        or not all(isinstance(end.operation, Convert) and _has_scale(end.output) for end in ends)
    ):
        return []
    return ends if len({(end.operation, _format(end.output)) for end in ends}) == 1 else []


def unsigned_ports(graph: Graph) -> set[str]:
    """The names of the float inputs and outputs that have uint8 next to them."""
    beside = [(port, each.output) for port in graph.inputs for each in quantizers_of(graph, port)]
    for port in graph.outputs:
        beside += ((port, each.inputs[0]) for each in _path_from_integers(graph, port)[:1])
    return {port.name for port, integers in beside if integers.dtype is DType.UINT8}


def _readers_past_moves(graph: Graph, port: Tensor) -> list[Operator]:
    readers = list(graph.consumers[port])
    for reader in readers:  # which grows
        if isinstance(reader.operation, _MOVES):
            readers += graph.consumers[reader.output]
    return readers


def _path_from_integers(graph: Graph, port: Tensor) -> list[Operator]:
    """The dequantizer of a float output, and the moves after it. Empty if there is none."""
    moves: list[Operator] = []
    producer = graph.producers.get(port) if port.dtype is DType.FLOAT32 else None
    while producer and isinstance(producer.operation, _MOVES):
        moves.append(producer)
        producer = graph.producers.get(producer.inputs[0])
    if producer and isinstance(producer.operation, Convert) and _has_scale(producer.inputs[0]):
        return [producer, *reversed(moves)]
    return []


def _taking_integers(graph: Graph, old: Tensor, new: Tensor) -> _Rewrites:
    integers, rewrites = {old: new}, _Rewrites()
    for reader in _readers_past_moves(graph, old):
        values = integers[reader.inputs[0]]
        if isinstance(reader.operation, _MOVES):
            integers[reader.output] = _retyped(reader.output, new)
            rewrites[reader] = [reader.substituted(integers)]
        else:
            rewrites[reader] = [_in_place_of(reader, values, reader.output)]
    return rewrites


def _giving_integers(path: list[Operator], new: Tensor) -> dict[Operator | None, Operator]:
    """An operator to go beside each of the path's, whose floats may have other readers."""
    dequantizer, *moves = path
    integers = {each.output: _retyped(each.output, new) for each in path} | {path[-1].output: new}
    first = _in_place_of(dequantizer, dequantizer.inputs[0], integers[dequantizer.output])
    return {dequantizer: first, **{move: move.substituted(integers) for move in moves}}


def _in_place_of(conversion: Operator, values: Tensor, result: Tensor) -> Operator:
    """What is left of it: a change of sign, or a copy that `remove_copies` takes out."""
    operation = Reshape() if _format(values) == _format(result) else Convert()
    return Operator(operation, (values,), (result,), conversion.source)


def _retyped(floats: Tensor, like: Tensor) -> Tensor:
    return Tensor(
        floats.name, floats.shape, like.dtype, like.quantization, arena_offset=like.arena_offset
    )


def _as_uint8(tensor: Tensor) -> Tensor:
    if tensor.dtype is not DType.INT8 or not tensor.quantization:
        return tensor
    quantization = replace(tensor.quantization, zero_points=(tensor.zero + 128,))
    return replace(tensor, dtype=DType.UINT8, quantization=quantization)


def _format(tensor: Tensor) -> tuple[object, ...]:
    quantization = tensor.quantization
    return tensor.dtype, quantization and (quantization.scales, quantization.zero_points)


def _has_scale(tensor: Tensor) -> bool:
    """A header has room for one."""
    quantization = tensor.quantization
    return tensor.dtype.numpy.kind in "iu" and bool(quantization and not quantization.per_channel)
