"""Drops operators whose results nothing needs."""

from dataclasses import replace

from snugfit.ir.graph import Graph


def remove_dead_code(graph: Graph) -> Graph:
    return replace(graph, operators=graph.live_operators)
