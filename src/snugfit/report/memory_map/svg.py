"""The workspace pools' maps as a still picture. map.js paints the same marks, with map.css too."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count

import msgspec

from snugfit.report.document import Document
from snugfit.report.memory_map.chart import Chart, Panel, chart_of
from snugfit.report.memory_map.rendering import legend, template
from snugfit.report.memory_map.shapes import Shape

# In pixels.
_WIDTH = 920
_MARGIN = 16.0
_LEFT = 72
_RIGHT = 824
_PLOT_HEIGHT = 280
_LANE_HEIGHT = 20
_LINE_HEIGHT = 13
_LETTER_WIDTH = 6.4
_THINNEST_OUTLINED = 2.5


@dataclass(frozen=True)
class Text:
    x: float
    y: float
    text: str
    style: str = "label"


class Plot:
    """A panel in pixels, with the top of its address axis at y = 0."""

    def __init__(self, chart: Chart, panel: Panel) -> None:
        self.chart, self.panel = chart, panel
        self.column_width = (_RIGHT - _LEFT) / panel.columns
        self.names_steps = bool(chart.steps) and self.column_width >= _LINE_HEIGHT
        self.above = 60 + _LANE_HEIGHT * len(chart.lanes)
        self.height = self.above + _PLOT_HEIGHT + (118 if self.names_steps else 34)

    def x(self, column: float) -> float:
        return _LEFT + column * self.column_width

    def y(self, address: int) -> float:
        return _PLOT_HEIGHT * max(1 - address / self.panel.top, 0.0)

    def path(self, shape: Shape) -> str:
        buffer = self.chart.buffers[shape.buffer]
        low, high = self.y(buffer.offset), self.y(buffer.offset + buffer.size)
        bottom, top = (list(map(self.x, edge)) for edge in (shape.bottom, shape.top))
        return f"M{bottom[0]:.2f} {low:.2f}H{bottom[1]:.2f}L{top[1]:.2f} {high:.2f}H{top[0]:.2f}z"

    def style(self, shape: Shape) -> str:
        buffer = self.chart.buffers[shape.buffer]
        columns = max(end - start for start, end in (shape.bottom, shape.top))
        height = _PLOT_HEIGHT * buffer.size / self.panel.top
        if min(columns * self.column_width, height) < _THINNEST_OUTLINED:
            return f"{buffer.kind} thin tone-{shape.buffer % 3}"
        return f"{buffer.kind} nested" if shape.nested else buffer.kind

    def texts(self) -> Iterator[Text]:
        covered = {link.first for link in self.panel.links if link.kind == "view"}
        for shape in self.panel.shapes:
            if shape.nested or shape.buffer not in covered:
                yield from self._labels(shape)
        for address in self.addresses():
            yield Text(_LEFT - 7, self.y(address) + 4, _short_size(address), "axis end")
        yield from self._time_axis()
        floor = 0.0
        for limit in self.panel.limits:
            y = max(self.y(limit.value), floor)
            arrow = " ↑" if limit.value > self.panel.top else ""
            yield Text(_RIGHT + 8, y, limit.label + arrow, f"limit-name {limit.kind}")
            yield Text(_RIGHT + 8, y + _LINE_HEIGHT, f"{limit.value:,}", "axis")
            floor = y + 2.4 * _LINE_HEIGHT

    def addresses(self) -> range:
        stride = next(2**power for power in count() if self.panel.top <= 8 * 2**power)
        return range(0, self.panel.size + 1 if self._off_scale else self.panel.top + 1, stride)

    def fitting(self, labels: Iterable[str], columns: float) -> str:
        room = columns * self.column_width - 6
        return next((label for label in labels if len(label) * _LETTER_WIDTH <= room), "")

    @property
    def _off_scale(self) -> bool:
        return (self.panel.capacity or 0) > self.panel.top

    def _labels(self, shape: Shape) -> Iterator[Text]:
        buffer = self.chart.buffers[shape.buffer]
        low, high = self.y(buffer.offset), self.y(buffer.offset + buffer.size)
        start, end = ((a + b) / 2 for a, b in zip(shape.bottom, shape.top, strict=True))
        name = buffer.label or buffer.id
        lines = [
            self.fitting([name, name[name.rfind("#") :] if "#" in name else name], end - start),
            self.fitting([f"{buffer.size:,} bytes", _short_size(buffer.size)], end - start),
        ]
        lines = list(filter(None, lines))[: int((low - high) // _LINE_HEIGHT)]
        y = (low + high - _LINE_HEIGHT * (len(lines) - 1)) / 2 + 4
        for number, line in enumerate(lines):
            yield Text(self.x((start + end) / 2), y + number * _LINE_HEIGHT, line)

    def _time_axis(self) -> Iterator[Text]:
        times, y = self.chart.times, _PLOT_HEIGHT + 15.0
        timed = max(len(times) - 1, 0)
        if self.panel.columns > timed:
            yield Text(_RIGHT, y + _LINE_HEIGHT, "no lifetimes: side by side", "axis end")
        if not timed:
            return
        yield Text(_LEFT - 22, y, "step" if self.chart.steps else "time", "axis end")
        room = max(len(times[0]), len(times[-1])) * _LETTER_WIDTH + 8
        strides = (factor * 10**power for power in count() for factor in (1, 2, 5))
        stride = next(stride for stride in strides if stride * self.column_width >= room)
        shift = 0.5 if self.chart.steps else 0
        for column in range(0, timed, stride):
            yield Text(self.x(column + shift), y, times[column], "axis middle")


def to_svg(document: Document, title: str) -> str:
    chart = chart_of(document)
    panels = tuple(panel for panel in chart.panels if panel.shapes and not panel.constant)
    chart = msgspec.structs.replace(chart, panels=panels)
    captions = legend(chart)
    if any(panel.peak is not None for panel in panels):
        captions["peak"] = "peak"
    return template("map.svg.jinja").render(
        title=title,
        chart=chart,
        plots=[Plot(chart, panel) for panel in panels],
        legend=list(_legend_in_rows(captions)),
        width=_WIDTH,
        left=_LEFT,
        right=_RIGHT,
        bottom=_PLOT_HEIGHT,
        lane_height=_LANE_HEIGHT,
    )


def _legend_in_rows(captions: Mapping[str, str]) -> Iterator[Text]:
    """Each one's style is the mark that it explains."""
    x, y = _MARGIN, 0
    for mark, caption in captions.items():
        width = 40 + len(caption) * _LETTER_WIDTH
        if x + width > _WIDTH:
            x, y = _MARGIN, y + _LANE_HEIGHT
        yield Text(x, y, caption, mark)
        x += width


def _short_size(size: int) -> str:
    power = max(size.bit_length() - 1, 0) // 10
    return f"{size / 1024**power:.1f}".removesuffix(".0") + " KMGTPE"[power].strip()
