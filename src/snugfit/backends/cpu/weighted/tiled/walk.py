"""The work of strips.h's walk over a layer."""

from collections import Counter
from functools import cached_property

from snugfit.backends.cpu.weighted.tiled.numbers import Int16, Reals, Rounding, bounding_of
from snugfit.backends.cpu.weighted.tiled.strips import Tiling, alike
from snugfit.backends.cpu.weighted.tiled.work import Tile
from snugfit.cores import Core
from snugfit.cores.counts import DIVIDE, MIXED, NOTHING, Counts
from snugfit.ir.launch import Work

_CALL = 50 * MIXED
_ROWS = 3 * DIVIDE + 60 * MIXED  # to start on rows that are alike
_COLUMNS = 90 * MIXED  # the same for columns within them
_STRIP = 50 * MIXED  # for a strip's tiles, and again for its single pixels
_BLOCK = 14 * MIXED  # along a strip


class Walk:
    def __init__(self, core: Core, tiling: Tiling) -> None:
        self.core, self.tiling = core, tiling
        self._rows, self._columns = (alike(axis) for axis in tiling.layer.axes)

    @property
    def cycles(self) -> float:
        """For a whole image in one call."""
        around, block = self._whole
        return self.core.cycles(around + len(self.tiling.blocks) * block)

    def work(self, blocks: int) -> Work:
        """Exact for one call, and for a call for each row. Rows that make no tile are the cause of
        most of the difference."""
        whole, apart = (around + blocks * block for around, block in (self._whole, self._apart))
        height, pixels = self.tiling.layer.vertical.outputs, self.tiling.pixels
        if height == 1:
            return Work(_CALL, whole)
        by_calls = not 1 < pixels <= height
        left = 1 if by_calls else height % pixels
        extra = 1 / (height - left) * (apart + -1 * whole)
        row = 1 / height * apart + -1 * extra
        if by_calls:
            return Work(_CALL + extra, row)
        if pixels == 2 or (self.tiling.flat and self.tiling.layer.horizontal.outputs % 4 == 2):
            return Work(_CALL, row, odd=extra)
        return Work(_CALL, row, spare=extra)

    @cached_property
    def _whole(self) -> tuple[Counts, Counts]:
        return self._count([(height, lines, n) for (height, lines), n in self._rows.items()])

    @cached_property
    def _apart(self) -> tuple[Counts, Counts]:
        return self._count([(1, lines, n * height) for (height, lines), n in self._rows.items()])

    def _count(self, bands: list[tuple[int, int, int]]) -> tuple[Counts, Counts]:
        """Around the blocks, and for each. `bands` are a height, its lines, and their number."""
        tiling, size = self.tiling, self.tiling.pixels
        tiles: Counter[int] = Counter()  # by their pixels
        lines: Counter[tuple[int, int]] = Counter()  # by those, and by their taps
        strips = 0
        for height, rows, repeats in bands:
            for (width, taps), times in self._columns.items():
                left = width % size if height >= size else 0
                lengths = (
                    ((height * width, 1),)
                    if tiling.flat
                    else ((width - left, height), (height, left))
                )
                for length, count in lengths:
                    for pixels, n in zip((size, 1), divmod(length, size), strict=True):
                        strips += repeats * times * count * (n > 0)
                        tiles[pixels] += repeats * times * count * n
                        lines[pixels, taps] += repeats * times * count * n * rows
        block = strips * _BLOCK
        for pixels, n in tiles.items():
            block += n * self._count_tile(pixels)
        for (pixels, taps), n in lines.items():
            block += n * self._count_line(pixels, taps) if n and taps else NOTHING
        each = _ROWS + self._columns.total() * _COLUMNS
        return sum(n for _, _, n in bands) * each + strips * _STRIP, block

    def _tile(self, pixels: int) -> Tile:
        tiling = self.tiling
        return Tile(self.core, tiling.numbers.name, tiling.run, pixels, tiling.lanes)

    def _count_tile(self, pixels: int) -> Counts:
        """Apart from its runs, on average over the blocks."""
        tiling, numbers, tile = self.tiling, self.tiling.numbers, self._tile(pixels)
        counts = (24 + pixels + tiling.spaced * (12 + 3 * pixels * tiling.lanes)) * MIXED
        if isinstance(numbers, Reals):
            return counts + tile.count_reals(bounding_of(numbers.clamp))
        for rounding, blocks in Counter(numbers.roundings(tiling.blocks).tolist()).items():
            counts += blocks / len(tiling.blocks) * tile.count_int16(Rounding(rounding))
        return counts

    def _count_line(self, pixels: int, taps: int) -> Counts:
        tiling, depth, tile = self.tiling, self.tiling.layer.depth, self._tile(pixels)
        runs, steps = (1, taps * depth) if tiling.joined else (taps, depth)
        long = isinstance(tiling.numbers, Int16) and tiling.numbers.is_long
        return runs * (
            (10 + pixels) * MIXED + (tile.count_long_run if long else tile.count_run)(steps)
        )
