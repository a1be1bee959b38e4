"""The kernels that fold windows and lines on vectors: fold.h, small_pool.h and along.h."""

import math
from dataclasses import dataclass, replace

from snugfit.backends.cpu.common.formulas import Parameters
from snugfit.backends.cpu.common.lanes import count_walk, packed_lanes
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import pitched
from snugfit.backends.cpu.reduction.reducer import Reduction
from snugfit.backends.cpu.reduction.slides import Slide
from snugfit.backends.cpu.reduction.vector_reducer import (
    SHORT_TERMS,
    WAITING_BYTES,
    Folding,
    VectorReducer,
)
from snugfit.cores.counts import (
    DIVIDE,
    LOAD,
    LOOP,
    MIXED,
    OVERLAPPED,
    REAL,
    SCALAR,
    STORE,
    VECTOR,
    Counts,
    loads,
)
from snugfit.ir.launch import Kernel, Work
from snugfit.ir.operations import Window


@dataclass(frozen=True)
class PooledImage:
    """The windows that slide over it, and its channels."""

    vertical: Slide
    horizontal: Slide
    channels: int


def pool_kernel(reducer: VectorReducer, image: PooledImage) -> Kernel:
    slides = image.vertical, image.horizontal
    is_inside = all(len(slide.axis.inner) == slide.positions for slide in slides)
    is_small = max(slide.window.size for slide in slides) == 2
    is_plain = reducer.kind in (Reduction.MAXIMUM, Reduction.AVERAGE) and not reducer.is_limited
    kernels = [fold_kernel(reducer, image)]
    if is_inside and is_small and is_plain:
        kernels.append(_small_pool(reducer, image))
    return _fastest(reducer, image, kernels)


def fold_kernel(reducer: VectorReducer, image: PooledImage, *, accumulates: bool = False) -> Kernel:
    """With short sums, where they are the faster."""
    short = reducer.shortened(image.vertical.most_terms * image.horizontal.most_terms)
    kernels = [_fold(each, image, accumulates) for each in (reducer, short) if each]
    return _fastest(reducer, image, kernels)


def finish_kernel(reducer: VectorReducer, count: int, terms: int) -> Kernel:
    """From so many accumulated totals to results."""
    parameters: Parameters = {"count": count, "terms": terms}
    if reducer.sums_wait:
        work = Work(15 * MIXED + reducer.count_conclusion(count))
        return kernel(f"finish_{reducer.name}", parameters | {"statistic": reducer.table}, work)
    # They have the results' type, so they are a pool of one cell whose other terms are zeros.
    cell = Slide.abutting(1, 1)
    alone = Slide(Window(terms), 1, 1, after=terms - 1) if reducer.folding.sums else cell
    function = fold_kernel(reducer, PooledImage(cell, alone, count))
    rows = dict.fromkeys(("input", "output"), pitched(1, count * reducer.dtype.size))
    return replace(function, parameters={**function.parameters, **rows})


def line_kernel(reducer: VectorReducer, length: int, lines: int) -> Kernel:
    """For rows of so many lines."""
    batch = WAITING_BYTES // 4
    line = 3 * MIXED + reducer.count_line(length)
    line += 1 / batch * (15 * MIXED + reducer.count_conclusion(batch))
    parameters: Parameters = {"length": length, "statistic": reducer.table}
    start = 60 * MIXED + reducer.count_conclusion(0)
    return kernel(f"line_{reducer.name}", parameters, Work(start, lines * line))


def _fastest(reducer: VectorReducer, image: PooledImage, kernels: list[Kernel]) -> Kernel:
    height = image.vertical.positions
    return min(kernels, key=lambda k: reducer.core.cycles(k.work.call + height * k.work.row))


def _fold(reducer: VectorReducer, image: PooledImage, accumulates: bool) -> Kernel:
    vertical, horizontal, channels = image.vertical, image.horizontal, image.channels
    inner, size = horizontal.axis.inner, horizontal.window.size
    most_rows = SHORT_TERMS // size if reducer.folding is Folding.SHORT_SUM else vertical.positions
    together = min(most_rows, vertical.positions)
    parameters: Parameters = {
        "vertical": vertical.table(),
        "horizontal": horizontal.table(),
        "width": horizontal.positions,
        "channels": channels,
        "inner_first": inner.start if inner else -1,
        "inner_count": len(inner),
        "accumulates": accumulates * together,
        "statistic": reducer.table,
    }

    def count_row(rows: float) -> Counts:
        counts = 2 * DIVIDE + 30 * MIXED
        if inner:
            flat = horizontal.window.stride == 1
            shape = (1, len(inner) * channels) if flat else (len(inner), channels)
            counts += _count_pixels(reducer, *shape, rows, size, accumulates)
        if outer := horizontal.positions - len(inner):
            columns = (horizontal.axis.mean_taps * horizontal.positions - len(inner) * size) / outer
            pixel = _count_pixels(reducer, 1, channels, rows, columns, accumulates)
            counts += outer * (10 * MIXED + pixel)
        return counts

    work = Work(35 * MIXED, count_row(vertical.axis.mean_taps))
    if accumulates:
        # What is the same for any number of rows is spent in each call, and in long ones again.
        each = count_row(3) + -1 * count_row(2)
        start = count_row(2) + -2 * each
        again = (math.ceil(vertical.positions / together) - 1) / vertical.positions
        work = Work(work.call + start, each + again * start)
    ascending = accumulates and reducer.is_real and reducer.folding is Folding.SUM
    return kernel(f"fold_{reducer.name}", parameters, work, ascending=ascending)


