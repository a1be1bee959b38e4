"""Times the operators of a stream, and sizes the rings between them.

Every operator computes one band of rows each `period` ticks. Strides fix the ratios of the periods,
so the pattern repeats, and what holds for the first few bands holds for all. That is why neither
this analysis nor the generated loop grows with the image's height.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from snugfit.ir.buffer import Buffer, Rows
from snugfit.schedule.footprint import Footprint

_MAX_TICKS_PER_ROW = 8  # odd resizing ratios make loops that mostly idle


@dataclass
class Clock:
    """Band k of a buffer is made on tick start + k * period."""

    period: int
    start: int = 0


class Ring(NamedTuple):
    slots: int
    size: int
    transient: bool  # each band is used up on the tick that makes it


class _Reader(NamedTuple):
    footprint: Footprint
    rows: Rows


def periods_of(footprints: Sequence[Footprint]) -> dict[Buffer, int] | None:
    """None if the operators are not connected, or their strides disagree."""
    ratios, unit = defaultdict(list), 1
    for footprint in footprints:
        for buffer, rows in footprint.reads:
            stride, divisor = rows.reach.stride, rows.reach.divisor
            ratios[buffer].append((footprint.output, stride, divisor))
            ratios[footprint.output].append((buffer, divisor, stride))
            unit *= stride * divisor  # so that every division below is exact
    periods = {footprints[0].output: unit}
    pending = [footprints[0].output]
    while pending:
        known = pending.pop()
        for buffer, times, over in ratios[known]:
            if buffer not in periods:
                periods[buffer] = periods[known] * times // over
                pending.append(buffer)
            elif periods[buffer] * over != periods[known] * times:
                return None
    if any(footprint.output not in periods for footprint in footprints):
        return None
    common = math.gcd(*periods.values())
    whole = {buffer: period // common for buffer, period in periods.items()}
    ticks = max(footprint.height * whole[footprint.output] for footprint in footprints)
    read = [rows for footprint in footprints for _, rows in footprint.reads]
    tallest = max([each.height for each in footprints] + [rows.height for rows in read])
    return whole if ticks <= _MAX_TICKS_PER_ROW * tallest else None


class Pipeline:
    """Outputs in `inner` are read by nothing outside the group, and are kept in rings."""

    def __init__(
        self,
        footprints: Sequence[Footprint],
        periods: dict[Buffer, int],
        inner: Set[Buffer],
        band: int,
    ) -> None:
        self.footprints = footprints
        self.band = band
        self.clocks = {buffer: Clock(period) for buffer, period in periods.items()}
        self._inner = inner
        self._readers: defaultdict[Buffer, list[_Reader]] = defaultdict(list)

        # Each operator starts as soon as it can. Whole inputs are timed as if they too came by
        # rows, which keeps their readers abreast, so that the rows die early.
        for footprint in footprints:
            for buffer, rows in footprint.reads:
                self._readers[buffer].append(_Reader(footprint, rows))
            starts = (
                self._earliest(buffer, _Reader(footprint, rows)) for buffer, rows in footprint.reads
            )
            self.clocks[footprint.output].start = max(starts, default=0)
        for footprint in reversed(footprints):
            if footprint.output in inner:
                self._delay_if_smaller(footprint)
        self.rings = {s.output: self._ring(s.output) for s in footprints if s.output in inner}

    @property
    def ticks(self) -> int:
        """From the first band to the last, roughly."""
        clocks = [(self.clocks[each.output], each.height // self.band) for each in self.footprints]
        end = max(clock.start + bands * clock.period + 1 for clock, bands in clocks)
        return end - min(clock.start for clock, _ in clocks)

    def last_reader(self, buffer: Buffer) -> Footprint:
        return self._readers[buffer][-1].footprint

    def lead(self, dying: Buffer, producer: Footprint) -> int | None:
        """How many bytes ahead of an input the producer's output must start, to overlap it."""
        rows = producer.output_rows
        if rows is None or any(dying in footprint.whole_reads for footprint in self.footprints):
            return None
        clock = self.clocks[producer.output]
        bands = np.arange(self._bands(producer))
        ticks = clock.start + bands * clock.period
        written = np.minimum((bands + 1) * self.band, rows.height) * rows.size
        lead = 0
        for footprint, read in self._readers[dying]:
            own, reach = self.clocks[footprint.output], read.reach
            already_ran = self.footprints.index(footprint) < self.footprints.index(producer)
            upcoming = np.maximum(-((own.start - ticks - already_ran) // own.period), 0)
            first = (upcoming * self.band * reach.stride + reach.offset) // reach.divisor
            ahead = written - np.maximum(first, 0) * read.size
            lead = int(np.max(ahead, where=upcoming < self._bands(footprint), initial=lead))
        return lead

    def _bands(self, footprint: Footprint) -> int:
        return -(-footprint.height // self.band)

    def _cycle(self, reader: _Reader) -> Iterator[tuple[int, int, int]]:
        """Ticks since its start, and first and last row read, until the pattern repeats."""
        reach, period = reader.rows.reach, self.clocks[reader.footprint.output].period
        for number in range(min(reach.divisor, self._bands(reader.footprint))):
            row = number * self.band
            last = reach.first(row + self.band - 1) + reach.extent - 1
            yield number * period, reach.first(row), min(last, reader.rows.height - 1)

    def _earliest(self, buffer: Buffer, reader: _Reader) -> int:
        clock = self.clocks[buffer]
        return clock.start + max(
            last // self.band * clock.period - tick for tick, _, last in self._cycle(reader)
        )

    def _ring(self, buffer: Buffer) -> Ring:
        clock, slots, transient = self.clocks[buffer], self.band, True
        for reader in self._readers[buffer]:
            lag = self.clocks[reader.footprint.output].start - clock.start
            for tick, first, _ in self._cycle(reader):
                newest, age = divmod(lag + tick, clock.period)
                slots = max(slots, (newest + 1) * self.band - first)
                transient &= age == 0 and first >= newest * self.band
        rows = self._readers[buffer][0].rows
        slots = min(slots, rows.height)
        return Ring(slots, slots * rows.size, transient)

    def _delay_if_smaller(self, footprint: Footprint) -> None:
        """A short branch has time to spare: it can wait before or after its work."""
        slack = min(
            self.clocks[reader.footprint.output].start - self._earliest(footprint.output, reader)
            for reader in self._readers[footprint.output]
        )
        if slack:
            affected = {footprint.output} | {b for b, _ in footprint.reads if b in self._inner}
            before = sum(self._ring(buffer).size for buffer in affected)
            self.clocks[footprint.output].start += slack
            if sum(self._ring(buffer).size for buffer in affected) > before:
                self.clocks[footprint.output].start -= slack
