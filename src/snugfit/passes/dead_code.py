"""Drops operators whose results nothing needs."""

from dataclasses import replace

from snugfit.ir.graph import Graph
from snugfit.ir.operations import ReadRows


def remove_dead_code(graph: Graph) -> Graph:
    needed = set(graph.outputs)
    kept = []
    for operator in reversed(graph.operators):
        # The firmware is promised a call for each row, whether or not the frame is used.
        observed = operator.has_effects or isinstance(operator.operation, ReadRows)
        if observed or not needed.isdisjoint(operator.outputs):
            needed.update(operator.inputs)
            kept.append(operator)
    return replace(graph, operators=tuple(reversed(kept)))
