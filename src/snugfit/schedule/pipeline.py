"""Times a group of sweeps that run together, and sizes the rings between them.

Every sweep computes one band of rows each `period` ticks. Strides fix the ratios of the periods,
so the pattern repeats, and what holds for the first few bands holds for all. That is why neither
this analysis nor the generated loop grows with the image's height.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from snugfit.ir.buffer import Buffer, Rows
from snugfit.schedule.sweep import Sweep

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
    sweep: Sweep
    rows: Rows


def periods_of(sweeps: Sequence[Sweep]) -> dict[Buffer, int] | None:
    """None if the sweeps are not connected, or their strides disagree."""
    ratios = defaultdict(list)
    for sweep in sweeps:
        for buffer, rows in sweep.reads:
            ratio = Fraction(rows.reach.stride, rows.reach.divisor)
            ratios[buffer].append((sweep.output, ratio))
            ratios[sweep.output].append((buffer, 1 / ratio))
    periods = {sweeps[0].output: Fraction(1)}
    pending = [sweeps[0].output]
    while pending:
        known = pending.pop()
        for buffer, ratio in ratios[known]:
            period = periods[known] * ratio
            if buffer not in periods:
                periods[buffer] = period
                pending.append(buffer)
            elif periods[buffer] != period:
                return None
    if any(sweep.output not in periods for sweep in sweeps):
        return None
    scale = math.lcm(*(period.denominator for period in periods.values()))
    whole = {buffer: int(period * scale) for buffer, period in periods.items()}
    ticks = max(sweep.height * whole[sweep.output] for sweep in sweeps)
    tallest = max(sweep.height for sweep in sweeps)
    tallest = max([tallest, *(read.rows.height for sweep in sweeps for read in sweep.reads)])
    return whole if ticks <= _MAX_TICKS_PER_ROW * tallest else None


class Pipeline:
    """Outputs in `inner` are read by nothing outside the group, and are kept in rings."""

    def __init__(
        self, sweeps: Sequence[Sweep], periods: dict[Buffer, int], inner: Set[Buffer], band: int
    ) -> None:
        self.sweeps = sweeps
        self.band = band
        self.clocks = {buffer: Clock(period) for buffer, period in periods.items()}
        self._inner = inner
        self._readers: defaultdict[Buffer, list[_Reader]] = defaultdict(list)

        # Each sweep starts as soon as it can. Whole inputs are timed as if they too came by
        # rows, which keeps their readers abreast, so that the rows die early.
        for sweep in sweeps:
            for buffer, rows in sweep.reads:
                self._readers[buffer].append(_Reader(sweep, rows))
            starts = (self._earliest(buffer, _Reader(sweep, rows)) for buffer, rows in sweep.reads)
            self.clocks[sweep.output].start = max(starts, default=0)
        for sweep in reversed(sweeps):
            if sweep.output in inner:
                self._delay_if_smaller(sweep)
        self.rings = {s.output: self._ring(s.output) for s in sweeps if s.output in inner}

    def last_reader(self, buffer: Buffer) -> Sweep:
        return self._readers[buffer][-1].sweep

    def lead(self, dying: Buffer, producer: Sweep) -> int | None:
        """How many bytes ahead of an input the producer's output must start, to overlap it."""
        rows = producer.output_rows
        if rows is None or any(dying in sweep.whole_reads for sweep in self.sweeps):
            return None
        clock = self.clocks[producer.output]
        bands = np.arange(self._bands(producer))
        ticks = clock.start + bands * clock.period
        written = np.minimum((bands + 1) * self.band, rows.height) * rows.size
        lead = 0
        for sweep, read in self._readers[dying]:
            own, reach = self.clocks[sweep.output], read.reach
            already_ran = self.sweeps.index(sweep) < self.sweeps.index(producer)
            upcoming = np.maximum(-((own.start - ticks - already_ran) // own.period), 0)
            first = (upcoming * self.band * reach.stride + reach.offset) // reach.divisor
            ahead = written - np.maximum(first, 0) * read.size
            lead = int(np.max(ahead, where=upcoming < self._bands(sweep), initial=lead))
        return lead

    def _bands(self, sweep: Sweep) -> int:
        return -(-sweep.height // self.band)

    def _cycle(self, reader: _Reader) -> Iterator[tuple[int, int, int]]:
        """Ticks since its start, and first and last row read, until the pattern repeats."""
        reach, period = reader.rows.reach, self.clocks[reader.sweep.output].period
        for number in range(min(reach.divisor, self._bands(reader.sweep))):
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
            lag = self.clocks[reader.sweep.output].start - clock.start
            for tick, first, _ in self._cycle(reader):
                newest, age = divmod(lag + tick, clock.period)
                slots = max(slots, (newest + 1) * self.band - first)
                transient &= age == 0 and first >= newest * self.band
        rows = self._readers[buffer][0].rows
        slots = min(slots, rows.height)
        return Ring(slots, slots * rows.size, transient)

    def _delay_if_smaller(self, sweep: Sweep) -> None:
        """A short branch has time to spare: it can wait before or after its work."""
        slack = min(
            self.clocks[reader.sweep.output].start - self._earliest(sweep.output, reader)
            for reader in self._readers[sweep.output]
        )
        if slack:
            affected = {sweep.output} | {b for b, _ in sweep.reads if b in self._inner}
            before = sum(self._ring(buffer).size for buffer in affected)
            self.clocks[sweep.output].start += slack
            if sum(self._ring(buffer).size for buffer in affected) > before:
                self.clocks[sweep.output].start -= slack
