"""Gives tensors their memory scopes, and copies between scopes where it must.

A scope is a way of storing a tensor on one device, such as a texture. Only `GLOBAL_SCOPE` means
anything to other devices, to the firmware and to subgraphs. A backend takes part through:

- `Backend.requested_scopes(operator)`: the scope in which an operator reads each input.
- `Backend.can_write(operator, scope)`: whether it can leave its outputs in a scope.
- `Backend.lower`, which finds the outcome in `Tensor.scope` and `Buffer.scope`. It also gets each
  change of scope: a `DeviceCopy` whose input and output differ in scope, and in nothing else.
- `Backend.transfers`, if the device itself copies to and from pools that it does not reach. Then
  `lower` gets those `DeviceCopy`s too, and gives their operands the `device`s in `sides`.

After `Backend.prepare`, the pipeline runs:

1. `choose_scopes`: a producer takes the scope that most of its consumers ask for, among those that
   it can write. It keeps one that `prepare` gave its output, or that its `Signature` names.
2. `insert_scope_copies`: each unmet request gets a copy, which all who ask for that scope share.
   Constants are restated in the scope instead.
3. `devices.copies.insert_device_copies`, between devices that share no pool.
4. `fold_scope_copies`: a producer, even a copy from another device, writes the copied scope itself.

Every operator is then lowered by itself, so one kernel with two sets of scopes is two launches.
`Model.scope_copies` has the counts before and after folding.
"""

from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from snugfit.devices.board_devices import BoardDevices
from snugfit.errors import InputError
from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.operations import DeviceCopy
from snugfit.ir.tensor import GLOBAL_SCOPE, Tensor


@dataclass(frozen=True)
class ScopeCopies:
    """How many copies between memory scopes a model has."""

    before_folding: int
    after_folding: int


class _Form(NamedTuple):
    """A scope, and the device to which it belongs."""

    scope: str = GLOBAL_SCOPE
    owner: str | None = None  # None for the global scope


def choose_scopes(graph: Graph, devices: BoardDevices) -> Graph:
    """Graph outputs, which must end up global, count as one more consumer."""
    votes: dict[Tensor, Counter[_Form]] = {tensor: Counter() for tensor in graph.tensors}
    for operator in graph.operators:
        for tensor, form in dict.fromkeys(_requests(operator, devices)):
            votes[tensor][form] += 1
    for tensor in graph.outputs:
        votes[tensor][_Form()] += 1

    scoped: dict[Tensor, Tensor] = {}
    for operator in graph.operators:
        ballot = sum((votes[tensor] for tensor in operator.outputs), Counter[_Form]())
        majority = _majority(operator, ballot, devices)
        for tensor, annotation in zip(operator.outputs, operator.annotations.outputs, strict=True):
            scope = annotation.scope or (majority if tensor.scope == GLOBAL_SCOPE else tensor.scope)
            if annotation.scope and not _can_write(operator, scope, devices):
                raise InputError(
                    f"{operator.source} runs on {operator.device!r}, which cannot write "
                    f"{tensor.name!r} in scope {scope!r}; leave its scope open"
                )
            if scope != tensor.scope:
                scoped[tensor] = replace(tensor, scope=scope)
    return graph.substituted(scoped)


def insert_scope_copies(graph: Graph, devices: BoardDevices) -> Graph:
    operators: list[Operator] = []
    restated: dict[tuple[Tensor, _Form], Tensor] = {}

    def stored_as(tensor: Tensor, wanted: _Form) -> Tensor:
        producer = graph.producers.get(tensor)
        held = _form(tensor.scope, producer.device if producer else wanted.owner)
        if held == wanted:
            return tensor
        if (tensor, wanted) not in restated:
            result = replace(tensor, scope=wanted.scope)
            if tensor.data is None:
                name = f"{tensor.name}@{wanted.scope}"
                result = replace(result, name=name, index=None, variable=False, initial=None)
                # One device's own scope reaches another's by way of the global one.
                abroad = held.owner and wanted.owner not in (None, held.owner)
                source = stored_as(tensor, _Form()) if abroad else tensor
                operators.append(_copy(source, result, wanted.owner or held.owner, devices))
            if tensor.variable:  # it may have changed by the next time
                return result
            restated[tensor, wanted] = result
        return restated[tensor, wanted]

    for operator in graph.operators:
        inputs = tuple(stored_as(tensor, form) for tensor, form in _requests(operator, devices))
        operators.append(replace(operator, inputs=inputs))
    outputs = tuple(stored_as(tensor, _Form()) for tensor in graph.outputs)
    # An output keeps its name and index, by which the firmware and `verify` know it.
    renamed = {}
    for old, new in zip(graph.outputs, outputs, strict=True):
        if new is not old:
            renamed[new] = replace(old, scope=GLOBAL_SCOPE)
            renamed[old] = replace(old, name=f"{old.name}@{old.scope}", index=None)
    return Graph(graph.inputs, outputs, tuple(operators)).substituted(renamed)


