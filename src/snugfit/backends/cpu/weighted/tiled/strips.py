"""The Python side of strips.h: a layer's table, its records, and what the walk comes to."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.geometry import FilterAxis
from snugfit.backends.cpu.weighted.packable import PackableLayer
from snugfit.backends.cpu.weighted.tiled.numbers import Numbers
from snugfit.ir.launch import Parameter
from snugfit.ir.tensor import Array
from snugfit.sizes import align_up

BLOCK = TILE = 4  # SNUGFIT_BLOCK and SNUGFIT_MOST_PIXELS
DOUBLE_BLOCK = 8  # SNUGFIT_DOUBLE_BLOCK
PAIR = 2  # SNUGFIT_PAIR
_WORD = 4


class Run(Enum):
    """The kinds in runs.h, with the names of their kernels."""

    SHARED = "convolution_{}"
    OWN = "depthwise_{}"
    DOWN = "convolution_{}_down"
    DOTS = "convolution_{}_dots"


class Alike(NamedTuple):
    """Neighbouring outputs along an axis whose windows meet the image with the same taps."""

    outputs: int
    taps: int


def alike(axis: FilterAxis) -> Counter[Alike]:
    origins = np.arange(axis.outputs) * axis.stride - axis.pad
    first, end = (
        np.clip(-((origins - edge) // axis.dilation), 0, axis.size) for edge in (0, axis.inputs)
    )
    starts = np.flatnonzero(np.diff(first, prepend=-1) | np.diff(end, prepend=-1))
    lengths = np.diff(starts, append=axis.outputs)
    return Counter(map(Alike, lengths.tolist(), (end - first)[starts].tolist()))


@dataclass(frozen=True, eq=False)
class Tiling:
    """A layer as one tiled kernel takes it."""

    layer: PackableLayer
    numbers: Numbers
    run: Run
    pixels: int
    lanes: int

    @cached_property
    def blocks(self) -> Array:
        """Output channels as [block, lane]. A group's only channel takes both of a pair."""
        layer = self.layer
        if self.run is Run.OWN:
            return packing.depthwise_blocks(layer, self.lanes)
        own = packing.overlapping_blocks(layer.filters, self.lanes).clip(0)
        firsts = np.arange(layer.groups) * layer.filters
        return np.reshape(firsts[:, None, None] + own, (-1, self.lanes))

    @property
    def joined(self) -> bool:
        across = self.layer.horizontal
        return self.run is Run.OWN or across.size == 1 or self.layer.groups == across.dilation == 1

    @property
    def flat(self) -> bool:
        layer = self.layer
        same = all(axis.stride == 1 and axis.inputs == axis.outputs for axis in layer.axes)
        return same and layer.is_pointwise

    @property
    def spaced(self) -> bool:
        """Whether a block's results are not adjacent."""
        return bool((np.diff(self.blocks[0]) != 1).any())

    @cached_property
    def records(self) -> Array:
        """One for each block, in whole words."""
        layer, blocks, size = self.layer, self.blocks, self.layer.original.values.dtype.size
        firsts = np.stack([blocks[:, 0] // layer.filters * layer.depth, blocks[:, 0]], 1) * size
        weights = layer.weights.reshape(layer.channels, -1)[blocks].swapaxes(1, 2)
        fields = firsts.astype("<i4"), *self.numbers.constants(blocks), weights
        spare = -sum(field[0].nbytes for field in fields) % _WORD
        return packing.records(*fields, np.zeros((len(blocks), spare), np.uint8))

    def adjacent(self, blocks: range) -> int:
        """How many of these come first with adjacent channels, of one group unless each has its own
        input. Those can share a tile."""
        channels = self.blocks[blocks.start : blocks.stop]
        fit = channels == channels[0, 0] + np.arange(channels.size).reshape(channels.shape)
        if self.run is not Run.OWN:
            fit &= channels // self.layer.filters == channels[0, 0] // self.layer.filters
        return 0 if self.spaced else int(np.cumprod(fit.all(1)).sum())

    def table(self, blocks: range) -> Parameter:
        """C's `snugfit_tiling`, for a kernel that is given these records."""
        layer, size = self.layer, self.layer.original.values.dtype.size
        record, tap = self.records.itemsize, layer.depth * self.lanes * layer.weights.itemsize
        return {
            "vertical": layer.vertical.table,
            "horizontal": layer.horizontal.table,
            "input_pixel": layer.groups * layer.depth * size,
            "output_pixel": layer.pitch * size,
            "depth": layer.depth,
            "joined": int(self.joined),
            "flat": int(self.flat),
            "blocks": len(blocks),
            "adjacent": self.adjacent(blocks),
            "record": record,
            "head": record - align_up(layer.taps * tap, _WORD),
            "tap": tap,
            "spaced": int(self.spaced),
            "spacing": int(self.blocks[0, -1] - self.blocks[0, 0]) // max(self.lanes - 1, 1) * size,
        }
