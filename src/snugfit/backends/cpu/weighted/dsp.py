"""Provides the int8 kernels for Arm's DSP extension."""

from dataclasses import dataclass

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.geometry import Matrices
from snugfit.backends.cpu.weighted.layer import Requantization, WeightedLayer
from snugfit.backends.cpu.weighted.packable import PackableLayer, packable
from snugfit.backends.cpu.weighted.packing import split_blocks
from snugfit.cores import Feature
from snugfit.cores.counts import BRANCH, LOAD, MULTIPLY, SCALAR, STORE, Counts
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.tensor import Array, padded
from snugfit.sizes import align_up

_WORD = 4


@dataclass(frozen=True, eq=False)
class _Finish:
    biases: Array
    scales: Array  # [channel, 2]
    table: Parameter  # C's `snugfit_dsp_finish`
    shortcut: bool

    @property
    def counts(self) -> Counts:
        """Of one result."""
        return LOAD + MULTIPLY + STORE + (4 if self.shortcut else 29) * SCALAR


def provide(lowering: Lowering, weighted: WeightedLayer) -> list[Candidate]:
    scaling = weighted.requantization
    if not (lowering.core.has(Feature.SIMD32) and scaling and (layer := packable(weighted))):
        return []
    if layer.is_depthwise(_WORD):
        return [_depthwise(lowering, layer, scaling)]
    if layer.groups > 1:
        return []
    # Widening the inputs pays only where two pixels share the weights.
    lone_pixel = all(axis.inputs == axis.outputs == 1 for axis in layer.axes)
    if isinstance(weighted.geometry, Matrices) or (lone_pixel and layer.is_pointwise):
        return [_pointwise(lowering, layer, scaling)]
    return [_convolution(lowering, layer, scaling)]


def _finish(layer: PackableLayer, scaling: Requantization) -> _Finish:
    multipliers, shifts = scaling.multipliers, scaling.shifts
    # The shortcut cannot multiply by zero, but 2^-33 rounds every sum to zero as well.
    right_shifts = np.where(multipliers, -shifts, 32)
    shortcut = (scaling.low, scaling.high) == (-128, 127) and right_shifts.min() > 0
    if shortcut:
        multipliers, shifts = 2 * np.maximum(multipliers, 2**30), right_shifts - 1
    table: dict[str, Parameter] = {
        "shortcut": 2 * scaling.zero_point + 1 if shortcut else 0,
        "range": scaling.range,
    }
    scales = np.stack([multipliers, shifts], 1).astype("<i4")
    return _Finish(packing.folded_biases(layer, scaling), scales, table, bool(shortcut))


def _can_fuse(weights: Array) -> bool:
    """Whether fused channel pairs, from [channel, input], fit their halves and their sums."""
    first, second = (weights[parity::2].astype(np.int64) for parity in (0, 1))
    halves_fit = (256 * second + first >= -(2**15)).all()
    return bool(halves_fit and (128 * np.abs(second).sum(1) < 2**23).all())


def _channel_pairs(weights: Array, *, fused: bool) -> Array:
    """From [channel, word, input] to int16 as [pair, word, even or odd inputs, half]."""
    halves = weights.reshape(len(weights), -1, 2, 2).swapaxes(2, 3).astype(np.int32)
    first, second = halves[0::2], halves[1::2]
    packed: Array = 256 * second + (first if fused else first & 0xFF)
    return packed.astype("<i2")


