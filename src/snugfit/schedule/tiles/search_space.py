"""The groups of one order of operators, with tiles where a stream would pass the limit."""

import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import accumulate

from snugfit.ir.buffer import Buffer
from snugfit.passes.tiling import width
from snugfit.schedule.groups import BANDS, Group, Schedule, stream_group
from snugfit.schedule.liveness import Order
from snugfit.schedule.partition import fastest_partition
from snugfit.schedule.search_space import Bound, SearchSpace
from snugfit.schedule.tiles import strips
from snugfit.schedule.tiles.lowering import TileLowerer
from snugfit.schedule.tiles.slices import SliceChain, SlicedCandidate, find_chains

_MARGIN = 1.01  # so that estimates are raised only a few times


class _Cuts:
    """The places at which a growing group might be cut in two.

    That needs no more RAM if what is live there is no more than either half holds, in its rings
    and at its far end. Nor does it take longer.
    """

    def __init__(self, live: int) -> None:
        self._live = live
        self._least = math.inf

    def add(self, rings: int, live: int) -> None:
        """A cut after so many bytes of rings."""
        if live <= self._live + rings:
            self._least = min(self._least, live + rings)

    def beat(self, rings: int, live: int) -> bool:
        """Whether one is as good as no cut in a group that ends so."""
        return self._least <= live + rings


class TiledSpace(SearchSpace):
    def __init__(self, order: Order, tiles: TileLowerer) -> None:
        super().__init__(order)
        self._tiles = tiles
        self._chains = list(find_chains(order, tiles))
        self._chain_of = {buffer: chain for chain in self._chains for buffer in chain.inner}
        self._earliest_strip = cache(lambda stop: strips.earliest_start(order, tiles, stop))
        self._strips = cache(lambda stop, count: strips.Strips(order, tiles, stop, count))
        self._sliced = cache(self._slice)
        self._striped = cache(self._stripe)
        self._optimism = 1.0  # of the estimates for strips

    def fastest(self, limit: float, most_cycles: float) -> Schedule | None:
        """Strips take longer than estimated where their widths suit the kernels less. Where the
        cycles are limited, the estimates are raised until they hold for the strips chosen."""
        while found := fastest_partition(self, limit, spend=True, most_cycles=most_cycles):
            striped = [each for each in found.groups if isinstance(each, strips.StripedGroup)]
            if not striped or most_cycles == math.inf:
                break
            estimated = sum(group.cycles for group in striped)
            real = sum(each.cycles for group in striped for each in group.groups())
            if found.cycles + real - estimated <= most_cycles:
                break
            self._optimism *= real / estimated * _MARGIN
        return found

    def bounds(self, start: int) -> Iterator[Bound]:
        """Strips narrow the rings. And no group is worth costing if two shorter ones beat it."""
        live = self.order.live
        may_stripe = self.order.operators[start].operator in self._tiles.cuttable
        in_stream, in_strips = _Cuts(live[start]), _Cuts(live[start])
        for bound in super().bounds(start):
            stop, rings = bound.stop, bound.peak - live[start]
            narrow = rings // strips.COUNTS[-1]
            peak = own = sys.maxsize
            if not in_stream.beat(rings, 0):
                peak = bound.peak
                own = own if in_stream.beat(rings, live[stop]) else bound.own_peak
            if may_stripe and stop - start <= strips.MAX_OPERATORS:
                peak = live[start] + narrow
                if start >= self._earliest_strip(stop) and not in_strips.beat(narrow, live[stop]):
                    own = min(own, peak + self._result_room(stop))
            if peak == sys.maxsize:
                return
            yield bound._replace(peak=peak, own_peak=own)
            in_stream.add(rings, live[stop])
            in_strips.add(narrow, live[stop])

    def groups(self, start: int, stop: int, limit: float) -> Iterator[Group]:
        for band in BANDS:
            if (stream := self.stream(start, stop, band)) is None:
                return
            ways = [stream]
            if _least_peak(stream) > limit:
                ways += self._in_slices(stream, band, limit)
                ways += self._in_strips(stream, band, limit)
            yield from ways
            if min(map(_least_peak, ways)) > limit:
                return

    def _least_ring(self, buffer: Buffer, start: int) -> int:
        whole = super()._least_ring(buffer, start)
        if (chain := self._chain_of.get(buffer)) is None:
            return whole
        source = chain.footprint.reads[0].buffer
        return min(whole, chain.more_input) if self.order.producer(source) >= start else 0

    def _note_rings(self, stream: Group) -> None:
        """A stream's rings say nothing of those that tiles need."""

    def _in_slices(self, stream: Group, band: int, limit: float) -> Iterator[Group]:
        """With ever more of its chains sliced until it fits, first those that cost least a byte."""
        assert stream.pipeline
        rings, offers = stream.pipeline.rings, []
        for chain in self._chains:
            if stream.start <= chain.start and chain.stop <= stream.stop:
                growth = chain.more_input if chain.footprint.reads[0].buffer in rings else 0
                saved = sum(rings[buffer].size for buffer in chain.inner) - growth
                if saved > 0 and (sliced := chain.candidate(stream.pipeline.band)):
                    offers.append(
                        (self._extra_cycles(chain, sliced) / saved, chain.start, saved, chain)
                    )
        offers.sort()
        savings = accumulate(saved for _, _, saved, _ in offers)
        for count, saved in enumerate(savings, 1):
            if _least_peak(stream) - saved <= limit or count == len(offers):
                chains = tuple(chain for *_, chain in offers[:count])
                if group := self._sliced(stream.start, stream.stop, band, chains):
                    yield group
                    if _least_peak(group) <= limit:
                        return

    def _extra_cycles(self, chain: SliceChain, sliced: SlicedCandidate) -> float:
        fastest = min(option.cycles for option in (sliced, *sliced.upgrades))
        return fastest - sum(each.cycles for each in self.order.operators[chain.start : chain.stop])

    def _slice(
        self, start: int, stop: int, band: int, chains: tuple[SliceChain, ...]
    ) -> Group | None:
        stream = self.stream(start, stop, band)
        if not (stream and stream.band and self._spend(stop - start)):
            return None
        members = list(stream.lean)
        for chain in sorted(chains, key=lambda chain: -chain.start):
            sliced = chain.candidate(stream.band)
            assert sliced
            members[chain.start - start : chain.stop - start] = [sliced]
        return stream_group(self.order, start, stop, members, stream.band)

    def _in_strips(self, stream: Group, band: int, limit: float) -> Iterator[Group]:
        """In the fewest strips that fit, and in one more, which has room for faster kernels."""
        start, stop, order = stream.start, stream.stop, self.order
        last = order.operators[stop - 1]
        around = order.live[start] + self._result_room(stop)
        if start < self._earliest_strip(stop) or around >= (limit or stream.peak):
            return
        fitting = 0
        for count in strips.COUNTS:
            if count > width(last.operator.output) or fitting == 2:
                return
            if (group := self._striped(start, stop, band, count)) is None:
                return
            fitting += _least_peak(group) <= limit
            yield replace(group, lean_cycles=self._optimism * group.lean_cycles)

    def _stripe(self, start: int, stop: int, band: int, count: int) -> Group | None:
        stream = self.stream(start, stop, band)
        assert stream
        return self._strips(stop, count).group(stream)

    def _result_room(self, stop: int) -> int:
        return self.order.graph.room(self.order.operators[stop - 1].outputs[0])


def _least_peak(group: Group) -> int:
    return group.downgraded(0).peak
