"""Helium's depthwise kernel. helium_taps.h gives the order of its table."""

import math

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.helium_finish import Finish, scheduled
from snugfit.backends.cpu.weighted.packable import PackableLayer
from snugfit.cores.counts import DIVIDE, MIXED
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.tensor import Array, padded

_WIDE, _NARROW = 16, 8  # channels in a block
_PRODUCT_OFFSET = 127 * 128  # SNUGFIT_PRODUCT_OFFSET


def depthwise(lowering: Lowering, layer: PackableLayer, finish: Finish) -> list[Candidate]:
    # The odd channels' sums saturate, so they must keep clear of int32's limits on their way.
    if np.abs(layer.biases.astype(float)).max() + layer.taps * 2**16 >= 2**31:
        return []
    whole = layer.channels // _WIDE * _WIDE if finish.shortcut else 0
    # One more wide block, which repeats some channels, is faster than two narrow ones.
    wide = layer.channels if whole and layer.channels - whole > _NARROW else whole
    vertical, horizontal = layer.axes
    sums: dict[str, Parameter] = {
        "taps": layer.taps,
        "channels": layer.channels,
        "wide": whole,
        "step": horizontal.stride * layer.channels,
        "pitch": layer.pitch,
        "finish": finish.table,
    }
    parameters: dict[str, Parameter] = {
        "vertical": vertical.table,
        "columns": horizontal.size,
        "spacing": horizontal.dilation * layer.channels,
        "pad": horizontal.pad * layer.channels,
        "width": horizontal.outputs,
        "inner_first": horizontal.inner.start,
        "inner_count": max(len(horizontal.inner), 1),
        "sums": sums,
    }
    tables = {
        "filters": _filters(layer, finish, wide),
        "padding": np.full(layer.channels, layer.original.values.zero, np.int8),
    }
    function = kernel("depthwise_int8_helium", parameters, _work(layer, finish, wide))
    return [layer.candidate(lowering, function, tables)]


def _filters(layer: PackableLayer, finish: Finish, wide: int) -> Array:
    weights = padded(layer.weights.reshape(layer.channels, -1), 0, _NARROW)
    biases = padded(finish.biases, 0, _NARROW).astype(np.int64) - layer.taps * _PRODUCT_OFFSET
    scales = padded(finish.scales, 0, _NARROW)

    def records(blocks: Array) -> Array:
        lanes = blocks.reshape(len(blocks), -1, 4, 2)  # [block, eight, word, half]
        even, odd = biases[lanes[..., 0]], biases[lanes[..., 1]]
        first_sums = np.stack([even + (odd << 16), odd], 2).astype("<i4")
        return packing.records(
            first_sums, weights[blocks].swapaxes(1, 2), np.moveaxis(scales[lanes], 2, -1)
        )

    narrow = np.arange(wide, layer.channels, _NARROW)[:, None] + np.arange(_NARROW)
    parts = packing.overlapping_blocks(wide, _WIDE), narrow
    return np.concatenate([records(blocks) for blocks in parts if blocks.size])


def _work(layer: PackableLayer, finish: Finish, wide: int) -> Work:
    vertical, horizontal = layer.axes
    taps, narrow_blocks = layer.taps, math.ceil((layer.channels - wide) / _NARROW)
    narrow = scheduled(9 * taps + 28, 8 * taps + 33)
    if not finish.shortcut:
        narrow += scheduled(12, 30)
    pixel = math.ceil(wide / _WIDE) * scheduled(13 * taps + 39, 12 * taps + 46)
    pixel += narrow_blocks * narrow
    # Each of these takes a call for each table of taps, and a loop over the table's pixels.
    wide_parts = bool(wide) + bool(wide % _WIDE)
    pixel += wide_parts * 11 * MIXED
    pointers = math.ceil(horizontal.size / 4) * (20 * MIXED + vertical.mean_taps * scheduled(9, 7))
    table = pointers + (42 + 36 * wide_parts + 44 * narrow_blocks) * MIXED
    # In an average row.
    shared = max(len(horizontal.inner) - 1, 0) * len(vertical.inner) / vertical.outputs
    row = 2 * DIVIDE + 62 * MIXED + (horizontal.outputs - shared) * table
    return Work(28 * MIXED, row + horizontal.outputs * pixel)
