"""Statistics over sliding windows."""

import math
from dataclasses import dataclass

from snugfit.backends.cpu.common.formulas import Parameters
from snugfit.backends.cpu.common.nests import Axis
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.backends.cpu.reduction.reduce import accumulating
from snugfit.backends.cpu.reduction.reducer import Elements, Reducer, Reduction, window_reducer
from snugfit.backends.cpu.weighted.geometry import FilterAxis, Windows
from snugfit.backends.cpu.weighted.launches import slide_windows
from snugfit.cores import Feature
from snugfit.cores.counts import (
    DIVIDE,
    LOAD,
    LOOP,
    MIXED,
    NOTHING,
    OVERLAPPED,
    SCALAR,
    VECTOR,
    Counts,
)
from snugfit.ir.launch import Candidate, Parameter
from snugfit.ir.operations import Pooling, Window


@dataclass(frozen=True)
class _Slide:
    """A window along an axis of `length` cells, with real zeros `before` and `after` them."""

    window: Window
    length: int
    before: int
    after: int

    @property
    def is_dilated(self) -> bool:
        return self.window.extent != self.window.size

    @property
    def most_terms(self) -> int:
        return min(self.window.size, self.before + self.length + self.after)

    def cells(self, position: int) -> range:
        """The cells of the input under the window's taps."""
        return self._clipped(position, 0, self.length)

    def terms(self, position: int) -> int:
        """How many cells count, with the zeros."""
        return len(self._clipped(position, -self.before, self.length + self.after))

    def always_has_terms(self, positions: int) -> bool:
        # Between the ends, only taps further apart than there are cells can miss them all.
        sparse = self.window.dilation > self.before + self.length + self.after
        return all(map(self.terms, range(positions) if sparse else (0, positions - 1)))

    def table(self) -> Parameter:
        return self.window.tap_layout | {
            "length": self.length,
            "before": self.before,
            "after": self.after,
        }

    def _clipped(self, position: int, low: int, high: int) -> range:
        window = self.window
        start = position * window.stride - window.pad
        first = max(start, low + (start - low) % window.dilation)
        return range(first, min(start + window.extent, high), window.dilation)


def lower_pool(lowering: Lowering, pool: Pooling) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    batch, height, width, channels = source.shape
    _, output_height, output_width, _ = output.shape
    vertical = _Slide(pool.vertical, height, pool.zeros.top, pool.zeros.bottom)
    horizontal = _Slide(pool.horizontal, width, pool.zeros.left, pool.zeros.right)
    if not (vertical.always_has_terms(output_height) and horizontal.always_has_terms(output_width)):
        raise UnsupportedError("a window that lies wholly in the padding")
    dilated = vertical.is_dilated or horizontal.is_dilated
    terms = vertical.most_terms * horizontal.most_terms
    reducer = window_reducer(lowering, pool.statistic, terms, pool.clamp, dilated=dilated)

    down = FilterAxis(**vars(pool.vertical), inputs=height, outputs=output_height)
    across = FilterAxis(**vars(pool.horizontal), inputs=width, outputs=output_width)
    pixel = _count_pixel(reducer, channels, down.mean_taps, across.mean_taps)
    parameters: Parameters = {
        "vertical": vertical.table(),
        "horizontal": horizontal.table(),
        "width": output_width,
        "channels": channels,
    }
    function = reducer.kernel("pool", parameters, output_width * pixel)
    by_rows = [] if dilated else _global_pool(lowering, reducer, vertical, horizontal)
    return [slide_windows(lowering, Windows(batch, down, across), function), *by_rows]


def _global_pool(
    lowering: Lowering, reducer: Reducer, vertical: _Slide, horizontal: _Slide
) -> list[Candidate]:
    """A candidate that takes rows as they come, if the output is one row of like windows."""
    batch, height, width, channels = lowering.output.shape
    rows, columns = vertical.cells(0), horizontal.cells(0)
    stride = horizontal.window.stride
    last = horizontal.cells(width - 1)
    alike = width == 1 or len(columns) == len(last) == horizontal.window.size
    if batch > 1 or height > 1 or len(rows) < 2 or rows.start or columns.start or not alike:
        return []
    inner = [
        Axis(width, (stride * channels, channels)),
        Axis(len(columns), (channels, 0)),
        Axis(channels, (1, 1)),
    ]
    terms = vertical.terms(0) * horizontal.terms(0)
    return accumulating(
        lowering, reducer, inner, len(rows), terms, zeros=terms - len(rows) * len(columns)
    )


def _count_pixel(reducer: Reducer, channels: int, rows: float, columns: float) -> Counts:
    """To pool a window of so many rows and columns."""
    core, start, row = reducer.core, 2 * DIVIDE + 75 * MIXED, DIVIDE + 10 * MIXED
    packed, tap = 0, NOTHING
    if reducer.elements is Elements.INT8:
        start = 58 * MIXED
        if reducer.kind is Reduction.MAXIMUM and core.vector_bytes:
            packed, channels = math.ceil(channels / core.vector_bytes), 0
            tap = VECTOR + OVERLAPPED + 2 * SCALAR + LOOP
        elif reducer.kind is Reduction.MAXIMUM and core.has(Feature.SIMD32):
            packed, channels = divmod(channels, 4)
            tap = LOAD + 5 * SCALAR + LOOP
    block = 18 * MIXED + rows * (row + columns * tap)
    folds = reducer.walks(channels) * row + reducer.count_fold(channels, columns)
    return start + packed * block + rows * folds + reducer.count_results(channels)
