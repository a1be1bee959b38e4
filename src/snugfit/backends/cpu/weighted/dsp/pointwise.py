"""The tables and the work of the DSP extension's fully connected kernels."""

from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.asymmetric import stored_weights, weight_zero_points
from snugfit.backends.cpu.weighted.dsp.layout import (
    BLOCK,
    WORD,
    DspFinish,
    can_fuse,
    channel_pairs,
    even_then_odd,
    unaligned,
)
from snugfit.backends.cpu.weighted.packable import PackableLayer
from snugfit.cores.counts import (
    CHAINED_LOAD,
    LOAD,
    LOAD_USE,
    LONG_MULTIPLY,
    LOOP,
    MIXED,
    MULTIPLY,
    NOTHING,
    SCALAR,
    STORE,
    Counts,
    loads,
)
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.tensor import Array, padded


def pointwise(lowering: Lowering, layer: PackableLayer, finish: DspFinish) -> list[Candidate]:
    """One without scratch, and for one vector another that widens it for the fused channels."""
    if layer.is_asymmetric:
        return [_asymmetric(lowering, layer)]
    weights = _in_words(layer)
    words = weights.shape[1] // WORD
    full = np.arange(layer.channels - layer.channels % BLOCK).reshape(-1, BLOCK)
    fused = full.size if finish.shortcut and can_fuse(layer, weights, full) else 0
    uniform = finish.scaling.uniform

    def records(blocks: Array) -> Array:
        biases = finish.biases[blocks]
        scales = finish.scales(padded(blocks, 1, BLOCK))
        if blocks[0, 0] >= fused:
            by_word = weights[blocks].reshape(*blocks.shape, words, WORD).swapaxes(1, 2)
            return packing.records(padded(biases, 1, BLOCK), by_word, scales)
        pairs = channel_pairs(even_then_odd(weights[blocks]), fused=True)
        fields = biases[:, 0::2], pairs, biases[:, 1::2]
        return packing.records(*fields) if uniform else packing.records(*fields, scales)

    filters = packing.joined(map(records, packing.split_blocks(layer.channels, BLOCK)))
    parameters: dict[str, Parameter] = {
        "depth": layer.depth,
        "channels": layer.channels,
        "fused": fused,
        "multiplier": int(finish.multipliers[0]) if uniform else 0,
        "shift": int(finish.shifts[0]),
        "finish": finish.table,
    }
    results = BLOCK * finish.counts() + (NOTHING if uniform else loads(5) + 3 * SCALAR)

    def candidate(name: str, vector: Counts, block: Counts, scratch: int = 0) -> Candidate:
        vector += fused // BLOCK * (block + results) + _count_unfused(layer, finish, fused, words)
        work = Work(15 * MIXED, 20 * MIXED + layer.horizontal.outputs * vector)
        function = kernel(name, parameters, work)
        return layer.candidate(lowering, function, {"filters": filters}, scratch)

    word = loads(5) + unaligned(layer.depth) + 6 * SCALAR + 8 * MULTIPLY
    block = _count_loop(words, 4, word, 2 * SCALAR) + 28 * MIXED
    plain = candidate("pointwise_int8_dsp", bool(fused) * 55 * MIXED, block)
    if not (fused and layer.is_one_pixel):
        return [plain]
    widen = words * (LOAD + LOAD_USE + 2 * STORE + 3 * SCALAR + LOOP)
    block = _count_loop(words, 8, loads(6) + 4 * SCALAR + 8 * MULTIPLY, NOTHING)
    block += 4 * CHAINED_LOAD + loads(7) + 3 * SCALAR + LOOP
    block += words % 8 * LOAD + bool(words % 8) * (LOAD + 2 * LOOP)
    widened = candidate("pointwise_int8_dsp_widened", widen + 65 * MIXED, block, 2 * WORD * words)
    return [plain, replace(widened, spends_ram=True)]


def _asymmetric(lowering: Lowering, layer: PackableLayer) -> Candidate:
    scaling, weights = layer.original.requantization, stored_weights(layer, _in_words(layer))
    assert scaling
    words, biases = weights.shape[1] // WORD, packing.folded_biases(layer, scaling)
    zero_points, shifts = (x.astype(np.int8) for x in (weight_zero_points(layer), scaling.shifts))

    def records(blocks: Array) -> Array:
        by_word = weights[blocks].reshape(*blocks.shape, words, WORD).swapaxes(1, 2)
        full = padded(blocks, 1, BLOCK)
        multipliers = scaling.multipliers[full].astype("<i4")
        return packing.records(biases[full], by_word, zero_points[full], multipliers, shifts[full])

    filters = packing.joined(map(records, packing.split_blocks(layer.channels, BLOCK)))
    parameters: dict[str, Parameter] = {
        "depth": layer.depth,
        "channels": layer.channels,
        "is_unsigned": int(layer.is_unsigned),
        "rounds_once": int(layer.original.rounds_once),
        "range": scaling.range,
    }
    vector = 35 * MIXED + words * (LOAD + LOAD_USE + 2 * MULTIPLY + 3 * SCALAR + LOOP)
    vector += _count_unfused_sums(layer, layer.channels, words)
    vector += layer.channels * (LONG_MULTIPLY + MULTIPLY + 33 * MIXED)
    work = Work(15 * MIXED, 20 * MIXED + layer.horizontal.outputs * vector)
    function = kernel("pointwise_asymmetric_dsp", parameters, work)
    return layer.candidate(lowering, function, {"filters": filters})


def _in_words(layer: PackableLayer) -> Array:
    """The weights by channel. Those that fill no word come first, in one of their own."""
    head, rest = np.split(layer.weights.reshape(layer.channels, -1), [layer.depth % WORD], 1)
    return np.hstack([padded(head, 1, WORD), rest])


def _count_loop(words: int, unrolled: int, word: Counts, advance: Counts) -> Counts:
    """An unrolled loop, and one for the words that fill no turn of it."""
    return words * word + sum(divmod(words, unrolled)) * (advance + LOOP)


def _count_unfused(layer: PackableLayer, finish: DspFinish, fused: int, words: int) -> Counts:
    if fused == layer.channels:
        return NOTHING
    channels = layer.channels - fused
    return 45 * MIXED + _count_unfused_sums(layer, channels, words) + channels * finish.counts()


def _count_unfused_sums(layer: PackableLayer, channels: int, words: int) -> Counts:
    full, lanes = divmod(channels, BLOCK)
    word = loads(5) + unaligned(layer.depth) + 10 * SCALAR + 8 * MULTIPLY
    blocks = full * (_count_loop(words, 4, word, 2 * SCALAR) + 45 * MIXED)
    blocks += bool(lanes) * (_count_loop(words, 2, word, 8 * MIXED) + (30 + 25 * lanes) * MIXED)
    return blocks
