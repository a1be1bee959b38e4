"""Gives each operator its device."""

from dataclasses import dataclass, replace

from snugfit.devices.board_devices import BoardDevices
from snugfit.devices.constraints import SolvedConstraints
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import DeviceCopy, OnDevice
from snugfit.ir.tensor import GLOBAL_SCOPE, Tensor
from snugfit.ir.virtual_device import VirtualDevice
from snugfit.passes.boundary import separate_outputs


def assign_devices(graph: Graph, solution: SolvedConstraints) -> Graph:
    """Removes the hints. Only copies between devices are left without a device.

    An operator that has a device keeps it, so assigning twice changes nothing.
    """
    return _Assigner(solution, solution.devices).graph(graph)


@dataclass(frozen=True)
class _Assigner:
    solution: SolvedConstraints
    devices: BoardDevices

    def graph(self, graph: Graph) -> Graph:
        same: dict[Tensor, Tensor] = {}  # the results of hints and of needless copies
        operators = []
        for original in graph.operators:
            operator = self._operator(original)
            inputs = tuple(same.get(tensor, tensor) for tensor in operator.inputs)
            if operator is not original and _changes_nothing(operator):
                same[operator.output] = inputs[0]
            else:
                operators.append(replace(operator, inputs=inputs).with_subgraphs(self.graph))
        outputs = tuple(same.get(tensor, tensor) for tensor in graph.outputs)
        placed = Graph(graph.inputs, outputs, tuple(operators))
        if outputs == graph.outputs:
            return placed
        separate = separate_outputs(placed)
        added = (
            replace(op, device=self.devices.host) for op in separate.operators[len(operators) :]
        )
        return replace(separate, operators=(*operators, *added))

    def _operator(self, operator: Operator) -> Operator:
        if isinstance(operator.operation, DeviceCopy):
            if operator.device:  # one that planning made
                return operator
            source, destination = self._home(operator.inputs[0]), self._home(operator.output)
            if source.id != destination.id:  # devices exchange values in the global scope
                ends = (replace(end, scope=GLOBAL_SCOPE) for end in (source, destination))
                return replace(operator, operation=DeviceCopy(next(ends), next(ends)))
            device = self.devices.name(source)
            return replace(operator, operation=DeviceCopy(source, destination), device=device)
        operator = replace(operator, device=self.solution.device(operator))
        scopes = [VirtualDevice(scope=self.solution.scope(tensor)) for tensor in operator.outputs]
        if any(scope.scope for scope in scopes):
            outputs = map(VirtualDevice.with_defaults, operator.annotations.outputs, scopes)
            signature = replace(operator.annotations, outputs=tuple(outputs))
            return replace(operator, signature=signature)
        return operator

    def _home(self, tensor: Tensor) -> VirtualDevice:
        device = self.devices.virtual[self.solution.device(tensor)]
        return replace(device, scope=self.solution.scope(tensor) or GLOBAL_SCOPE)


def _changes_nothing(operator: Operator) -> bool:
    match operator.operation:
        case DeviceCopy(source, destination):
            return source == destination
    return isinstance(operator.operation, OnDevice)