def _convolution(lowering: Lowering, layer: PackableLayer, scaling: Requantization) -> Candidate:
    finish, runs = _finish(layer, scaling), packing.runs(layer, joined=True)
    weights = padded(layer.weights.reshape(layer.channels, -1, runs["bytes"]), 2, _WORD)
    words = int(weights[0].size) // _WORD
    fused = finish.shortcut and layer.channels % 2 == 0
    fused = fused and _can_fuse(weights.reshape(layer.channels, -1))
    early, late = np.split(padded(finish.biases, 0, 2).reshape(-1, 2), [1 if fused else 2], 1)
    pairs = _channel_pairs(padded(weights, 0, 2), fused=fused)
    filters = packing.records(early, pairs, late, padded(finish.scales, 0, 2).reshape(-1, 4))
    parameters: dict[str, Parameter] = {
        "vertical": layer.vertical.table,
        "runs": runs | {"bytes": align_up(runs["bytes"], _WORD)},
        "words": words,
        "channels": layer.channels,
        "input_zero_point": scaling.input_zero_point,
        "fused": int(fused),
        "finish": finish.table,
    }

    inner, run_count = packing.inner_share(layer), int(weights.shape[1])
    gather = 28 + inner * (16 * run_count + 5.5 * words)
    gather += (1 - inner) * (25 + 50 * run_count + 10 * words)
    blocks = align_up(layer.channels, 2) // 2
    # For a word of inputs and a pair of channels. The fused loop is unrolled twice as far.
    widen = 0.25 * BRANCH + 2.25 * SCALAR if fused else 0.5 * BRANCH + 4.5 * SCALAR
    two = 25 * SCALAR + words * (3 * LOAD + 8 * MULTIPLY + widen) + 4 * finish.counts
    one = 16 * SCALAR + words * (2 * LOAD + 4 * MULTIPLY + widen) + 2 * finish.counts
    work = Work(25 * SCALAR, (65 + layer.horizontal.outputs * gather) * SCALAR)
    work += packing.in_pixel_pairs(layer, 35 * SCALAR + blocks * two, 25 * SCALAR + blocks * one)
    function = kernel("convolution_int8_dsp", parameters, work)
    return layer.candidate(lowering, function, {"filters": filters}, scratch=16 * words)


def _pointwise(lowering: Lowering, layer: PackableLayer, scaling: Requantization) -> Candidate:
    finish = _finish(layer, scaling)
    head, rest = np.split(layer.weights.reshape(layer.channels, -1), [layer.depth % _WORD], 1)
    weights = np.hstack([padded(head, 1, _WORD), rest]).reshape(layer.channels, -1, _WORD)
    whole = layer.channels - layer.channels % 4
    fused = whole > 0 and _can_fuse(weights[:whole].reshape(whole, -1))

    def records(blocks: Array) -> Array:
        biases, scales = finish.biases[blocks], finish.scales[blocks]
        if not fused or blocks.shape[1] < 4:
            return packing.records(padded(biases, 1, 4), weights[blocks].swapaxes(1, 2), scales)
        pairs = (
            _channel_pairs(weights[:whole], fused=True)
            .reshape(len(blocks), 2, -1, 4)
            .swapaxes(1, 2)
        )
        return packing.records(biases[:, 0::2], pairs, biases[:, 1::2], scales)

    parts = map(records, split_blocks(layer.channels, 4))
    # A block of one channel reads three words past its last weight, and its scale has only two.
    filters = np.concatenate([*parts, np.zeros(_WORD, np.uint8)])
    parameters: dict[str, Parameter] = {"depth": layer.depth, "channels": layer.channels}
    parameters |= {"fused": int(fused), "finish": finish.table}
    word = 3 * LOAD + 8 * MULTIPLY + 0.25 * BRANCH + (6.55 if fused else 10.75) * SCALAR
    products = align_up(layer.channels, 4) // 4 * (28 * SCALAR + weights.shape[1] * word)
    pixel = 45 * SCALAR + products + layer.channels * finish.counts
    work = Work(20 * SCALAR, 20 * SCALAR + layer.horizontal.outputs * pixel)
    function = kernel("pointwise_int8_dsp", parameters, work)
    return layer.candidate(lowering, function, {"filters": filters})


def _depthwise(lowering: Lowering, layer: PackableLayer, scaling: Requantization) -> Candidate:
    finish, blocks = _finish(layer, scaling), packing.depthwise_blocks(layer, _WORD)
    weights = layer.weights.reshape(layer.channels, -1)[blocks].astype("<i2")
    single, paired = np.split(weights, [layer.taps % 2], 2)
    paired = paired.reshape(len(blocks), _WORD, layer.taps // 2, 2).swapaxes(1, 2)
    single = single[:, [0, 2, 1, 3]]
    filters = packing.records(finish.biases[blocks], single, paired, finish.scales[blocks])
    parameters = packing.passes(layer, filters)
    parameters["finish"] = finish.table
    usual = layer.taps == 9 and layer.filters == 1 and finish.shortcut
    tap = 3 * LOAD + 2 * MULTIPLY + (3 * SCALAR if usual else 0.5 * BRANCH + 4 * SCALAR)
    block = (14 if usual else 32) * SCALAR + layer.taps * tap + 4 * finish.counts
    pixel = 15 * SCALAR + len(blocks) * block
    return packing.depthwise(lowering, layer, "depthwise_int8_dsp", parameters, filters, pixel)
