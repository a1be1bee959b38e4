"""Channel slices: a layer that widens, and the window after it, a few channels at a time.

The wide tensor between them then needs no ring. For each band, each slice computes all the rows
that the window reaches, from a taller ring of the narrow input.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from operator import mul
from typing import NamedTuple

from snugfit.costs import Price
from snugfit.ir.buffer import Buffer, Reach, Rows
from snugfit.ir.graph import Operator
from snugfit.ir.launch import Candidate, Demand, Stage, Tile
from snugfit.passes.pruning.channelwise import channels
from snugfit.schedule.footprint import Read
from snugfit.schedule.liveness import Order
from snugfit.schedule.lowered import LoweredGraph, LoweredOperator, PricedCandidate
from snugfit.schedule.pipeline import Ring
from snugfit.schedule.tiles.cutting import channel_slice, continues_slices, starts_slices
from snugfit.schedule.tiles.lowering import TileLowerer
from snugfit.sizes import align_up

_COUNTS = (16, 8, 4, 2)  # of slices; each takes flash for its tables and calls
_COPYING = 0.05  # the least share of their time that layers lose to being cut and put together
_MOST_RUNS = 1 << 18  # of channels that a chain puts in place, each of which the checker follows


class Slices(NamedTuple):
    stages: list[tuple[Candidate, Demand]]  # each operator of each slice, in order
    rings: dict[Buffer, Ring]  # between them


@dataclass(frozen=True, eq=False, kw_only=True)
class SlicedCandidate(PricedCandidate):
    """A whole chain as one member of a stream, for one band. Its `candidate` is one slice."""

    chain: "SliceChain"
    channels: int  # in each slice but the last
    band: int

    def realize(self) -> Slices:
        return self.chain.realize(self)


class SliceChain:
    """Operators from `start` on: a dense convolution, and channelwise ones up to a window."""

    def __init__(self, start: int, members: Sequence[LoweredOperator], tiles: TileLowerer) -> None:
        self.start, self.stop = start, start + len(members)
        self._operators = [member.operator for member in members]
        self._least_cycles = [member.cycles - member.most_saved for member in members]
        self._tiles = tiles
        self._footprints = [f for member in members if (f := member.candidates[0].footprint)]
        self._height, self._channels = self._footprints[-1].height, channels(self._head.output)
        self._reaches = [*(each.reads[0].rows.reach for each in self._footprints), Reach()]
        # From the rows of the result to those that each operator makes, and that the first reads.
        outward = accumulate(reversed(self._reaches), Reach.through, initial=Reach())
        reach, *made = reversed(list(outward))
        self._demands = [Demand(self._height, each) for each in made]
        source, rows = self._footprints[0].reads[0]
        read = Read(source, replace(rows, reach=reach))
        self.footprint = replace(self._footprints[-1], reads=(read,))
        self._lowered: dict[range, LoweredGraph] = {}
        self._candidates: dict[int, SlicedCandidate | None] = {}

    @property
    def inner(self) -> list[Buffer]:
        return [footprint.output for footprint in self._footprints[:-1]]

    @property
    def more_input(self) -> int:
        """The bytes by which a ring for its input grows."""
        before, after = (each.reads[0].rows for each in (self._footprints[0], self.footprint))
        return (min(after.reach.extent, after.height) - before.reach.extent) * after.size

    def least_overhead(self, band: int) -> float:
        """The cycles that slices add, without lowering any: mostly for rows computed again."""
        reaches = (demand.reach for demand in self._demands)
        repeats = (max(each.extent - each.stride, 0) / (band * each.stride) for each in reaches)
        return sum(map(mul, repeats, self._least_cycles)) + _COPYING * sum(self._least_cycles)

    def candidate(self, band: int) -> SlicedCandidate | None:
        """The one with the least scratch. Wider slices and faster kernels are its upgrades."""
        if band not in self._candidates:
            offered = (each for width in self._widths for each in self._offers(width, band))
            ladder: list[SlicedCandidate] = []
            for each in sorted(offered, key=lambda each: (each.scratch, each.cycles)):
                if not ladder or each.cycles < ladder[-1].cycles:
                    ladder.append(each)
            lean = replace(ladder[0], upgrades=tuple(ladder[1:])) if ladder else None
            self._candidates[band] = lean
        return self._candidates[band]

    def realize(self, chosen: SlicedCandidate) -> Slices:
        slices = Slices([], {})
        for first in range(0, self._channels, chosen.channels):
            kept = range(first, min(first + chosen.channels, self._channels))
            tile, graph = Tile("channels", kept, self._channels), self._slice(kept)
            slices.rings.update(self._rings(graph, chosen.band))
            for options, demand in zip(
                self._stages(graph, chosen.band), self._demands, strict=True
            ):
                candidate = _fastest_within(options, chosen.scratch).candidate
                launches = tuple(replace(launch, tile=tile) for launch in candidate.launches)
                slices.stages.append((replace(candidate, launches=launches), demand))
        return slices

    @property
    def _head(self) -> Operator:
        return self._operators[0]

    @cached_property
    def _widths(self) -> list[int]:
        """Kernels take four channels at a time, and most are faster with eight."""
        result = self._operators[-1].output
        pixels = result.count // channels(result)
        even = (-(-self._channels // n) for n in _COUNTS if n * pixels <= _MOST_RUNS)
        widths = {align_up(each, 4 if each <= 4 else 8) for each in even}
        return sorted(each for each in widths if each < self._channels)

    def _slice(self, kept: range) -> LoweredGraph:
        if kept not in self._lowered:
            self._lowered[kept] = self._tiles.lower(channel_slice(self._operators, kept))
        return self._lowered[kept]

    def _offers(self, width: int, band: int) -> Iterator[SlicedCandidate]:
        stages = self._stages(self._slice(range(width)), band)
        if not all(stages):
            return
        # A last, narrower slice starts as many calls and pixels as the others.
        count = (self._channels / width + 2 * math.ceil(self._channels / width)) / 3
        least = max(min(option.scratch for option in options) for options in stages)
        for scratch in {max(option.scratch, least) for options in stages for option in options}:
            chosen = [_fastest_within(options, scratch) for options in stages]
            cycles = count * sum(option.cycles for option in chosen)
            yield SlicedCandidate(
                candidate=Candidate(tuple(x for each in chosen for x in each.candidate.launches)),
                price=Price(self._height, once=cycles),
                cycles=cycles,
                scratch=scratch,
                overwritable=(),
                footprint=self.footprint,
                chain=self,
                channels=width,
                band=band,
            )

    def _rings(self, graph: LoweredGraph, band: int) -> dict[Buffer, Ring]:
        rings = {}
        for operator, demand in zip(graph.operators[:-1], self._demands, strict=False):
            result = operator.operator.output
            slots = min(demand.reach.rows_for(band), result.height)
            size = slots * (result.size // result.height)
            rings[operator.outputs[0]] = Ring(slots, size, transient=True)
        return rings

    def _stages(self, graph: LoweredGraph, band: int) -> list[list[PricedCandidate]]:
        """Each operator's options, priced for their rows, and with the rings around as scratch."""
        sizes = [0, *(graph.padded(ring.size) for ring in self._rings(graph, band).values()), 0]
        stages = []
        for index, operator in enumerate(graph.operators):
            demand, rings = self._demands[index], sizes[index : index + 2]
            options = [
                option
                for lean in operator.candidates
                if _reach_of(lean) == self._reaches[index]
                for option in (lean, *lean.upgrades, *lean.downgrades)
            ]
            stages.append([_on_demand(each, demand, band, sum(rings)) for each in options])
        return stages