def _count_pixels(
    reducer: VectorReducer,
    pixels: int,
    channels: int,
    rows: float,
    columns: float,
    accumulates: bool,
) -> Counts:
    """For neighbours whose windows cover the same taps."""
    if columns == 1:
        rows, columns = 1, rows
    is_short, counts = reducer.folding is Folding.SHORT_SUM, 55 * MIXED

    def patch(pixels: int, channels: int) -> Counts:
        count = pixels * channels
        folds = _count_patch(reducer, pixels, channels, rows, columns)
        if not accumulates:
            return folds + reducer.count_conclusion(count)
        if is_short:
            return folds + count_walk(reducer.core, count, 4, LOAD + SCALAR + STORE, 3 * VECTOR)
        return folds + math.ceil(count / reducer.lanes) * (LOAD + SCALAR)

    if not (is_short or (reducer.sums_wait and not accumulates)):
        return counts + patch(pixels, channels)
    room = WAITING_BYTES // (2 if is_short else 4)
    fitting = max(room // channels, 1)
    for times, some_pixels in _pieces(pixels, fitting // 4 * 4 or fitting):
        for repeats, some_channels in _pieces(channels, room):
            counts += times * repeats * (35 * MIXED + patch(some_pixels, some_channels))
    return counts + DIVIDE + 15 * MIXED


def _pieces(count: int, most: int) -> list[tuple[int, int]]:
    """How many pieces there are of each size."""
    return [(count // most, most), (int(count % most > 0), count % most)]


def _count_patch(
    reducer: VectorReducer, pixels: int, channels: int, rows: float, columns: float
) -> Counts:
    core, lanes = reducer.core, reducer.lanes
    ways = 2 if reducer.folding is Folding.SHORT_SUM and not core.vector_bytes else 4
    word_feeds_all = packed_lanes(core, reducer.dtype) == ways == 4 * lanes

    def vectors(count: int, *, adjacent: bool = False) -> Counts:
        if adjacent and word_feeds_all and reducer.folding is Folding.SUM:
            tap = LOAD + 5 * SCALAR
        elif not core.vector_bytes:
            tap = loads(count) + count * reducer.step + (1 if adjacent else count) * SCALAR
        elif adjacent:
            tap = count * (VECTOR + reducer.vector_step) + 2 * SCALAR
        else:
            tap = count * (VECTOR + reducer.vector_step + 2 * SCALAR)
        return (19 + 3 * count) * MIXED + rows * (10 * MIXED + columns * (tap + LOOP))

    blocks, left = divmod(channels, ways * lanes)
    leftovers = math.ceil(left / lanes) if core.vector_bytes else sum(divmod(left, lanes))
    leftover = 20 * MIXED + pixels // ways * vectors(ways) + pixels % ways * vectors(1)
    block = 10 * MIXED + pixels * vectors(ways, adjacent=True)
    return 30 * MIXED + blocks * block + leftovers * leftover


def _small_pool(reducer: VectorReducer, image: PooledImage) -> Kernel:
    core, down, across = reducer.core, image.vertical.window, image.horizontal.window
    pixel, pixels = image.channels * reducer.dtype.size, image.horizontal.positions
    parameters: Parameters = {
        "row_stride": down.stride,
        "rows": down.size,
        "right": (across.size - 1) * pixel,
        "channels": image.channels,
        "pixels": {"count": pixels, "steps": (across.stride * pixel, pixel)},
    }

    taps, averages = down.size * across.size, reducer.kind is Reduction.AVERAGE
    if core.vector_bytes:
        vector = (taps + 1) * VECTOR + taps * (OVERLAPPED + SCALAR) + LOOP
        vector += averages * (2 if reducer.is_real else 4) * VECTOR
    elif reducer.is_real:
        vector = loads(taps) + taps * (reducer.step + SCALAR) + STORE + 3 * SCALAR + LOOP
        vector += averages * (REAL + (taps + 2) * SCALAR)
    else:
        vector = loads(taps) + (taps - 1) * reducer.step + STORE + 2 * SCALAR + LOOP
        vector += averages * 3 * SCALAR
    vectors, left = divmod(image.channels, reducer.lanes)
    parts = bool(left) if core.vector_bytes else left
    row = 60 * MIXED + (min(vectors, pixels) + parts) * 14 * MIXED
    row += pixels * ((vectors + parts) * vector + bool(core.vector_bytes) * parts * taps * SCALAR)
    return kernel(f"small_{reducer.name}", parameters, Work(20 * MIXED, row))
