"""The tables and the work of the DSP extension's fully connected kernels."""

from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.dsp_layout import (
    BLOCK,
    WORD,
    Finish,
    can_fuse,
    channel_pairs,
    even_then_odd,
    loads,
)
from snugfit.backends.cpu.weighted.packable import PackableLayer
from snugfit.cores.counts import BRANCH, LOAD, MIXED, MULTIPLY, SCALAR, STORE, Counts
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.tensor import Array, padded


def pointwise(lowering: Lowering, layer: PackableLayer, finish: Finish) -> list[Candidate]:
    """One without scratch, and if there are fused channels one that widens the inputs for them."""
    head, rest = np.split(layer.weights.reshape(layer.channels, -1), [layer.depth % WORD], 1)
    weights = np.hstack([padded(head, 1, WORD), rest])
    words = weights.shape[1] // WORD
    full = np.arange(layer.channels - layer.channels % BLOCK).reshape(-1, BLOCK)
    fused = full.size if finish.shortcut and can_fuse(even_then_odd(weights[full])) else 0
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

    filters = np.concatenate([*map(records, packing.split_blocks(layer.channels, BLOCK))])
    parameters: dict[str, Parameter] = {
        "depth": layer.depth,
        "channels": layer.channels,
        "fused": fused,
        "multiplier": int(finish.multipliers[0]) if uniform else 0,
        "shift": int(finish.shifts[0]),
        "finish": finish.table,
    }
    products = 8 * MULTIPLY + 4 * SCALAR
    results = BLOCK * finish.counts() + (25 * MIXED if uniform else 25 * MIXED + 2 * loads(4))

    def candidate(name: str, vector: Counts, block: Counts, scratch: int = 0) -> Candidate:
        vector += fused // BLOCK * (block + results) + _count_unfused(layer, finish, fused, words)
        work = Work(15 * MIXED, 25 * MIXED + layer.horizontal.outputs * (45 * MIXED + vector))
        function = kernel(name, parameters, work)
        return layer.candidate(lowering, function, {"filters": filters}, scratch)

    block = _count_loop(words, 4, loads(5) + 2 * SCALAR + products)
    plain = candidate("pointwise_int8_dsp", Counts(), block)
    if not fused:
        return [plain]
    widen = words * (LOAD + 2 * STORE + 4 * SCALAR + BRANCH)
    block = _count_loop(words, 8, loads(6) + products)
    widened = candidate("pointwise_int8_dsp_widened", widen, block, 2 * WORD * words)
    return [plain, replace(widened, spends_ram=True)]


def _count_loop(words: int, unrolled: int, word: Counts) -> Counts:
    return words * word + sum(divmod(words, unrolled)) * (BRANCH + 3 * SCALAR)


def _count_unfused(layer: PackableLayer, finish: Finish, fused: int, words: int) -> Counts:
    full, lanes = divmod(layer.channels - fused, BLOCK)
    word = loads(5) + 10 * SCALAR + 8 * MULTIPLY
    blocks = full * (_count_loop(words, 2, word) + 40 * MIXED)
    blocks += bool(lanes) * (_count_loop(words, 1, word) + (70 + 10 * lanes) * MIXED)
    return blocks + (layer.channels - fused) * (finish.counts() + 2 * LOAD)
