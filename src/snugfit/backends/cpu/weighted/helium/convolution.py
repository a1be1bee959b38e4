"""Helium's convolution kernel. convolution.h says what its cells are."""

import math
from dataclasses import dataclass, replace

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.geometry import FilterAxis
from snugfit.backends.cpu.weighted.helium.finish import scheduled
from snugfit.backends.cpu.weighted.helium.products import LANES, Products
from snugfit.backends.cpu.weighted.packable import PackableLayer
from snugfit.cores.counts import DIVIDE, MIXED, Counts
from snugfit.ir.launch import Candidate, Kernel, Parameter, Work

# Beyond these, more scratch saves next to nothing.
_MOST_PIXELS, _MOST_BYTES = 32, 2048


@dataclass(frozen=True)
class _Cells:
    """A way to lay out the scratch."""

    layer: PackableLayer
    axis: FilterAxis  # whose windows are the cells
    pixels: int  # that are multiplied at a time

    @property
    def shared(self) -> int:
        return self.layer.horizontal.size // self.axis.size - 1

    @property
    def size(self) -> int:
        return self.layer.vertical.size * self.axis.size * self.layer.depth

    @property
    def scratch(self) -> int:
        return (self.pixels + self.shared) * self.size

    @property
    def runs(self) -> dict[str, int]:
        return packing.runs(replace(self.layer, horizontal=self.axis), joined=True)

    def kernel(self, products: Products) -> Kernel:
        parameters: dict[str, Parameter] = {
            "vertical": self.layer.vertical.table,
            "runs": self.runs,
            "cells": self.axis.outputs,
            "inner_first": self.axis.inner.start,
            "inner_end": self.axis.inner.stop,
            "shared": self.shared,
            "room": self.pixels + self.shared,
            "input_zero_point": self.layer.original.values.zero,
            "groups": products.groups,
            "products": products.table(step=self.size),
        }
        return kernel(
            f"convolution_{self.layer.variant}_helium",
            parameters,
            self.layer.groups * self.work(products),
        )

    def work(self, products: Products) -> Work:
        width, start = self.layer.horizontal.outputs, DIVIDE + 35 * MIXED
        if self.shared or width % self.pixels == 0:
            full, rest = divmod(width, self.pixels)
            row = full * products.count(self.pixels) + bool(rest) * products.count(rest)
            return Work(start, row + self._count_gathering(full + bool(rest)))
        across, batches = products.work_across_rows(), width / self.pixels
        parts = 1 + batches - math.gcd(width, self.pixels) / self.pixels
        row = across.row + batches * across.call + self._count_gathering(parts)
        return Work(start + 0.5 * across.call, row, across.leftover)

    def _count_gathering(self, parts: float) -> Counts:
        """In an average row, which goes to the scratch in so many parts."""
        vertical, runs = self.layer.vertical, self.runs
        outer = self.axis.outputs - len(self.axis.inner)
        inner = len(self.axis.inner) + self.shared * (parts - 1)
        vectors = -(-runs["bytes"] // LANES)
        line = scheduled(8, 7) if vectors == 1 else scheduled(8 + 3 * vectors, 7 + 4 * vectors)
        lines = vertical.mean_taps * line
        fill = -(-self.size // LANES) * scheduled(2, 2)
        # A little below a shared kernel's counts, since GCC specialises one that has one layer.
        counts = DIVIDE + 52 * MIXED + min(parts, inner) * (40 + 24 * runs["count"]) * MIXED
        counts += inner * (
            runs["count"] * (7 * MIXED + lines)
            + (1 - len(vertical.inner) / vertical.outputs) * fill
        )
        # A cell of one column lies wholly in the padding, if at all.
        copied = outer * runs["count"] * (self.axis.size > 1)
        return counts + outer * (62 * MIXED + fill) + copied * (22 * MIXED + lines)


def convolutions(lowering: Lowering, products: Products) -> list[Candidate]:
    """The fastest with scratch for two windows, and then any that is faster with more."""
    layer = products.layer

    def cycles(cells: _Cells) -> float:
        work, rows = cells.work(products), layer.vertical.outputs
        return lowering.core.cycles(work.call + rows * work.row)

    def fastest(scratch: int) -> _Cells:
        return min((_cells(layer, axis, scratch) for axis in _axes(layer.horizontal)), key=cycles)

    def candidate(cells: _Cells) -> Candidate:
        by_cell = layer.weights.reshape(layer.channels, layer.vertical.size, cells.shared + 1, -1)
        filters = products.filters(by_cell.swapaxes(1, 2))
        return products.candidate(
            lowering, cells.kernel, filters, cells.scratch, across_rows=not cells.shared
        )

    small, large = fastest(2 * products.depth), fastest(max(2 * products.depth, _MOST_BYTES))
    if cycles(large) >= cycles(small):
        return [candidate(small)]
    return [candidate(small), replace(candidate(large), spends_ram=True)]


def _axes(windows: FilterAxis) -> list[FilterAxis]:
    """Of the cells that a row of windows can be made of."""
    cells, rest = divmod(windows.size, windows.stride)
    if rest or cells == 1 or windows.dilation > 1 or windows.outputs == 1:
        return [windows]
    return [windows, replace(windows, size=windows.stride, outputs=windows.outputs + cells - 1)]


def _cells(layer: PackableLayer, axis: FilterAxis, scratch: int) -> _Cells:
    """With as many pairs of pixels as fit and are of use."""
    cells = _Cells(layer, axis, 0)
    useful = layer.horizontal.outputs * (1 if cells.shared else layer.vertical.outputs)
    fitting = min((scratch - cells.scratch) // cells.size, _MOST_PIXELS)
    return replace(cells, pixels=useful if useful <= fitting else fitting // 2 * 2)
