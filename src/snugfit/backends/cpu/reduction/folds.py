"""The kernels that fold windows and lines on vectors: fold.h, small_pool.h and along.h."""

import math
from dataclasses import dataclass, replace

from snugfit.backends.cpu.common.formulas import Parameters
from snugfit.backends.cpu.common.lanes import count_line, count_walk, packed_lanes
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import pitched
from snugfit.backends.cpu.reduction.folder import SHORT_TERMS, WAITING_BYTES, Folder, Folding
from snugfit.backends.cpu.reduction.reducer import Reduction
from snugfit.backends.cpu.reduction.slides import Slide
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


def pool_kernel(folder: Folder, image: PooledImage) -> Kernel:
    slides = image.vertical, image.horizontal
    is_small = all(s.window.size <= 2 and len(s.axis.inner) == s.positions for s in slides)
    kernels = [fold_kernel(folder, image)]
    if is_small and not folder.is_limited and folder.kind in (Reduction.MAXIMUM, Reduction.AVERAGE):
        kernels += [_small_pool(folder, image)] * any(s.window.size == 2 for s in slides)
    return _fastest(folder, image, kernels)


def fold_kernel(folder: Folder, image: PooledImage, *, accumulates: bool = False) -> Kernel:
    """With short sums, where they are the faster."""
    short = folder.shortened(image.vertical.most_terms * image.horizontal.most_terms)
    return _fastest(
        folder, image, [_fold(each, image, accumulates) for each in (folder, short) if each]
    )


def finish_kernel(folder: Folder, count: int, terms: int) -> Kernel:
    """From so many accumulated totals to results."""
    parameters: Parameters = {"count": count, "terms": terms}
    if folder.sums_wait:
        work = Work(15 * MIXED + folder.count_conclusion(count))
        return kernel(f"finish_{folder.name}", parameters | {"statistic": folder.table}, work)
    # They have the results' type, so they are a pool of one cell whose other terms are zeros.
    cell = Slide.abutting(1, 1)
    alone = (
        cell if folder.folding is Folding.MAXIMUM else Slide(Window(terms), 1, 1, after=terms - 1)
    )
    function = fold_kernel(folder, PooledImage(cell, alone, count))
    rows = dict.fromkeys(("input", "output"), pitched(1, count * folder.dtype.size))
    return replace(function, parameters={**function.parameters, **rows})


def line_kernel(folder: Folder, length: int, lines: int) -> Kernel:
    """For rows of so many lines."""
    core, sums = folder.core, folder.folding is Folding.SUM
    batch = WAITING_BYTES // 4
    line = 3 * MIXED + count_line(core, folder.dtype, length, sums=sums)
    line += 1 / batch * (15 * MIXED + folder.count_conclusion(batch))
    parameters: Parameters = {"length": length, "statistic": folder.table}
    start = 60 * MIXED + folder.count_conclusion(0)
    return kernel(f"line_{folder.name}", parameters, Work(start, lines * line))


def _fastest(folder: Folder, image: PooledImage, kernels: list[Kernel]) -> Kernel:
    height = image.vertical.positions
    return min(kernels, key=lambda k: folder.core.cycles(k.work.call + height * k.work.row))


def _fold(folder: Folder, image: PooledImage, accumulates: bool) -> Kernel:
    vertical, horizontal, channels = image.vertical, image.horizontal, image.channels
    inner, size = horizontal.axis.inner, horizontal.window.size
    most_rows = SHORT_TERMS // size if folder.folding is Folding.SHORT_SUM else vertical.positions
    together = min(most_rows, vertical.positions)
    parameters: Parameters = {
        "vertical": vertical.table(),
        "horizontal": horizontal.table(),
        "width": horizontal.positions,
        "channels": channels,
        "inner_first": inner.start if inner else -1,
        "inner_count": len(inner),
        "accumulates": accumulates * together,
        "statistic": folder.table,
    }

    def count_row(rows: float) -> Counts:
        counts = 2 * DIVIDE + 30 * MIXED
        if inner:
            flat = horizontal.window.stride == 1
            shape = (1, len(inner) * channels) if flat else (len(inner), channels)
            counts += _count_pixels(folder, *shape, rows, size, accumulates)
        if outer := horizontal.positions - len(inner):
            columns = (horizontal.axis.mean_taps * horizontal.positions - len(inner) * size) / outer
            pixel = _count_pixels(folder, 1, channels, rows, columns, accumulates)
            counts += outer * (10 * MIXED + pixel)
        return counts

    work = Work(35 * MIXED, count_row(vertical.axis.mean_taps))
    if accumulates:
        # What is the same for any number of rows is spent in each call, and in long ones again.
        each = count_row(3) + -1 * count_row(2)
        start = count_row(2) + -2 * each
        again = (math.ceil(vertical.positions / together) - 1) / vertical.positions
        work = Work(work.call + start, each + again * start)
    ascending = accumulates and folder.is_real and folder.folding is Folding.SUM
    return kernel(f"fold_{folder.name}", parameters, work, ascending=ascending)


