"""Helium's depthwise kernels. taps.h and any_taps.h give their tables' order."""

import math

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.helium.finish import Finish, scheduled
from snugfit.backends.cpu.weighted.packable import MAX_TAPS, PackableLayer
from snugfit.cores.counts import DIVIDE, MIXED
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.tensor import Array

MOST_PASSES = 2**16 // 8  # the results of a block are scattered by offsets of 16 bits
_WIDE, _NARROW = 16, 8  # channels in a block
_PRODUCT_OFFSET = 127 * 128  # SNUGFIT_PRODUCT_OFFSET


def depthwise(lowering: Lowering, layer: PackableLayer, finish: Finish) -> list[Candidate]:
    channels = layer.groups
    whole = channels // _WIDE * _WIDE if finish.shortcut and layer.filters == 1 else 0
    # One more wide block, which repeats some channels, is faster than two narrow ones.
    wide = channels if whole and channels - whole > _NARROW else whole
    vertical, horizontal = layer.axes
    sums: dict[str, Parameter] = {
        "taps": layer.taps,
        "channels": channels,
        "wide": whole,
        "step": horizontal.stride * channels,
        "pitch": layer.pitch,
        "finish": finish.table,
        "passes": layer.filters,
        "is_unsigned": int(layer.is_unsigned),
    }
    parameters: dict[str, Parameter] = {
        "vertical": vertical.table,
        "columns": horizontal.size,
        "spacing": horizontal.dilation * channels,
        "pad": horizontal.pad * channels,
        "width": horizontal.outputs,
        "inner_first": horizontal.inner.start,
        "inner_count": max(len(horizontal.inner), 1),
        "sums": sums,
    }
    name = "depthwise_int8_helium" if _is_usual(layer) else "depthwise_any_helium"
    function = kernel(name, parameters, _work(layer, finish, wide))
    tables = packing.tap_tables(layer, _filters(layer, finish, wide))
    return [layer.candidate(lowering, function, tables)]


def _is_usual(layer: PackableLayer) -> bool:
    # The odd channels' sums saturate, so they must keep clear of int32's limits on their way.
    clear = np.abs(layer.biases.astype(float)).max() + layer.taps * 2**16 < 2**31
    return bool(clear) and layer.filters == 1 and layer.taps <= MAX_TAPS and not layer.is_asymmetric


def _filters(layer: PackableLayer, finish: Finish, wide: int) -> Array:
    usual = _is_usual(layer)
    weights = layer.weights.reshape(layer.channels, -1).astype(np.int8 if usual else "<i2")
    biases = finish.biases.astype(np.int64) - usual * layer.taps * _PRODUCT_OFFSET

    def records(blocks: Array) -> Array:
        lanes = blocks.reshape(len(blocks), -1, 4, 2)  # [block, eight, word, half]
        even, odd = biases[lanes[..., 0]], biases[lanes[..., 1]]
        first_sums = np.stack([even + usual * (odd << 16), odd], 2).astype("<i4")
        return packing.records(
            first_sums, weights[blocks].swapaxes(1, 2), np.moveaxis(finish.scales[lanes], 2, -1)
        )

    # A narrow block's spare lanes repeat the last channel, and are neither loaded nor stored.
    narrow = np.arange(wide, layer.groups, _NARROW)[:, None] + np.arange(_NARROW)
    parts = packing.overlapping_blocks(wide, _WIDE), narrow.clip(max=layer.groups - 1)
    passes = range(layer.filters)
    return packing.joined(
        records(blocks * layer.filters + n) for n in passes for blocks in parts if blocks.size
    )


def _work(layer: PackableLayer, finish: Finish, wide: int) -> Work:
    vertical, horizontal = layer.axes
    taps, narrow_blocks = layer.taps, layer.filters * math.ceil((layer.groups - wide) / _NARROW)
    block = scheduled(13 * taps + 39, 12 * taps + 46)
    narrow = scheduled(9 * taps + 28, 8 * taps + 33)
    if not _is_usual(layer):
        block = scheduled(15 * taps + 46, 15 * taps + 54)
        narrow = scheduled(10 * taps + 42, 10 * taps + 50 + 8 * (layer.filters > 1))
    if not finish.shortcut:
        narrow += scheduled(12, 30)
    pixel = math.ceil(wide / _WIDE) * block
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
