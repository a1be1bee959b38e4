"""Offers a graph's schedules: the fastest, the smallest, and those between."""

import math
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from functools import cached_property, partial
from operator import attrgetter

from snugfit.ir.graph import Graph
from snugfit.ir.program import Function
from snugfit.schedule.assembly import assemble
from snugfit.schedule.boundary import Boundary
from snugfit.schedule.control import Routine, control_flow
from snugfit.schedule.groups import Schedule
from snugfit.schedule.liveness import Order
from snugfit.schedule.lowered import LoweredGraph
from snugfit.schedule.lowerer import Lowerer
from snugfit.schedule.order import delay_views, lowest_peak_order
from snugfit.schedule.row_search import RowSearch
from snugfit.schedule.search_space import SearchSpace
from snugfit.schedule.techniques import SAVING_CYCLES, Technique
from snugfit.schedule.tiles.lowering import TileLowerer
from snugfit.schedule.tiles.search import TileSearch
from snugfit.schedule.tiles.search_space import TiledSpace

MAX_SLOWDOWN = 1.12  # in estimated cycles, that saving RAM may cost by default
# Each point of the trade-off has at most this share of the last one's RAM.
_ROW_STEP, _TILE_STEP = 0.98, 0.96


class Scheduler:
    def __init__(
        self,
        forms: Sequence[Graph],
        lowerer: Lowerer,
        boundary: Boundary,
        techniques: Set[Technique],
        *,
        saves_ram: bool,
    ) -> None:
        """`forms` are graphs with the same inputs, outputs and results. A schedule is of one.

        Each subgraph gets one schedule: the `economical` one if `saves_ram` or if it is rare, and
        else the fastest.
        """

        def routine(name: str, subgraph: Graph, is_rare: bool) -> Routine:
            ports = subgraph.inputs + subgraph.outputs
            if not subgraph.operators:
                return Routine(Function(name, tuple(lowerer[port] for port in ports), ()), 0, 0)
            inner = replace(boundary, borrowed=set(ports), preserved=set(), pins={}, nested=True)
            # The planner overlaps only at the top level, where a stream runs exactly once. And
            # only there is it known whether tiles would lower the model's peak.
            allowed = techniques - {Technique.OVERLAP, Technique.TILES}
            scheduler = Scheduler([subgraph], lowerer, inner, allowed, saves_ram=saves_ram)
            chosen = scheduler.economical() if saves_ram or is_rare else scheduler.fastest
            return Routine(assemble(name, chosen).function, chosen.peak, chosen.cycles)

        self.costs = lowerer.costs
        spaces: list[SearchSpace] = []
        for form in forms:
            control = {op: control_flow(op, routine) for op in form.operators if op.subgraphs}
            graph = LoweredGraph(form, lowerer, boundary, techniques, control)
            spaces += map(SearchSpace, _orders(graph))
        self.by_rows = RowSearch(spaces)
        self._lowerer, self._boundary, self._techniques = lowerer, boundary, techniques

    @property
    def fastest(self) -> Schedule:
        """Of those that spend no RAM on speed."""
        return self.by_rows.fastest

    @property
    def least_peak(self) -> int:
        tiled = self._in_tiles.least
        return min(self.by_rows.least_peak, tiled.peak) if tiled else self.by_rows.least_peak

    def economical(self) -> Schedule:
        """The least RAM that costs few more cycles than the fastest schedule."""
        found = self.economical_by_rows
        return self._in_tiles.smallest(found, self._most_cycles) if self._tiles_freely else found

    @cached_property
    def economical_by_rows(self) -> Schedule:
        return self.by_rows.smallest(self._most_cycles)

    def is_affordable(self, schedule: Schedule) -> bool:
        return schedule.cycles <= self._most_cycles

    def affords(self, limit: float) -> bool:
        """Whether the default may take a schedule that keeps within the limit."""
        if self.by_rows.least_peak <= limit and self.is_affordable(self.by_rows.within(limit)):
            return True
        return self._tiles_freely and bool(self._in_tiles.within(limit, self._most_cycles))

    def reaches(self, limit: float) -> bool:
        """Whether any schedule keeps within the limit."""
        return self.by_rows.least_peak <= limit or self.least_peak <= limit

    def within(self, limit: float, *, spend: bool = False) -> Schedule:
        """The fastest schedule whose estimated peak is at most `limit`, or else the smallest.

        With `spend`, it may take candidates that spend RAM on speed. Tiles are tried only where
        whole rows are too large or too slow.
        """
        found = self.by_rows.within(limit, spend=spend)
        fits = found.peak <= limit
        if fits and self.is_affordable(found):
            return found
        if tiled := self._in_tiles.within(limit, found.cycles if fits else math.inf):
            return tiled
        if fits or not (least := self._in_tiles.least) or found.peak <= least.peak:
            return found
        return self._in_tiles.within(least.peak, least.cycles) or least

    def frontier(self, limit: float, *, spend: bool = False) -> Iterator[Schedule]:
        """Ever smaller and slower schedules, from the fastest within `limit` to the smallest."""
        yield (found := self.within(limit, spend=spend))
        while found.peak > (least := self.by_rows.least_peak):
            yield (found := self.within(max(int(found.peak * _ROW_STEP), least), spend=spend))
        while found.peak > self.least_peak:
            yield (found := self.within(int(found.peak * _TILE_STEP), spend=spend))

    @property
    def _most_cycles(self) -> float:
        return MAX_SLOWDOWN * self.fastest.cycles

    @property
    def _tiles_freely(self) -> bool:
        """A model that has been left slower could afford more tiles, and so would seem to need
        less RAM for want of a technique. It takes them only to keep a limit."""
        return self._techniques >= SAVING_CYCLES

    @cached_property
    def _in_tiles(self) -> TileSearch:
        """Only for the orders that do best by rows, since this search is dear."""
        rows, ports = self.by_rows, self.fastest.order.graph.least_for_ports
        if (
            not self._techniques >= {Technique.STREAMING, Technique.TILES}
            or rows.least_peak <= ports
        ):
            return TileSearch(())
        best = self.economical_by_rows, min(rows.smallest_of_each, key=attrgetter("peak"))
        spaces = (x for x in rows.spaces if any(each.order is x.order for each in best))
        lowerer = partial(TileLowerer, lowerer=self._lowerer, boundary=self._boundary)
        return TileSearch([TiledSpace(x, lowerer(x.order.graph)) for x in spaces])


def _orders(graph: LoweredGraph) -> Iterable[Order]:
    if Technique.ORDER not in graph.techniques:
        return [Order(graph, graph.operators)]
    # The file's order stays in the running: it may be worse whole, but better streamed.
    distinct = dict.fromkeys(map(delay_views, (lowest_peak_order(graph), graph.operators)))
    return [Order(graph, operators) for operators in distinct]