def find_chains(order: Order, tiles: TileLowerer) -> Iterator[SliceChain]:
    operators = order.operators
    for start, head in enumerate(operators):
        if not (_can_join(head, tiles) and starts_slices(head.operator)):
            continue
        for stop in range(start + 1, len(operators)):
            (result,), member = operators[stop - 1].outputs, operators[stop]
            alone = member.inputs == (result,) and order.is_inner(result, stop + 1)
            if not (alone and _can_join(member, tiles) and continues_slices(member.operator)):
                break
            if _reach_of(member.candidates[0]) != Reach():
                yield SliceChain(start, operators[start : stop + 1], tiles)
                break


def _can_join(operator: LoweredOperator, tiles: TileLowerer) -> bool:
    footprint = operator.candidates[0].footprint
    if not (footprint and _reach_of(operator.candidates[0]) and footprint.output_rows):
        return False
    rows, result = footprint.reads[0].rows, operator.operator.output
    ends = range(1), range(footprint.height - 1, footprint.height)
    return (
        operator.operator in tiles.cuttable
        and (rows.height, footprint.height) == (operator.operator.inputs[0].height, result.height)
        and all(map(rows.touched, ends))  # no kernel is called for no rows
    )


def _reach_of(option: PricedCandidate) -> Reach | None:
    """Of one that computes any band of rows afresh from its one input."""
    candidate, footprint = option.candidate, option.footprint
    if not footprint or candidate.setup or candidate.finish or footprint.whole_reads:
        return None
    match footprint.reads:
        case [Read(_, Rows(reach=Reach(divisor=1) as reach))]:
            return reach
    return None


def _on_demand(option: PricedCandidate, demand: Demand, band: int, rings: int) -> PricedCandidate:
    rows = Stage(option.candidate.launches[0], demand=demand).rows(band)
    return replace(option, cycles=option.price.of_calls(rows), scratch=option.scratch + rings)


def _fastest_within(options: Sequence[PricedCandidate], scratch: int) -> PricedCandidate:
    """Or else the smallest."""
    return min(options, key=lambda option: (max(option.scratch, scratch), option.cycles))
