"""Turns blocks into outlines, so that bytes shared on purpose do not look like a collision.

An output that takes over a dying input grows as the input shrinks, so both get a slanted edge and
the outlines stay apart. Any other sharing is a view, drawn dashed on top of what it views.
"""

import heapq
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import msgspec

from snugfit.report.memory_map.sharing import Rectangle
from snugfit.report.memory_map.timeline import Column


class Shape(msgspec.Struct, frozen=True, omit_defaults=True):
    """A trapezium: the columns that it spans at its buffer's lowest and highest address."""

    buffer: int
    bottom: tuple[int, int]
    top: tuple[int, int]
    nested: bool = False


@dataclass(frozen=True)
class _Diagonal:
    dying: Rectangle
    growing: Rectangle
    upward: bool  # from the last row to the first, so from high addresses to low


def handover(
    first: Rectangle,
    second: Rectangle,
    steps: Sequence[Column],
    overlaps: Collection[frozenset[int]],
) -> _Diagonal | None:
    """How one of two intersecting blocks replaces the other, if it does."""
    rises = second.low >= first.low and second.high >= first.high
    sinks = second.low <= first.low and second.high <= first.high
    if first.end > second.end:
        return None
    if frozenset((first.buffer, second.buffer)) in overlaps:
        # An output may reach past both ends of its input. Then only the stream tells its way.
        upward = not sinks if rises or sinks or not steps else steps[second.start].upward
        return _Diagonal(first, second, upward)
    if not steps or not (rises or sinks):
        return None
    begin, finish = steps[second.start], steps[first.end - 1]
    one_step = first.end - second.start == 1 and not begin.is_view
    if not one_step and (begin.stream is None or begin.stream != finish.stream):
        return None
    if (first.start, first.end) == (second.start, second.end) and rises != sinks:
        # Time cannot tell which is the input, but the direction of the sweep can.
        if rises != begin.upward:
            first, second = second, first
        return _Diagonal(first, second, begin.upward)
    return _Diagonal(first, second, begin.upward if rises and sinks else rises)


def outlines(
    blocks: Sequence[Rectangle], handovers: Sequence[_Diagonal], nested: Collection[Rectangle]
) -> list[Shape]:
    """In the order in which to paint them."""
    edges = {
        block: {"bottom": (block.start, block.end), "top": (block.start, block.end)}
        for block in blocks
    }
    for each in handovers:
        swept_first, swept_last = ("top", "bottom") if each.upward else ("bottom", "top")
        start, end = edges[each.dying][swept_first]
        edges[each.dying][swept_first] = start, max(start, min(end, each.growing.start))
        start, end = edges[each.growing][swept_last]
        edges[each.growing][swept_last] = min(end, max(start, each.dying.end)), end
    return [
        Shape(block.buffer, edges[block]["bottom"], edges[block]["top"], block in nested)
        for block in sorted(blocks, key=lambda block: (block in nested, block.low - block.high))
    ]


def side_by_side(blocks: Sequence[Rectangle], first_column: int) -> Iterator[Rectangle]:
    """Columns for buffers that have no lifetime: as few as keep them all apart."""
    busy: list[tuple[int, int]] = []  # up to which address, and the column
    free: list[int] = []
    for block in sorted(blocks, key=lambda block: (block.low, -block.high)):
        while busy and busy[0][0] <= block.low:
            heapq.heappush(free, heapq.heappop(busy)[1])
        column = heapq.heappop(free) if free else first_column + len(busy)
        heapq.heappush(busy, (block.high, column))
        yield Rectangle(block.buffer, column, column + 1, block.low, block.high)
