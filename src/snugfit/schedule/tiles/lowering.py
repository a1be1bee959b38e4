"""What slices and strips share: which operators they may cut, and how a tile is lowered."""

from dataclasses import replace
from functools import cached_property

from snugfit.ir.graph import Graph, Operator
from snugfit.passes.pruning.scope import combines_floats, prunable_operators
from snugfit.passes.rows import is_movable
from snugfit.schedule.boundary import Boundary
from snugfit.schedule.lowered import LoweredGraph
from snugfit.schedule.lowerer import Lowerer
from snugfit.schedule.techniques import Technique

# A tile shares no bytes with the tensors around it, since the next tile needs those too.
_WITHIN_TILES = frozenset({Technique.STREAMING, Technique.SCRATCH})


class TileLowerer:
    def __init__(self, graph: LoweredGraph, lowerer: Lowerer, boundary: Boundary) -> None:
        self._graph, self._lowerer, self._boundary = graph, lowerer, boundary

    @cached_property
    def cuttable(self) -> set[Operator]:
        """Those that may be cut, and run more than once."""
        costs, keep = self._lowerer.costs, {*self._boundary.pins, *self._boundary.apart}
        return {
            operator
            for operator in prunable_operators(self._graph.form, costs.host.name, keep)
            if is_movable(operator, costs.host.name, keep=set())
            if keep.isdisjoint(operator.outputs)  # a tile may read what is kept, but not make it
            # A kernel may split a sum among the lanes of vectors by its tensors' shapes.
            if not (costs.core.vector_bytes and combines_floats(operator))
        }

    def lower(self, tile: Graph) -> LoweredGraph:
        """Its inputs and its output take no room, as the graph around it holds them."""
        ports = {*tile.inputs, *tile.outputs}
        boundary = replace(self._boundary, borrowed=ports, preserved=set(), pins={}, nested=True)
        return LoweredGraph(
            tile, self._lowerer, boundary, self._graph.techniques & _WITHIN_TILES, {}
        )
