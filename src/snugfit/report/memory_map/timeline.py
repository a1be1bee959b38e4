"""The map's horizontal axis: a column for each step, or for each stretch between two events."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

import msgspec

from snugfit.report.document import Document


class Column(msgspec.Struct, frozen=True, omit_defaults=True):
    title: str
    device: str
    name: str = ""  # of its operator
    model: str = ""  # if there are several
    kernel: str = ""
    stream: int | None = None
    upward: bool = False
    is_view: bool = False
    time: str = ""


class LaneSpan(msgspec.Struct, frozen=True):
    start: int
    end: int
    labels: tuple[str, ...]  # longest first; the first that fits is shown
    level: float = 0  # the share of its height that is filled


class Lane(msgspec.Struct, frozen=True):
    name: str
    bands: tuple[LaneSpan, ...]


class _Run(NamedTuple):
    """Adjacent steps of one operator."""

    steps: range
    cycles: int


class TimeAxis:
    """A bare list's times are replaced by their ranks, so that no lifetime is too short to see."""

    def __init__(self, document: Document) -> None:
        steps = document.get("steps", ())
        total = sum(step.get("estimated_cycles", 0) for step in steps)
        several = _has_several(steps, "function")
        self.steps = tuple(_step(step, total, several) for step in steps)
        self.lanes = (
            *_lanes(steps),
            *_priming_lane(steps, document.get("models", ())),
            *([_time_lane(list(_runs(steps)))] if total else []),
        )
        spans = (span for buffer in document["buffers"] for span in buffer.get("lifetime", ()))
        events = {time for span in spans for time in span.values()}
        self.times = sorted(events.union(range(len(steps) + 1)) if steps else events)
        self.columns = max(len(self.times) - 1, 0)
        self._ranks = {time: rank for rank, time in enumerate(self.times)}

    def spans(self, buffer: Document) -> list[range]:
        """The columns in which a buffer is live."""
        ranks = self._ranks
        return merged(
            [range(ranks[s["start"]], ranks[s["end"]]) for s in buffer.get("lifetime", ())]
        )

    def describe(self, spans: Sequence[range]) -> str:
        """Steps are counted, so they read best with both ends in. Times stay half-open."""
        if self.steps:
            return ", ".join(f"{s[0]} to {s[-1]}" if len(s) > 1 else str(s[0]) for s in spans)
        return ", ".join(f"[{self.times[s.start]}, {self.times[s.stop]})" for s in spans)


def merged(spans: Sequence[range]) -> list[range]:
    result: list[range] = []
    for span in sorted(filter(None, spans), key=lambda span: span.start):
        if result and span.start <= result[-1].stop:
            result[-1] = range(result[-1].start, max(result[-1].stop, span.stop))
        else:
            result.append(span)
    return result


def slowest_layers(steps: Sequence[Document]) -> list[tuple[str, int]]:
    """Titles and cycles. An operator that runs in several tiles is one layer."""
    several = _has_several(steps, "function")
    cycles: Counter[tuple[str, ...]] = Counter()
    for step in steps:
        cycles[_layer(step)] += step.get("estimated_cycles", 0)
    return [
        (f"{function}: {title}" if several else title, count)
        for (function, title, _), count in cycles.most_common()
        if count
    ]


def _layer(step: Document) -> tuple[str, str, str]:
    return step["function"], _title(step), step.get("operator", {}).get("name", "")


def _has_several(steps: Sequence[Document], key: str) -> bool:
    return len({step[key] for step in steps}) > 1


def _runs(steps: Sequence[Document]) -> Iterator[_Run]:
    start = 0
    for _, group in groupby(steps, _layer):
        cycles = [step.get("estimated_cycles", 0) for step in group]
        yield _Run(range(start, start + len(cycles)), sum(cycles))
        start += len(cycles)


def _priming_lane(steps: Sequence[Document], models: Sequence[Document]) -> Iterator[Lane]:
    """A model with histories opens with a test, and with steps that a usual run does not pay."""
    hopping = {model["name"] for model in models if model["histories"]}
    bands, start = [], 0
    for name, group in groupby(steps, lambda step: step["function"]):
        own = list(group)
        if name in hopping and own[0]["kind"] == "test":
            end = start + len(list(takewhile(lambda step: not step["estimated_cycles"], own)))
            bands.append(LaneSpan(start + 1, end, ("only the first after a reset", "first")))
        start += len(own)
    if bands:
        yield Lane("run", tuple(bands))


def _time_lane(layers: Sequence[_Run]) -> Lane:
    total, most = sum(each.cycles for each in layers), max(each.cycles for each in layers)
    bands = (
        LaneSpan(
            x.steps.start, x.steps.stop, (f"{x.cycles / total:.0%}",), round(x.cycles / most, 2)
        )
        for x in layers
        if x.cycles
    )
    return Lane("time", tuple(bands))


def _title(step: Document) -> str:
    operator = step.get("operator", {})
    title: str = operator.get("type") or step.get("kernel") or step["kind"]
    return title if operator.get("index") is None else f"{title} #{operator['index']}"


def _step(step: Document, total: int, several: bool) -> Column:
    operator, stream = step.get("operator", {}), step.get("stream", {})
    cycles = step.get("estimated_cycles")
    return Column(
        title=_title(step),
        device=step["device"],
        name=operator.get("name", ""),
        model=step["function"] if several else "",
        kernel=step.get("kernel") or step["kind"],
        stream=stream.get("number"),
        upward=stream.get("upward", False),
        is_view=step["kind"] == "view",
        time=f"about {cycles:,} modelled cycles, {cycles / total:.1%}" if cycles else "",
    )


def _lanes(steps: Sequence[Document]) -> Iterator[Lane]:
    for key in ("function", "device"):
        if _has_several(steps, key):
            yield Lane(key, tuple(_bands(steps, key, lambda name: (name,))))
    if streams := tuple(_bands(steps, "stream", _stream_labels)):
        yield Lane("stream", streams)
    if tiles := tuple(_bands(steps, "tile", _tile_labels)):
        yield Lane("tile", tiles)


def _bands(
    steps: Sequence[Document], key: str, labels: Callable[..., tuple[str, ...]]
) -> Iterator[LaneSpan]:
    start = 0
    for value, run in groupby(step.get(key) for step in steps):
        end = start + len(list(run))
        if value:
            yield LaneSpan(start, end, labels(value))
        start = end


def _stream_labels(stream: Document) -> tuple[str, ...]:
    number, band = stream["number"], stream["band"]
    rows = "1 row" if band == 1 else f"{band} rows"
    order = ", last row first" if stream["upward"] else ""
    return f"stream {number}: {rows} at a time{order}", f"stream {number}", str(number)


def _tile_labels(tile: Document) -> tuple[str, ...]:
    first, last = tile["start"], tile["end"] - 1
    part = f"{tile['axis']} {first} to {last}"
    return f"{part} of {tile['length']}", part, f"{first} to {last}", str(first)
