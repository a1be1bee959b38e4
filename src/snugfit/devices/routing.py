"""Brings each value to where its readers need it, once the backends have prepared the graph."""

from collections.abc import Mapping
from dataclasses import dataclass

from snugfit import passes
from snugfit.devices import scopes
from snugfit.devices.assignment import assign_devices
from snugfit.devices.board_devices import BoardDevices
from snugfit.devices.copies import insert_copies
from snugfit.devices.sharing import kept_apart
from snugfit.ir.graph import Graph
from snugfit.ir.plan import ScopeCopies
from snugfit.ir.tensor import Tensor


@dataclass(frozen=True)
class Routing:
    graph: Graph  # every operator has its device, and every tensor its scope
    apart: frozenset[Tensor]  # results that may share no bytes with their operator's inputs
    scope_copies: ScopeCopies


def route(graph: Graph, devices: BoardDevices, pins: Mapping[str, str]) -> Routing:
    """`pins` are pools by tensor name. Routing twice changes nothing."""
    graph = assign_devices(
        graph, devices
    ).graph  # for the operators and annotations that backends added
    graph = passes.everywhere(lambda g: scopes.realize(scopes.annotate(g, devices), devices), graph)
    realized = insert_copies(graph, devices, pins)
    folded = passes.everywhere(lambda g: scopes.fold(g, devices, pins.keys()), realized)
    before, after = (sum(map(scopes.changes_scope, g.walk())) for g in (realized, folded))
    return Routing(folded, kept_apart(folded, devices, pins), ScopeCopies(before, after))