def _count_pixels(
    folder: Folder, pixels: int, channels: int, rows: float, columns: float, accumulates: bool
) -> Counts:
    """For neighbours whose windows cover the same taps."""
    if columns == 1:
        rows, columns = 1, rows
    is_short, counts = folder.folding is Folding.SHORT_SUM, 55 * MIXED

    def tile(pixels: int, channels: int) -> Counts:
        count = pixels * channels
        folds = _count_tile(folder, pixels, channels, rows, columns)
        if not accumulates:
            return folds + folder.count_conclusion(count)
        if is_short:
            return folds + count_walk(folder.core, count, 4, LOAD + SCALAR + STORE, 3 * VECTOR)
        return folds + math.ceil(count / folder.lanes) * (LOAD + SCALAR)

    if not (is_short or (folder.sums_wait and not accumulates)):
        return counts + tile(pixels, channels)
    room = WAITING_BYTES // (2 if is_short else 4)
    fitting = max(room // channels, 1)
    for times, some_pixels in _pieces(pixels, fitting // 4 * 4 or fitting):
        for repeats, some_channels in _pieces(channels, room):
            counts += times * repeats * (35 * MIXED + tile(some_pixels, some_channels))
    return counts + DIVIDE + 15 * MIXED


def _pieces(count: int, most: int) -> list[tuple[int, int]]:
    """How many pieces there are of each size."""
    return [(count // most, most), (int(count % most > 0), count % most)]


def _count_tile(folder: Folder, pixels: int, channels: int, rows: float, columns: float) -> Counts:
    core, lanes = folder.core, folder.lanes
    ways = 2 if folder.folding is Folding.SHORT_SUM and not core.vector_bytes else 4
    by_word = (
        folder.folding is Folding.SUM and packed_lanes(core, folder.dtype) == ways == 4 * lanes
    )

    def vectors(count: int, *, adjacent: bool = False) -> Counts:
        if adjacent and by_word:
            tap = LOAD + 5 * SCALAR
        elif not core.vector_bytes:
            tap = loads(count) + count * folder.step + (1 if adjacent else count) * SCALAR
        elif adjacent:
            tap = count * (VECTOR + OVERLAPPED) + 2 * SCALAR
        else:
            tap = count * (VECTOR + OVERLAPPED + 2 * SCALAR)
        return (19 + 3 * count) * MIXED + rows * (10 * MIXED + columns * (tap + LOOP))

    blocks, left = divmod(channels, ways * lanes)
    strips = math.ceil(left / lanes) if core.vector_bytes else sum(divmod(left, lanes))
    strip = 20 * MIXED + pixels // ways * vectors(ways) + pixels % ways * vectors(1)
    return (
        30 * MIXED + blocks * (10 * MIXED + pixels * vectors(ways, adjacent=True)) + strips * strip
    )


def _small_pool(folder: Folder, image: PooledImage) -> Kernel:
    core, down, across = folder.core, image.vertical.window, image.horizontal.window
    pixel, pixels = image.channels * folder.dtype.size, image.horizontal.positions
    parameters: Parameters = {
        "row_stride": down.stride,
        "rows": down.size,
        "right": (across.size - 1) * pixel,
        "channels": image.channels,
        "pixels": {"count": pixels, "steps": (across.stride * pixel, pixel)},
    }

    taps, averages = down.size * across.size, folder.kind is Reduction.AVERAGE
    if core.vector_bytes:
        vector = (
            (taps + 1 + (2 if folder.is_real else 4) * averages) * VECTOR
            + taps * (OVERLAPPED + SCALAR)
            + LOOP
        )
    elif folder.is_real:
        vector = (
            loads(taps)
            + taps * (folder.step + SCALAR)
            + averages * (REAL + taps * SCALAR + 2 * SCALAR)
        )
        vector += STORE + 3 * SCALAR + LOOP
    else:
        vector = loads(taps) + (taps - 1) * folder.step + STORE + (2 + 3 * averages) * SCALAR + LOOP
    vectors, left = divmod(image.channels, folder.lanes)
    parts = bool(left) if core.vector_bytes else left
    row = 60 * MIXED + (min(vectors, pixels) + parts) * 14 * MIXED
    row += pixels * ((vectors + parts) * vector + bool(core.vector_bytes) * parts * taps * SCALAR)
    return kernel(f"small_{folder.name}", parameters, Work(20 * MIXED, row))
