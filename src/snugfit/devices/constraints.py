"""States what a graph asks of its devices, and solves that.

Operators and tensors fall into classes that each share a device. Constraints come in three ranks:

1. Annotations must all hold. Two that disagree are an error.
2. A value flows to its reader, and into and out of a subgraph, on one device. Where that would
   contradict what is settled, or tie operators that different devices take, it crosses instead.
3. A class that is still open takes its default.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from snugfit.devices.board_devices import BoardDevices
from snugfit.devices.domains import DeviceDomain, DeviceDomains
from snugfit.devices.patterns import DevicePattern, last_match
from snugfit.devices.refusals import refusals
from snugfit.errors import InputError
from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.operations import DeviceCopy, If, OnDevice, UpdateSlice, While
from snugfit.ir.tensor import Tensor
from snugfit.ir.virtual_device import VirtualDevice


@dataclass(frozen=True)
class Assignment:
    """Where one of the file's operators runs."""

    source: Source
    device: str
    reason: str  # empty if that is simply the default


@dataclass(frozen=True)
class _ScopeOf:
    """Scopes have classes apart: a device spreads through an operator, and a scope does not."""

    tensor: Tensor


class SolvedConstraints:
    def __init__(
        self, graph: Graph, devices: BoardDevices, places: Sequence[DevicePattern] = ()
    ) -> None:
        self.devices = devices
        self._refusals = refusals(graph, devices)
        self._domains = DeviceDomains()
        operators = list(graph.walk())
        self._results = {t for op in operators for g in op.subgraphs.values() for t in g.outputs}
        self._computing = computing = [
            op for op in operators if not isinstance(op.operation, OnDevice | DeviceCopy)
        ]

        for operator in computing:
            self._declare(operator, last_match(places, operator.source))
        for operator in operators:
            self._annotate(operator)
        for operator in computing:
            self._require_taker(operator)
        for operator in computing:
            for tensor in _host_values(operator):
                self._keep_on_host(tensor)

        for one, other in _flows(graph):
            self._domains.unify(one, other)

        # A branch or loop goes where its results are, so it waits for the other defaults.
        for operator in sorted(computing, key=lambda operator: bool(operator.subgraphs)):
            for tensor in operator.outputs if operator.subgraphs else ():
                self._domains.offer(operator, replace(self._domains[tensor], takers=None))
            domain = self._domains[operator]
            assert domain.takers
            self._domains.offer(operator, DeviceDomain(domain.takers[0]))

    def device(self, member: Operator | Tensor) -> str:
        """Where an operator runs or a value is stored. What stays open is on the host."""
        return self.devices.name(self._domains[member].device)

    def scope(self, tensor: Tensor) -> str | None:
        """If an annotation settles it."""
        return self._domains[_ScopeOf(tensor)].device.scope

    def assignments(self) -> tuple[Assignment, ...]:
        """Of the file's own operators."""
        filed = (operator for operator in self._computing if operator.source.index is not None)
        found = (Assignment(op.source, self.device(op), self._reason(op)) for op in filed)
        return tuple(dict.fromkeys(found))

    def _reason(self, operator: Operator) -> str:
        """Why an operator runs where it does, unless it is simply on the default device."""
        if cause := self._domains[operator].cause:
            return cause
        if self.device(operator) in self.devices.accelerators:
            return ""
        refused = self._refusals[operator]
        names = (name for name in self.devices.accelerators if name in refused)
        return "; ".join(f"{name}: {refused[name]}" for name in names)

    def _declare(self, operator: Operator, place: DevicePattern | None) -> None:
        """A chosen device is its operator's only taker, which keeps the choice from spreading."""
        devices, refused = self.devices, self._refusals[operator]
        chosen, cause = operator.device, f"the device of {operator.source}"
        if place and not chosen:
            chosen, cause = devices.name(place.device), str(place)
            if chosen in refused and operator.source.index is None:
                chosen = None  # the user cannot have meant one that the compiler added
            elif chosen in refused:
                raise self._refused(operator, chosen, cause)
        if chosen:
            domain = DeviceDomain(devices.virtual[chosen], cause, (devices.virtual[chosen],))
        else:
            names = (*devices.accelerators, *devices.of_type("cpu"))
            domain = DeviceDomain(
                takers=tuple(devices.virtual[n] for n in names if n not in refused)
            )
        self._domains[operator] = domain
        if operator.subgraphs:
            return
        for tensor, annotation in zip(operator.outputs, operator.annotations.outputs, strict=True):
            if not devices.canonical(annotation).id:
                self._domains.unify(operator, tensor)
            if place and chosen and not operator.device:
                self._require(tensor, VirtualDevice(scope=place.device.scope), cause)

    def _annotate(self, operator: Operator) -> None:
        cause = str(operator.source)
        match operator.operation:
            case OnDevice(device, constrain_body, constrain_result):
                if constrain_body:
                    self._require(operator.inputs[0], device, cause)
                if constrain_result or (constrain_body and operator.output in self._results):
                    self._require(operator.output, device, cause)
            case DeviceCopy(source, destination):
                # Once planned, its source is only one of the devices that reach the argument.
                if not operator.device:
                    self._require(operator.inputs[0], source, cause)
                self._require(operator.output, destination, cause)
            case _ if signature := operator.signature:
                for tensor, device in zip(operator.outputs, signature.outputs, strict=True):
                    self._require(tensor, device, cause)
                # What an argument's own annotations deny the operator, a copy gives it.
                for position, device in enumerate(signature.inputs):
                    wanted = replace(self.devices.canonical(device), scope=None)
                    if wanted.id:
                        self._domains[operator, position] = DeviceDomain(wanted, cause)

    def _require(self, tensor: Tensor, device: VirtualDevice, cause: str) -> None:
        device, value = self.devices.canonical(device), repr(tensor.name)
        self._domains.require(tensor, replace(device, scope=None), cause, value)
        self._domains.require(_ScopeOf(tensor), VirtualDevice(scope=device.scope), cause, value)

    def _require_taker(self, operator: Operator) -> None:
        domain = self._domains[operator]
        if not any(map(domain.device.join, domain.takers or ())):
            raise self._refused(operator, self.device(operator), domain.cause)

    def _keep_on_host(self, tensor: Tensor) -> None:
        """Unless the user chose otherwise. What the value is computed from may be anywhere."""
        if not self._domains[tensor].device.id:
            host = self.devices.virtual[self.devices.host]
            self._domains[tensor] = DeviceDomain(host, "the host needs its result", (host,))

    def _refused(self, operator: Operator, device: str, cause: str) -> InputError:
        return InputError(
            f"{cause} puts {operator.source} on {device!r}, which does not take it: "
            f"{self._refusals[operator][device]}. Place it on {self.devices.host!r}."
        )


