"""Drops operators whose results nothing needs."""

from dataclasses import replace

from snugfit.ir.graph import Graph


def remove_dead_code(graph: Graph) -> Graph:
    needed = set(graph.outputs)
    kept = []
    for operator in reversed(graph.operators):
        if operator.has_effects or not needed.isdisjoint(operator.outputs):
            needed.update(operator.inputs)
            kept.append(operator)
    return replace(graph, operators=tuple(reversed(kept)))
