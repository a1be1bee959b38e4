"""The tables and the work of products.h, and the pointwise kernel, which is little more."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.asymmetric import stored_weights, weight_zero_points
from snugfit.backends.cpu.weighted.helium.finish import Finish, scheduled
from snugfit.backends.cpu.weighted.packable import PackableLayer
from snugfit.cores.counts import DIVIDE, MIXED, NOTHING, Counts
from snugfit.ir.launch import Candidate, Kernel, Parameter, Slicing, Work
from snugfit.ir.tensor import Array, padded

LANES = 16  # inputs in a vector
_BLOCK = 4  # channels
_MOST_REPEATED = 2048  # bytes of weights that a last block may repeat so as to be full


@dataclass(frozen=True, eq=False, kw_only=True)
class Products:
    """Some of the channels of each of a layer's groups."""

    layer: PackableLayer
    finish: Finish
    blocks: Array  # [block, lane]
    loose: Array  # channels after those

    @classmethod
    def of(cls, layer: PackableLayer, finish: Finish) -> "Products":
        repeated = -layer.filters % _BLOCK * layer.weights[0].size
        overlaps = layer.filters > _BLOCK and repeated <= _MOST_REPEATED
        end = layer.filters if overlaps else layer.filters // _BLOCK * _BLOCK
        blocks = packing.overlapping_blocks(end, _BLOCK)
        return cls(layer=layer, finish=finish, blocks=blocks, loose=np.arange(end, layer.filters))

    @property
    def depth(self) -> int:
        return self.layer.taps * self.layer.depth

    @property
    def vectors(self) -> int:
        return -(-self.depth // LANES)

    @property
    def head(self) -> int:
        return self.depth - LANES * (self.vectors - 1)

    @property
    def channels(self) -> range:
        """Those of the blocks."""
        return range(self.blocks[0, 0], self.blocks[-1, -1] + 1) if self.blocks.size else range(0)

    @property
    def pixels(self) -> int:
        return self.layer.vertical.outputs * self.layer.horizontal.outputs

    @property
    def in_pairs(self) -> bool:
        once = self.layer.original.rounds_once
        return self.finish.shortcut and not once and bool(self.channels) and self.pixels > 1

    @property
    def uniform(self) -> bool:
        """Whether to keep one copy of the scales, as a fully connected layer's file does."""
        scales, usual = self.finish.scales, self.finish.shortcut and not self.layer.is_asymmetric
        return usual and self.pixels == 1 and bool((scales == scales[0]).all())

    @property
    def record(self) -> int:
        """Bytes of the table for each block."""
        return _BLOCK * (
            self.vectors * LANES + (4 if self.uniform else 12 + self.layer.is_asymmetric)
        )

    @property
    def groups(self) -> Parameter:
        """C's `snugfit_helium_groups`."""
        layer, loose = self.layer, len(self.loose) * self.vectors * LANES
        size = len(self.blocks) * self.record + (
            loose + (12 + layer.is_asymmetric) * _BLOCK if loose else 0
        )
        return {"count": layer.groups, "depth": layer.depth, "filters": layer.filters, "size": size}

    def table(self, step: int) -> Parameter:
        """C's `snugfit_helium_products`."""
        table: dict[str, Parameter] = {
            "head": self.head,
            "rest": self.depth - self.head,
            "step": step,
            "channels": len(self.channels),
            "pitch": self.layer.pitch,
            "finish": self.finish.table,
            "first": self.channels.start,
        }
        if self.loose.size:
            table |= {"loose": len(self.loose), "loose_offset": len(self.blocks) * self.record}
        if self.layer.is_unsigned:
            table["is_unsigned"] = 1
        if self.uniform:
            multipliers, factors = (_BLOCK * [field] for field in self.finish.scales[0].tolist())
            table |= {"uniform": 1, "scales": {"multipliers": multipliers, "shifts": factors}}
        return table

    def filters(self, weights: Array) -> Array:
        """Of `weights` that are in the order of a pixel's inputs, channel by channel."""
        head, rest = np.split(weights.reshape(-1, self.depth), [self.head], 1)
        weights = np.hstack([padded(head, 1, LANES), rest]).reshape(-1, self.vectors, LANES)
        layer, words = self.layer, np.column_stack([self.finish.biases, self.finish.scales])
        zero_points = np.zeros((layer.channels, 0), np.int8)
        if layer.is_asymmetric:
            flip = np.int8(-128 * layer.is_unsigned)
            weights = stored_weights(layer, weights) ^ flip
            zero_points = weight_zero_points(layer).astype(np.int8)[:, None] ^ flip

        def records(blocks: Array, *, uniform: bool) -> Array:
            after = words[:, :1], zero_points, words[:, 1 : 1 if uniform else None]
            fields = weights[blocks], *(padded(each[blocks], 1, _BLOCK) for each in after)
            return packing.records(*(field.swapaxes(1, 2) for field in fields))

        parts = (self.blocks, self.uniform), (self.loose[None], False)
        return packing.joined(
            records(first + blocks, uniform=uniform)
            for first in range(0, layer.channels, layer.filters)
            for blocks, uniform in parts
            if blocks.size
        )

    def count(self, pixels: int) -> Counts:
        """Of a call of snugfit_helium_multiply()."""
        blocks, more = len(self.blocks), self.vectors - 1
        counts = 10 * MIXED + bool(self.loose.size) * self._count_any(pixels, 1)
        if not (self.finish.shortcut and blocks) or self.layer.original.rounds_once:
            return counts + bool(blocks) * self._count_any(pixels, blocks)

        pairs, single = divmod(pixels, 2)
        block = scheduled(23 - 2 * self.uniform + 10 * more, 23 + 10 * more)
        pair = scheduled(21, 25) + blocks * scheduled(33, 37)
        if more:
            pair = scheduled(24, 29) + blocks * scheduled(38 + 16 * more, 40 + 17 * more)
        if self.layer.is_asymmetric:
            counts += single * self._count_any(1, blocks)
            pair += scheduled(9 + 5 * more, 11 + 5 * more) + blocks * scheduled(4, 6)
        else:
            counts += single * (40 * MIXED + blocks * block)
        if len(self.channels) % _BLOCK:
            pair += scheduled(4, 4)
        return counts + (scheduled(16, 32) + pairs * pair if pairs else NOTHING)

    def _count_any(self, pixels: int, blocks: int) -> Counts:
        more = self.vectors - 1
        block = scheduled(27 + 11 * more, 30 + 10 * more)
        if not self.finish.shortcut:
            block += scheduled(6, 10)
        pixel = 26 * MIXED + blocks * block
        if self.layer.is_asymmetric:
            pixel += scheduled(6 + 3 * more, 6 + 3 * more) + blocks * scheduled(8, 9)
        return 30 * MIXED + pixels * pixel

    def work_across_rows(self) -> Work:
        """To multiply all pixels of a call at once."""
        width = self.layer.horizontal.outputs
        one, two, four = (self.count(rows * width) for rows in (1, 2, 4))
        row = 0.5 * (four + -1 * two)
        call = two + -2 * row
        return Work(call, row, {2: one + -1 * (call + row)})

    def candidate(
        self,
        lowering: Lowering,
        kernel_of: Callable[["Products"], Kernel],
        filters: Array,
        scratch: int = 0,
        *,
        across_rows: bool,
    ) -> Candidate:
        """For a kernel that pairs pixels within each row, or `across_rows` within each call."""
        function, width = kernel_of(self), self.layer.horizontal.outputs
        if self.layer.groups == 1 and not self.loose.size:
            slicing = Slicing(
                "filters",
                len(self.blocks),
                lambda blocks: kernel_of(replace(self, blocks=self.blocks[blocks])),
            )
            function = replace(function, slicing=slicing)
        # A pixel without a partner takes a whole pass, not half of one.
        per_pixel, unpaired = (0.5, width % 2 / 2) if self.in_pairs else (1, 0)
        return self.layer.candidate(
            lowering,
            function,
            {"filters": filters},
            scratch,
            passes_per_pixel=per_pixel + (0 if across_rows else unpaired / width),
            passes_per_call=unpaired if across_rows else 0,
        )


def pointwise(lowering: Lowering, products: Products) -> Candidate:
    layer = products.layer
    vertical, horizontal = layer.axes
    dense = vertical.stride == 1 and horizontal.inputs == horizontal.stride * horizontal.outputs

    def kernel_of(products: Products) -> Kernel:
        parameters: dict[str, Parameter] = {
            "row_stride": vertical.stride,
            "width": horizontal.outputs,
            "dense": int(dense),
            "groups": products.groups,
            "products": products.table(step=horizontal.stride * layer.groups * layer.depth),
        }
        call, run = 15 * MIXED, 2 * DIVIDE + (20 + 10 * layer.groups) * MIXED
        work = Work(call, run + layer.groups * products.count(horizontal.outputs))
        if dense:
            work = Work(call + run) + layer.groups * products.work_across_rows()
        return kernel(f"pointwise_{layer.variant}_helium", parameters, work)

    filters = products.filters(layer.weights)
    return products.candidate(lowering, kernel_of, filters, across_rows=dense)
