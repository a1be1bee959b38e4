"""Finds the buffers that hold the same bytes at the same time, and counts those bytes once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

# Thousands of views of one buffer must not become millions of pairs.
_MOST_PARTNERS = 16


@dataclass(frozen=True, eq=False, slots=True)
class Rectangle:
    """One stretch of a buffer's life: a half-open rectangle of columns and addresses."""

    buffer: int  # its position in the document
    start: int
    end: int
    low: int
    high: int


class SharedBytes:
    def __init__(self, blocks: Sequence[Rectangle]) -> None:
        self._blocks = sorted(blocks, key=lambda block: (block.start, block.end))
        # In each pair, the first block starts no later than the second.
        self.pairs: list[tuple[Rectangle, Rectangle]] = []
        self._shares = np.zeros(len(blocks), bool)
        starts = np.array([block.start for block in self._blocks], np.int64)
        lows = np.array([block.low for block in self._blocks], np.int64)
        highs = np.array([block.high for block in self._blocks], np.int64)
        stops = np.searchsorted(starts, [block.end for block in self._blocks]).tolist()
        for index, block in enumerate(self._blocks):
            later = slice(index + 1, stops[index])
            meets = (lows[later] < block.high) & (highs[later] > block.low)
            if meets.any():
                partners = np.flatnonzero(meets) + later.start
                self._shares[index] = self._shares[partners] = True
                self.pairs += [(block, self._blocks[i]) for i in partners[:_MOST_PARTNERS]]

    def occupied(self, columns: int) -> list[int]:
        """The bytes in use in each column."""
        changes = [0] * (columns + 1)
        shared = []
        for block, shares in zip(self._blocks, self._shares, strict=True):
            if shares:
                shared.append(block)
            else:
                changes[block.start] += block.high - block.low
                changes[block.end] -= block.high - block.low
        for column, change in _changes_of_union(shared):
            changes[column] += change
        return list(accumulate(changes[:columns]))


def _changes_of_union(blocks: Sequence[Rectangle]) -> Iterator[tuple[int, int]]:
    edges = sorted({edge for block in blocks for edge in (block.low, block.high)})
    ranks = {edge: rank for rank, edge in enumerate(edges)}
    widths = np.diff(np.array(edges, np.int64))
    holders = np.zeros(len(widths), np.int64)  # of each piece between two edges
    events = [(b.start, 1, b) for b in blocks] + [(b.end, -1, b) for b in blocks]
    for column, sign, block in sorted(events, key=lambda event: event[0]):
        pieces = slice(ranks[block.low], ranks[block.high])
        was_held = holders[pieces] > 0
        holders[pieces] += sign
        yield column, sign * int(widths[pieces][was_held != (holders[pieces] > 0)].sum())
