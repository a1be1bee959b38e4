"""Everything that the map shows, in columns and bytes. The SVG and the page only paint it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import msgspec

from snugfit.report.document import Document
from snugfit.report.memory_map.buffers import BufferDetails, describe_buffers
from snugfit.report.memory_map.shapes import Shape, handover, outlines, side_by_side
from snugfit.report.memory_map.sharing import Rectangle, SharedBytes
from snugfit.report.memory_map.timeline import Column, Lane, TimeAxis, merged

# A capacity further above the bytes in use would flatten the map, so it is drawn off the scale.
_MOST_HEADROOM = 2


class Limit(msgspec.Struct, frozen=True):
    """A line across the map."""

    kind: str
    label: str
    value: int


class SharedPair(msgspec.Struct, frozen=True):
    """Two buffers that share bytes while both are live."""

    kind: str  # "overlap" or "in-place", where the second replaces the first, or "view"
    first: int
    second: int


class Panel(msgspec.Struct, frozen=True):
    """One pool's map."""

    name: str
    constant: bool
    size: int
    capacity: int | None
    facts: tuple[str, ...]
    columns: int  # past the timeline's stand the buffers that have no lifetime
    top: int  # of the address axis
    limits: tuple[Limit, ...]  # highest first
    shapes: tuple[Shape, ...]
    marks: tuple[str, ...]  # what its legend has to explain
    links: tuple[SharedPair, ...]
    occupied: tuple[int, ...]  # bytes in each column of the timeline; empty for constants
    peak: int | None  # the first of the fullest columns


class Chart(msgspec.Struct, frozen=True):
    times: tuple[str, ...]  # at each column's edge, as text: JavaScript's numbers would round them
    steps: tuple[Column, ...]
    lanes: tuple[Lane, ...]
    buffers: tuple[BufferDetails, ...]
    panels: tuple[Panel, ...]


def chart_of(document: Document) -> Chart:
    timeline = TimeAxis(document)
    buffers = tuple(describe_buffers(document, timeline))
    positions = {buffer.id: position for position, buffer in enumerate(buffers)}
    overlaps = {
        frozenset((positions[overlap["lower"]], positions[overlap["upper"]]))
        for overlap in document.get("overlaps", ())
    }
    blocks: dict[str, list[Rectangle]] = defaultdict(list)
    for position, (buffer, entry) in enumerate(zip(buffers, document["buffers"], strict=True)):
        spans = timeline.spans(entry)
        if buffer.kind == "constant" and buffer.steps:
            # It is always live, so when it is read says more.
            spans = merged([range(step, step + 1) for step in buffer.steps])
        if buffer.size:
            blocks[buffer.pool] += [
                Rectangle(
                    position, span.start, span.stop, buffer.offset, buffer.offset + buffer.size
                )
                for span in spans or [range(0)]
            ]
    panels = (
        _panel(pool, blocks[pool["name"]], buffers, timeline, overlaps)
        for pool in document["pools"]
    )
    times = tuple(map(str, timeline.times))
    return Chart(times, timeline.steps, timeline.lanes, buffers, tuple(panels))


def _panel(
    pool: Document,
    blocks: Sequence[Rectangle],
    buffers: Sequence[BufferDetails],
    timeline: TimeAxis,
    overlaps: Collection[frozenset[int]],
) -> Panel:
    constant = pool["kind"] == "constant"
    timed = [block for block in blocks if block.end]
    timeless = list(side_by_side([block for block in blocks if not block.end], timeline.columns))
    sharing = SharedBytes(timed)
    handovers, nested, links = [], set(), []
    for first, second in sharing.pairs:
        if not constant and (found := handover(first, second, timeline.steps, overlaps)):
            handovers.append(found)
            kind = "in-place" if (first.low, first.high) == (second.low, second.high) else "overlap"
            links.append(SharedPair(kind, found.dying.buffer, found.growing.buffer))
        else:
            nested.add(min(second, first, key=lambda block: block.high - block.low))
            links.append(SharedPair("view", first.buffer, second.buffer))
    occupied = sharing.occupied(timeline.columns) if timed and not constant else []
    size, capacity = pool["size"], pool["capacity"]
    limits = [] if constant else [Limit("bound", "lower bound", pool["lower_bound"])]
    if capacity is not None:
        limits.insert(0, Limit("capacity", "capacity", capacity))
    to_scale = capacity is not None and capacity <= _MOST_HEADROOM * size
    held = [buffers[position] for position in {block.buffer for block in blocks}]
    marks = {buffer.kind for buffer in held}
    marks |= {"spilled" for buffer in held if buffer.spilled_from}
    marks |= {"view" if link.kind == "view" else "handover" for link in links}
    return Panel(
        name=pool["name"],
        constant=constant,
        size=size,
        capacity=capacity,
        facts=tuple(_facts(pool, held)),
        columns=max([timeline.columns, *(block.end for block in timeless)]),
        top=capacity if to_scale else size + (0 if capacity is None else size // 8),
        limits=tuple(limits),
        shapes=tuple(outlines(timed + timeless, handovers, nested)),
        marks=tuple(sorted(marks)),
        links=tuple(dict.fromkeys(links)),
        occupied=tuple(occupied),
        peak=occupied.index(max(occupied)) if occupied else None,
    )


def _facts(pool: Document, held: Sequence[BufferDetails]) -> Iterator[str]:
    size, capacity = pool["size"], pool["capacity"]
    if capacity is None:
        yield f"{size:,} bytes"
    else:
        yield f"{size:,} of {capacity:,} bytes"
        yield f"{capacity - size:,} free"
    if sources := [buffer.spilled_from for buffer in held if buffer.spilled_from]:
        count = "1 buffer" if len(sources) == 1 else f"{len(sources):,} buffers"
        yield f"{count} spilled from {', '.join(sorted(set(sources)))}"
    if section := pool.get("section"):
        yield f"section {section}"
    if pool.get("external"):
        yield "external"
    if pool.get("device_memory"):
        yield "device memory"
    if devices := pool.get("devices"):
        yield f"reached by {', '.join(devices)}"