def fold_scope_copies(graph: Graph, devices: BoardDevices, keep: Set[str] = frozenset()) -> Graph:
    """The tensors named in `keep` are needed as they are."""
    operators: dict[Operator, Operator] = {}  # as they stand, by what they were
    writers: dict[Tensor, Operator] = {}  # keys of `operators`
    for operator in graph.operators:
        source = operator.inputs[0] if _changes_scope(operator) else None
        if (
            source in writers
            and source.name not in keep
            and source not in graph.outputs
            and graph.consumers[source] == [operator]
            and (folded := _folded(operators[writers[source]], operator, devices))
        ):
            operators[writers[source]] = folded
            writers[operator.output] = writers[source]
        else:
            operators[operator] = operator
            writers |= dict.fromkeys(operator.outputs, operator)
    return replace(graph, operators=tuple(operators.values()))


def count_scope_copies(graph: Graph) -> int:
    return sum(map(_changes_scope, graph.walk()))


def _changes_scope(operator: Operator) -> bool:
    """Whether it is a copy within one device."""
    copy = operator.operation
    return (
        isinstance(copy, DeviceCopy)
        and copy.source.id == copy.destination.id
        and copy.source.scope != copy.destination.scope
    )


def _form(scope: str, device: str | None) -> _Form:
    return _Form() if scope == GLOBAL_SCOPE else _Form(scope, device)


def _can_write(operator: Operator, scope: str, devices: BoardDevices) -> bool:
    backend = devices.backends[operator.device or devices.host]
    return backend.can_write(operator, scope)


def _requests(operator: Operator, devices: BoardDevices) -> Iterator[tuple[Tensor, _Form]]:
    if isinstance(operator.operation, DeviceCopy):
        scopes = [operator.operation.source.scope or GLOBAL_SCOPE]
    else:
        asked = devices.backends[operator.device or devices.host].requested_scopes(operator)
        annotations = operator.annotations.inputs
        scopes = [given.scope or scope for given, scope in zip(annotations, asked, strict=True)]
    for tensor, scope in zip(operator.inputs, scopes, strict=True):
        yield tensor, _form(scope, operator.device)


def _majority(operator: Operator, ballot: Counter[_Form], devices: BoardDevices) -> str:
    """One scope for all of its outputs. Of equals, the one that is asked for first wins."""
    if isinstance(operator.operation, DeviceCopy):
        return operator.operation.destination.scope or GLOBAL_SCOPE
    writable = (
        form.scope
        for form, _ in ballot.most_common()
        if form.owner in (None, operator.device) and _can_write(operator, form.scope, devices)
    )
    return next(writable, GLOBAL_SCOPE)


def _copy(source: Tensor, result: Tensor, device: str | None, devices: BoardDevices) -> Operator:
    ends = (
        replace(devices.virtual[device or devices.host], scope=t.scope) for t in (source, result)
    )
    origin = Source("SCOPE_COPY", result.name, None)
    return Operator(DeviceCopy(next(ends), next(ends)), (source,), (result,), origin, device)


def _folded(producer: Operator, copy: Operator, devices: BoardDevices) -> Operator | None:
    scope = copy.output.scope
    if (
        producer.device != copy.device
        or len(producer.outputs) > 1
        or producer.annotations.outputs[0].scope
        or not _can_write(producer, scope, devices)
    ):
        return None
    operation = producer.operation
    if isinstance(operation, DeviceCopy):
        operation = replace(operation, destination=replace(operation.destination, scope=scope))
    return replace(producer, operation=operation, outputs=copy.outputs)
