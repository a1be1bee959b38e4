"""Applies a pass to subgraphs too."""

from collections.abc import Callable
from dataclasses import replace

from snugfit.ir.graph import Graph


def everywhere(rewrite: Callable[[Graph], Graph], graph: Graph) -> Graph:
    """Innermost graphs first. The rewrite must keep each graph's number of inputs and outputs."""
    operators = (
        operator.with_subgraphs(lambda inner: everywhere(rewrite, inner))
        for operator in graph.operators
    )
    return rewrite(replace(graph, operators=tuple(operators)))
