"""The tables and the work of the DSP extension's depthwise convolutions."""

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.dsp.layout import BLOCK, WORD, DspFinish, unaligned
from snugfit.backends.cpu.weighted.packable import MAX_TAPS, PackableLayer
from snugfit.cores.counts import (
    BRANCH,
    FURTHER_WORD,
    LOAD,
    LOAD_USE,
    LOOP,
    MIXED,
    MULTIPLY,
    SCALAR,
    STORE,
    loads,
)
from snugfit.ir.launch import Candidate, Parameter, Work

_STRIP = 12  # SNUGFIT_DSP_STRIP
_WINDOWS = 4  # that the sliding kernel takes at a time
_UNROLLED_PAIRS = 4  # of taps


def depthwise(lowering: Lowering, layer: PackableLayer, finish: DspFinish) -> list[Candidate]:
    across = layer.horizontal
    slides = (layer.vertical.size, across.size, across.stride, across.dilation) == (3, 3, 1, 1)
    slides &= finish.shortcut and layer.filters == 1 and across.outputs >= _WINDOWS
    slides &= layer.pitch == layer.channels
    kinds = (_by_taps, _sliding) if slides else (_by_taps,)
    return [kind(lowering, layer, finish) for kind in kinds]


def _by_taps(lowering: Lowering, layer: PackableLayer, finish: DspFinish) -> Candidate:
    blocks = packing.depthwise_blocks(layer, BLOCK)
    weights = layer.weights.reshape(layer.channels, -1)[blocks].astype("<i2")
    odd, paired = np.split(weights, [layer.taps % 2], 2)
    filters = packing.records(
        blocks[:, 0].astype("<i4"),
        finish.biases[blocks],
        odd.sum(2, dtype="<i2")[:, [0, 2, 1, 3]],
        paired.reshape(len(blocks), BLOCK, layer.taps // 2, 2).swapaxes(1, 2),
        finish.scales(blocks),
    )
    parameters: dict[str, Parameter] = {
        "shape": packing.tap_shape(layer),
        "taps": layer.taps,
        "channels": layer.groups,
        "pitch": layer.pitch,
        "passes": layer.filters,
        "filters_words": filters.nbytes // WORD,
        "is_unsigned": int(layer.is_unsigned),
        "finish": finish.table,
    }

    pairs = layer.taps // 2
    pair = (
        loads(8)
        + 6 * SCALAR
        + 4 * MULTIPLY
        + (2 * pairs + 1) / max(pairs, 1) * unaligned(layer.groups)
    )
    block = pairs * pair + loads(10) + 2 * SCALAR + 4 * MULTIPLY + loads(7) + 3 * SCALAR
    if finish.shortcut and layer.filters == 1 and pairs:
        block += -(-pairs // _UNROLLED_PAIRS) * (LOAD + LOAD_USE + LOOP)
        block += STORE + loads(4) + 2 * BRANCH + 4 * SCALAR
        block += BLOCK * finish.counts(rectified=finish.rectified and not layer.is_unsigned)
        table = 40 * MIXED + 50 * FURTHER_WORD + len(blocks) * (2 * LOAD + 3 * SCALAR)
    else:
        block += pairs * (LOOP + 3 * SCALAR) + 25 * MIXED + BLOCK * finish.counts()
        table = 30 * MIXED + len(blocks) * 15 * MIXED
    row = packing.count_tap_tables(layer, table) + layer.horizontal.outputs * len(blocks) * block
    usual = layer.taps <= MAX_TAPS and not layer.is_unsigned
    work = Work(20 * MIXED, row) + finish.amending(layer)
    function = kernel("depthwise_int8_dsp" if usual else "depthwise_any_dsp", parameters, work)
    return layer.candidate(lowering, function, packing.tap_tables(layer, filters))


def _sliding(lowering: Lowering, layer: PackableLayer, finish: DspFinish) -> Candidate:
    blocks = packing.depthwise_blocks(layer, BLOCK)
    weights = layer.weights[..., 0].astype("<i2")
    each = packing.records(
        finish.biases,
        weights[:, :2].swapaxes(1, 2),
        weights[:, 2, [0, 1, 1, 2]],
        finish.multipliers,
        finish.shifts.astype("<i4"),
    )
    filters = packing.records(blocks[:, 0].astype("<i4"), each[blocks])
    width = layer.horizontal.outputs
    parameters: dict[str, Parameter] = {
        "shape": packing.tap_shape(layer, columns=_STRIP + 2),
        "width": width,
        "channels": layer.channels,
        "filters_words": filters.nbytes // WORD,
        "is_unsigned": int(layer.is_unsigned),
        "finish": finish.table,
    }

    turns = -(-width // _WINDOWS)
    strips = -(-(width - width % _WINDOWS) // _STRIP) + bool(width % _WINDOWS)
    two_columns = (
        loads(12) + 3 * (6 * SCALAR + 4 * STORE + 2 * unaligned(layer.groups)) + 2 * SCALAR + LOOP
    )
    turn = loads(8) + loads(2) + 2 * loads(5) + 20 * MULTIPLY + 5 * SCALAR + LOOP + 7 * FURTHER_WORD
    turn += _WINDOWS * finish.counts(rectified=finish.rectified)
    block = (2 * turns + strips) * two_columns + BLOCK * turns * turn + strips * 88 * MIXED
    row = 45 * MIXED + strips * packing.count_tap_table(layer, _STRIP + 2) + len(blocks) * block
    function = kernel("depthwise_int8_dsp_sliding", parameters, Work(20 * MIXED, row))
    tables = packing.tap_tables(layer, filters)
    return layer.candidate(lowering, function, tables, passes_per_pixel=turns / width)
