"""The tables and the work of the DSP extension's convolutions."""

from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.asymmetric import stored_weights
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
    BRANCH,
    CHAINED_LOAD,
    DIVIDE,
    FURTHER_WORD,
    LOAD,
    LOAD_USE,
    LOOP,
    MIXED,
    MULTIPLY,
    SCALAR,
    STORE,
    Counts,
    loads,
)
from snugfit.ir.launch import Candidate, Kernel, Parameter, Slicing, Work
from snugfit.ir.tensor import Array, padded

_UNROLLED_STEPS = 6  # SNUGFIT_DSP_UNROLLED_STEPS
_TOTALLED_STEPS = 128  # SNUGFIT_DSP_TOTALLED_STEPS
_TILE_CALL = 2 * (LOAD + STORE + BRANCH) + 29 * FURTHER_WORD + 4 * SCALAR


def convolution(lowering: Lowering, layer: PackableLayer, finish: DspFinish) -> Candidate:
    runs = packing.runs(layer, joined=True)
    weights = _in_steps(layer, runs["bytes"])
    gathered = weights.shape[1]
    if layer.is_asymmetric:
        totals = np.zeros((layer.channels, -(-gathered // _TOTALLED_STEPS), 2), weights.dtype)
        weights = stored_weights(layer, np.concatenate([weights, totals], 1))
    steps = weights.shape[1]
    blocks = _blocks(layer, BLOCK)
    fused = finish.shortcut and layer.filters >= BLOCK and can_fuse(layer, weights, blocks)
    if not fused:
        blocks = _blocks(layer, 2)
    early, late = finish.biases[blocks], finish.biases[blocks[:, :0]]
    if fused:
        early, late = early[:, 0::2], early[:, 1::2]
    pairs = channel_pairs(weights[blocks], fused=fused)
    filters = packing.records(early, pairs, late, blocks[:, 0].astype("<i4"), finish.scales(blocks))

    gather = _count_gather(layer, runs["count"], runs["bytes"])
    two, one = (_count_fused if fused else _count_unfused)(steps, finish)

    def for_blocks(some: range) -> Kernel:
        count = len(some) // layer.groups
        parameters: dict[str, Parameter] = {
            "vertical": layer.vertical.table,
            "runs": runs,
            "pointwise": int(layer.is_pointwise),
            "column": int(_is_column(layer)),
            "width": layer.horizontal.outputs,
            "solid_end": layer.horizontal.inner.stop,
            "steps": steps,
            "skipped": _turns(steps) * _UNROLLED_STEPS - (steps - 1),
            "groups": layer.groups,
            "filters": layer.filters,
            "pitch": layer.pitch,
            "first_channel": int(blocks[some[0], 0]),
            "end_channel": int(blocks[some[-1], -1]) + 1,
            "filters_words": filters.nbytes // WORD // len(blocks) * count,
            "input_zero_point": finish.scaling.input_zero_point,
            "finish": finish.table,
        }
        pair, single = _TILE_CALL + count * two, 20 * MIXED + count * one
        if layer.is_asymmetric:
            parameters |= {"gathered": gathered, "is_unsigned": int(layer.is_unsigned)}
            pair += _count_totals(layer, gathered, 2)
            single += _count_totals(layer, gathered, 1)
        work = layer.groups * (gather + packing.in_pixel_pairs(layer, pair, single))
        name = f"convolution_{layer.variant}_dsp" + "_unfused" * (not fused)
        return kernel(name, parameters, work + finish.amending(layer))

    slicing = Slicing("filters", len(blocks), for_blocks) if layer.groups == 1 else None
    whole = replace(for_blocks(range(len(blocks))), slicing=slicing)
    return layer.candidate(
        lowering,
        whole,
        {"filters": filters},
        scratch=2 * WORD * steps,
        passes_per_pixel=0.5,
        passes_per_call=layer.horizontal.outputs % 2 / 2,
    )


def _blocks(layer: PackableLayer, size: int) -> Array:
    return packing.grouped_blocks(layer, packing.overlapping_blocks(layer.filters, size).clip(0))


def _in_steps(layer: PackableLayer, run: int) -> Array:
    """The weights as [channel, step, 2], in the order in which runs of inputs are gathered."""
    runs = layer.weights.reshape(layer.channels, -1, run)
    words, rest = np.split(runs, [run - run % WORD], 2)
    rest = padded(rest, 2, 2).reshape(*runs.shape[:2], (run % WORD + 1) // 2, 2)
    return np.concatenate([even_then_odd(words), rest], 2).reshape(layer.channels, -1, 2)


def _is_column(layer: PackableLayer) -> bool:
    across = layer.horizontal
    one_run = across.dilation == layer.groups == 1
    return one_run and across.pad == 0 and across.outputs == len(across.inner) == 1


def _turns(steps: int) -> int:
    """Of the fused kernel's unrolled loop, which makes all steps but the first."""
    return max(-(-(steps - 1) // _UNROLLED_STEPS), 1)


def _count_gather(layer: PackableLayer, runs: int, run: int) -> Work:
    """All that a call does outside the micro-kernels. A line has `runs` of `run` inputs."""
    words, rest = divmod(run, WORD)
    vertical, width = layer.vertical, layer.horizontal.outputs
    widen = 2 * (SCALAR + STORE) + unaligned(layer.depth)
    two = words * (loads(2) + 2 * widen + SCALAR + LOOP) + (8 + 5 * rest) * MIXED
    if layer.is_pointwise:
        return Work(75 * MIXED, 2 * DIVIDE + 12 * MIXED + width / 2 * (two + 28 * MIXED))

    lines, inner = vertical.mean_taps, len(layer.horizontal.inner)
    one = words * (LOAD + LOAD_USE + widen + 2 * SCALAR + LOOP) + 3 * rest * MIXED
    padding = (vertical.size - lines) * runs * -(-run // 2) * (LOAD + STORE + LOOP)
    if _is_column(layer):
        return Work(70 * MIXED, 2 * DIVIDE + 60 * MIXED + lines * (one + 12 * MIXED) + padding)

    # Inner windows go in pairs, but the first may have a partner waiting, and the last none.
    alone = min(inner, 1 if width % 2 else inner % 2 or layer.horizontal.inner.start % 2 * 2)
    pairs = (inner - alone) / 2
    line = two + 9 * MIXED if runs == 1 else runs * (two + 5 * MIXED) + 14 * MIXED
    row = pairs * (18 * MIXED + lines * line) + bool(pairs) * 45 * MIXED
    row += (width - 2 * pairs) * (40 * MIXED + runs * (52 * MIXED + lines * (one + 18 * MIXED)))
    if runs == 1:
        # At an edge the run is in pieces, and a word that is partly padding is read by bytes.
        piece = 25 * MIXED + lines * 5 * MIXED
        row += (width - inner) * (1 + 2 * bool(layer.depth % WORD)) * piece
    row += min(width, 2) * padding
    return Work(70 * MIXED, 2 * DIVIDE + 45 * MIXED + row)


def _count_totals(layer: PackableLayer, steps: int, pixels: int) -> Counts:
    step = loads(pixels) + pixels * (SCALAR + layer.is_unsigned * (SCALAR + STORE))
    turns, rest = divmod(steps, 4)
    return 42 * MIXED + steps * step + turns * (SCALAR + LOOP) + rest * (3 * SCALAR + LOOP)


def _count_fused(steps: int, finish: DspFinish) -> tuple[Counts, Counts]:
    """Of a block, for two pixels and for one."""
    two = steps * (loads(4) + 8 * MULTIPLY + 2 * SCALAR) + _turns(steps) * (LOAD + LOAD_USE + LOOP)
    two += 3 * CHAINED_LOAD + loads(5) + 2 * loads(3) + 2 * LOAD + 12 * SCALAR + BRANCH + LOOP
    two += 2 * BLOCK * finish.counts(rectified=finish.rectified)
    products = 4 * MULTIPLY + 2 * SCALAR
    turns, rest = divmod(steps, 8)
    one = turns * (4 * (loads(6) + 2 * products) + 2 * SCALAR + LOOP)
    one += rest * (loads(3) + products + 4 * SCALAR + LOOP)
    return two, one + loads(5) + 38 * MIXED + BLOCK * finish.counts()


def _count_unfused(steps: int, finish: DspFinish) -> tuple[Counts, Counts]:
    loop = sum(divmod(steps, 4)) * (2 * SCALAR + LOOP) + 2 * loads(6) + 27 * MIXED
    two, one = (
        steps * (loads(1 + pixels) + 2 * SCALAR + 2 * pixels * MULTIPLY)
        + 2 * pixels * finish.counts()
        for pixels in (2, 1)
    )
    return two + loop, one + loop