def _host_values(operator: Operator) -> tuple[Tensor, ...]:
    """Conditions, and offsets that are known only at run time."""
    match operator.operation:
        case If():
            return operator.inputs[:1]
        case While(condition):
            return condition.outputs
        case UpdateSlice():
            return operator.inputs[2:]
    return ()


def _flows(graph: Graph) -> Iterator[tuple[Hashable, Hashable]]:
    """Pairs that are best on one device. A subgraph's own come before those of its caller."""
    for operator in graph.operators:
        inputs, outputs = operator.inputs, operator.outputs
        for subgraph in operator.subgraphs.values():
            yield from _flows(subgraph)
        match operator.operation:
            case OnDevice() | DeviceCopy():
                pass
            case If(then, otherwise):
                for side in (then, otherwise):
                    yield from zip(outputs, side.outputs, strict=True)
                    yield from zip(side.inputs, inputs[1:], strict=True)
            case While(condition, body):
                yield from zip(outputs, body.outputs, strict=True)
                yield from zip(outputs, body.inputs, strict=False)
                yield from zip(body.inputs, condition.inputs, strict=True)
                yield from zip(body.inputs, inputs, strict=True)
            case _:
                for position, tensor in enumerate(inputs):
                    annotation = operator.annotations.inputs[position]
                    if annotation != VirtualDevice(scope=annotation.scope):
                        yield (operator, position), tensor
                    elif tensor.data is None:  # each device can have a constant of its own
                        yield operator, tensor
