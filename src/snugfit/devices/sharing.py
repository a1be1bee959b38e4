"""Finds the results that cannot be views or be computed in place, for want of a common pool.

Tensors that share bytes share a pool, which then every device that touches any of them must reach.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from snugfit.devices.board_devices import BoardDevices
from snugfit.devices.copies import readers, writers
from snugfit.devices.stores import common_reach, io_tensors, usable_pools
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import If, While
from snugfit.ir.tensor import Tensor


def kept_apart(graph: Graph, devices: BoardDevices, pins: Mapping[str, str]) -> frozenset[Tensor]:
    """Takes a graph with its copies. Any other result may share the bytes of all of its inputs."""
    if len(devices.backends) == 1:
        return frozenset()
    users: defaultdict[Tensor, list[str]] = defaultdict(list)
    for tensor in graph.inputs + graph.outputs:
        users[tensor].append(devices.host)
    for operator in graph.walk():
        touching = readers(operator, devices) + writers(operator, devices)
        for tensor, names in zip(operator.inputs + operator.outputs, touching, strict=True):
            users[tensor] += names
        if isinstance(loop := operator.operation, While):
            users[loop.condition.outputs[0]].append(devices.host)
            for tensor in loop.body.outputs:
                users[tensor].append(operator.device or devices.host)

    parents: dict[Tensor, Tensor] = {}
    io = io_tensors(graph)
    pools = {
        tensor: usable_pools(tensor, devices, pins, io) & common_reach(names, devices)
        for tensor, names in users.items()
    }

    def root(tensor: Tensor) -> Tensor:
        while tensor in parents:
            parents[tensor] = parents.get(parents[tensor], parents[tensor])
            tensor = parents[tensor]
        return tensor

    def merge(tensors: Sequence[Tensor], always: bool) -> bool:
        first, *others = roots = dict.fromkeys(map(root, tensors))
        common = common_reach((), devices).intersection(*(pools[t] for t in roots if t in pools))
        if common or always:
            parents.update(dict.fromkeys(others, first))
            pools[first] = common
        return bool(common)

    for operator in graph.walk():
        for aliases in _aliases(operator):
            merge(aliases, always=True)
    apart: set[Tensor] = set()
    for operator in graph.walk():
        stored = [t for t in operator.inputs if t.data is None and not t.variable]
        if operator.outputs and not merge([*stored, *operator.outputs], always=False):
            apart.update(operator.outputs)
    return frozenset(apart)


def _aliases(operator: Operator) -> Iterator[Sequence[Tensor]]:
    """Tensors that are one buffer, since subgraphs take their inputs and outputs by address."""
    inputs, outputs = operator.inputs, operator.outputs
    match operator.operation:
        case If(then, otherwise):
            yield from zip(inputs[1:], then.inputs, otherwise.inputs, strict=True)
            yield from zip(outputs, then.outputs, otherwise.outputs, strict=True)
        case While(condition, body):
            arguments = outputs + inputs[len(outputs) :]
            yield from zip(arguments, condition.inputs, body.inputs, strict=True)
