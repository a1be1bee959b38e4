"""The tables and the work of the DSP extension's convolutions."""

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
from snugfit.cores.counts import BRANCH, FURTHER_WORD, LOAD, MIXED, MULTIPLY, SCALAR, STORE, Counts
from snugfit.ir.launch import Candidate, Kernel, Parameter, Slicing, Work
from snugfit.ir.tensor import Array, padded

_UNROLLED_STEPS = 6  # SNUGFIT_DSP_UNROLLED_STEPS


def convolution(lowering: Lowering, layer: PackableLayer, finish: Finish) -> Candidate:
    runs = packing.runs(layer, joined=True)
    weights = _in_steps(layer, runs["bytes"])
    steps = weights.shape[1]
    blocks = packing.overlapping_blocks(0, layer.channels, BLOCK)
    fused = finish.shortcut and layer.channels >= BLOCK and can_fuse(weights[blocks])
    if not fused:
        blocks = packing.overlapping_blocks(0, layer.channels, 2).clip(0)
    early, late = finish.biases[blocks], finish.biases[blocks[:, :0]]
    if fused:
        early, late = early[:, 0::2], early[:, 1::2]
    pairs = channel_pairs(weights[blocks], fused=fused)
    filters = packing.records(early, pairs, late, blocks[:, 0].astype("<i4"), finish.scales(blocks))

    gather = _count_gather(layer, runs["bytes"])
    two, one = (_count_fused if fused else _count_unfused)(steps, finish)
    two_call = 2 * LOAD + 2 * BRANCH + 2 * STORE + 30 * FURTHER_WORD + 6 * SCALAR

    def for_blocks(some: range) -> Kernel:
        parameters: dict[str, Parameter] = {
            "vertical": layer.vertical.table,
            "runs": runs,
            "steps": steps,
            "channels": layer.channels,
            "first_channel": int(blocks[some[0], 0]),
            "end_channel": int(blocks[some[-1], -1]) + 1,
            "filters_words": filters.size // WORD // len(blocks) * len(some),
            "input_zero_point": finish.scaling.input_zero_point,
            "finish": finish.table,
        }
        pair, single = two_call + len(some) * two, 20 * MIXED + len(some) * one
        work = gather + packing.in_pixel_pairs(layer, pair, single)
        return kernel("convolution_int8_dsp" + "_unfused" * (not fused), parameters, work)

    slicing = Slicing("filters", len(blocks), for_blocks)
    whole = replace(for_blocks(range(len(blocks))), slicing=slicing)
    return layer.candidate(
        lowering,
        whole,
        {"filters": filters},
        scratch=2 * WORD * steps,
        passes_per_pixel=0.5,
        passes_per_call=layer.horizontal.outputs % 2 / 2,
    )


def _in_steps(layer: PackableLayer, run: int) -> Array:
    """The weights as [channel, step, 2], in the order in which runs of inputs are gathered."""
    runs = layer.weights.reshape(layer.channels, -1, run)
    words, rest = np.split(runs, [run - run % WORD], 2)
    rest = padded(rest, 2, 2).reshape(*runs.shape[:2], (run % WORD + 1) // 2, 2)
    return np.concatenate([even_then_odd(words), rest], 2).reshape(layer.channels, -1, 2)


def _count_gather(layer: PackableLayer, run: int) -> Work:
    """All that a call does outside the micro-kernels."""
    words, steps = run // WORD, (run % WORD + 1) // 2
    rows, width = layer.vertical.size, layer.horizontal.outputs
    runs = layer.taps * layer.depth // run
    word = 2 * (SCALAR + STORE)
    turn = BRANCH + 3 * SCALAR
    in_pair = 0.5 * (30 * MIXED + rows * (14 * MIXED + words * (loads(2) + 2 * word + turn)))
    in_pair += 0.5 * rows * steps * 14 * MIXED
    alone = 30 * MIXED + rows * (14 * MIXED + words * (LOAD + word + turn) + steps * 10 * MIXED)
    at_edge = 60 * MIXED + runs * (28 * MIXED + words * 12 * MIXED + steps * 16 * MIXED)
    solid = packing.inner_share(layer)
    # A run of solid windows leaves one of them alone on average, and all if it is one long.
    lone = min(1, 1 / max(len(layer.horizontal.inner), 1)) if width % 2 or solid < 1 else 0
    pixel = solid * ((1 - lone) * in_pair + lone * alone) + (1 - solid) * at_edge
    return Work(50 * MIXED, 60 * MIXED + width * pixel)


def _count_fused(steps: int, finish: Finish) -> tuple[Counts, Counts]:
    """Of a block, for two pixels and for one."""
    turns = max(-(-(steps - 1) // _UNROLLED_STEPS), 1)
    two = steps * (loads(4) + 8 * MULTIPLY + 2 * SCALAR) + turns * (LOAD + SCALAR + BRANCH)
    two += 5 * LOAD + loads(15) + BRANCH + 13 * SCALAR + -1 * LOAD
    two += 8 * finish.counts(rectified=finish.rectified)
    products = 4 * MULTIPLY + 2 * SCALAR
    turns, rest = divmod(steps, 8)
    one = turns * (4 * (loads(6) + 2 * products) + BRANCH + 3 * SCALAR)
    one += rest * (loads(3) + products + BRANCH + 4 * SCALAR)
    return two, one + 2 * loads(4) + 28 * MIXED + 4 * finish.counts()


def _count_unfused(steps: int, finish: Finish) -> tuple[Counts, Counts]:
    turns, rest = divmod(steps, 4)
    loop = (turns + rest) * (BRANCH + 3 * SCALAR) + 28 * MIXED
    two, one = (
        steps * (loads(1 + pixels) + 2 * SCALAR + 2 * pixels * MULTIPLY)
        + 2 * pixels * (finish.counts() + 2 * MIXED)
        for pixels in (2, 1)
    )
    return two + loop, one + loop
