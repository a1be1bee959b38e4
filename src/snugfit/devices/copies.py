"""Copies values between devices that share no pool, and only between those."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from snugfit.devices.board_devices import BoardDevices
from snugfit.devices.stores import Store, common_reach, io_tensors, unreserved_pools, usable_pools
from snugfit.errors import InputError
from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.operations import DeviceCopy, If, While
from snugfit.ir.tensor import Tensor

# The devices that must reach a tensor. It counts as the first one's.
Users = tuple[str, ...]


def insert_device_copies(graph: Graph, devices: BoardDevices, pins: Mapping[str, str]) -> Graph:
    """Takes a placed graph. Its inputs and outputs end up within the host's reach."""
    if len(devices.backends) == 1:
        return graph
    router = _Router(devices, pins, io_tensors(graph))
    ports = [
        [router.new_store(t, (devices.host,)) for t in ts] for ts in (graph.inputs, graph.outputs)
    ]
    return router.route(graph, *ports)


def readers(operator: Operator, devices: BoardDevices) -> list[Users]:
    """For each input. Nobody touches what is only passed on to a subgraph."""
    device, count = operator.device or devices.host, len(operator.inputs)
    match operator.operation:
        case DeviceCopy(sides=(source, _)):
            return [(source,)]
        case DeviceCopy(source) if not operator.device:
            return [(devices.name(source),)]
        case If():
            return [(devices.host,), *[()] * (count - 1)]
        case While():
            carried = len(operator.outputs)
            return [(device,) if position < carried else () for position in range(count)]
    return [(*devices.named(annotation), device) for annotation in operator.annotations.inputs]


def writers(operator: Operator, devices: BoardDevices) -> list[Users]:
    """For each output."""
    device = operator.device or devices.host
    match operator.operation:
        case DeviceCopy(sides=(_, destination)):
            return [(destination,)]
        case DeviceCopy(_, destination) if not operator.device:
            return [(devices.name(destination),)]
    return [(*devices.named(annotation), device) for annotation in operator.annotations.outputs]


class _Router:
    """Walks one graph in order. A subgraph shares the stores of its inputs and outputs."""

    def __init__(self, devices: BoardDevices, pins: Mapping[str, str], io: Set[Tensor]) -> None:
        self._devices = devices
        self._pins = pins
        self._io = io
        self._stores: dict[Tensor, Store] = {}
        self._versions: dict[Tensor, list[Tensor]] = {}  # of each value: all tensors that hold it
        self._operators: list[Operator] = []

    def route(self, graph: Graph, arguments: Sequence[Store], results: Sequence[Store]) -> Graph:
        self._stores |= zip(graph.inputs + graph.outputs, (*arguments, *results), strict=True)
        for operator in graph.operators:
            self._route(operator)
        return replace(graph, operators=tuple(self._operators))

    def new_store(self, tensor: Tensor, users: Users) -> Store:
        usable = usable_pools(tensor, self._devices, self._pins, self._io)
        store = Store(usable, users[0])
        if not store.admit(common_reach(users, self._devices)):
            raise InputError(
                f"no pool can hold {tensor.name!r}: none of {', '.join(sorted(usable))} is within "
                f"reach of {' and '.join(dict.fromkeys(users))}; "
                + ("pin it to another" if tensor.name in self._pins else "add one to the board")
            )
        return store

    def _route(self, operator: Operator) -> None:
        devices = self._devices
        inputs = tuple(map(self._readable, operator.inputs, readers(operator, devices)))
        outputs = tuple(map(self._writable, operator.outputs, writers(operator, devices)))
        if isinstance(operator.operation, DeviceCopy) and not operator.device:
            self._copy(inputs[0], outputs[0], operator.source)
        else:
            self._operators.append(self._nested(replace(operator, inputs=inputs, outputs=outputs)))
        for written, wanted in zip(outputs, operator.outputs, strict=True):
            if written is not wanted:
                self._copy(written, wanted)
                self._versions[wanted] = [written, wanted]

    def _readable(self, tensor: Tensor, users: Users) -> Tensor:
        """The tensor, or one with its value, that all of `users` reach."""
        if tensor not in self._stores:  # a constant, or state, which the host resets
            first = (self._devices.host,) if tensor.variable or not users else users
            pools = usable_pools(tensor, self._devices, self._pins, self._io)
            self._stores[tensor] = Store(pools, first[0])
            self._stores[tensor].admit(common_reach(first, self._devices))
        if not users:
            return tensor
        reach = common_reach(users, self._devices)
        versions = self._versions.setdefault(tensor, [tensor])
        for version in versions:
            if self._stores[version].admit(reach) or tensor.variable:
                return version
        if tensor.data is None:
            versions.append(self._new_version(tensor, users))
            self._copy(versions[0], versions[-1])
        else:
            versions.append(replace(tensor))
            self._stores[versions[-1]] = self.new_store(tensor, users)
        return versions[-1]

    def _writable(self, tensor: Tensor, users: Users) -> Tensor:
        """The tensor or, for a graph's output that is out of reach, one to copy to it."""
        if tensor not in self._stores:
            self._stores[tensor] = self.new_store(tensor, users)
        if self._stores[tensor].admit(common_reach(users, self._devices)):
            return tensor
        return self._new_version(tensor, users)

    def _new_version(self, tensor: Tensor, users: Users) -> Tensor:
        version = replace(tensor, name=f"{tensor.name}@{users[0]}", index=None)
        self._stores[version] = self.new_store(version, users)
        return version

    def _copy(self, source: Tensor, result: Tensor, origin: Source | None = None) -> None:
        devices, stores = self._devices, (self._stores[source], self._stores[result])
        sides = (stores[0].holder, stores[1].holder)
        copy = DeviceCopy(
            replace(devices.virtual[sides[0]], scope=source.scope),
            replace(devices.virtual[sides[1]], scope=result.scope),
        )
        transferring = [name for name in sides if devices.backends[name].transfers]
        bridges = [
            name
            for name in (*devices.of_type("cpu"), *devices.of_type("dma"))
            if all(store.pools & devices.reach(name) for store in stores)
        ]
        if bridges and not transferring:
            device = bridges[0]
            for store in stores:
                store.admit(devices.reach(device))
        else:
            device, copy = (*transferring, devices.host)[0], replace(copy, sides=sides)
        origin = origin or Source("DEVICE_COPY", result.name, None)
        self._operators.append(Operator(copy, (source,), (result,), origin, device))

    def _nested(self, operator: Operator) -> Operator:
        devices = self._devices
        inputs, outputs = (
            [self._stores[t] for t in ts] for ts in (operator.inputs, operator.outputs)
        )

        def routed(graph: Graph, arguments: Sequence[Store], results: Sequence[Store]) -> Graph:
            return _Router(devices, {}, frozenset()).route(graph, arguments, results)

        def temporary(device: str) -> Store:
            return Store(unreserved_pools(devices) & devices.reach(device), device)

        match operator.operation:
            case If(then, otherwise):
                sides = (routed(side, inputs[1:], outputs) for side in (then, otherwise))
                return replace(operator, operation=If(*sides))
            case While(condition, body):
                arguments = outputs + inputs[len(outputs) :]
                following = [temporary(operator.device or devices.host) for _ in outputs]
                condition = routed(condition, arguments, [temporary(devices.host)])
                return replace(
                    operator, operation=While(condition, routed(body, arguments, following))
                )
        return operator
