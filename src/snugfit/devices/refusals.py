"""Which devices take which operators."""

from collections import defaultdict

from snugfit.devices.board_devices import BoardDevices
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import ReadRows, WriteRows

# For each operator, the reason of each device that does not take it.
Refusals = defaultdict[Operator, dict[str, str]]


def refusals(graph: Graph, devices: BoardDevices) -> Refusals:
    """Backends are not asked about a graph whose operators all have their devices."""
    found: Refusals = defaultdict(dict)
    subgraphs = (each for operator in graph.walk() for each in operator.subgraphs.values())
    for each in (graph, *subgraphs):
        if all(operator.device for operator in each.operators):
            continue
        for name, backend in devices.backends.items():
            own = backend.refusals(each)
            for operator in each.operators:
                reason = own[operator] if operator in own else _general(operator, name, devices)
                if reason is not None:
                    found[operator][name] = reason
    return found


def _general(operator: Operator, device: str, devices: BoardDevices) -> str | None:
    """What holds for devices of any kind."""
    if device == devices.host:
        return None
    board = devices.board
    pools = [p for p in board.workspace_pools if p.reached_by(device) and not p.reserved]
    if not pools:
        return "it reaches no workspace pool"
    if isinstance(operator.operation, ReadRows):
        return "the host reads a streamed input"
    if isinstance(operator.operation, WriteRows):
        return "the host hands over a streamed output"
    if operator.subgraphs and device not in devices.of_type("cpu"):
        return "branches and loops run on a CPU"
    shares_state = any(pool.reached_by(devices.host) and not pool.external for pool in pools)
    has_state = any(tensor.variable for tensor in operator.inputs)
    if has_state and board.can_hold_state(devices.host) and not shares_state:
        return "it shares no internal pool with the host, which resets the state"
    return None
