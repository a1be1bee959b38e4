"""Chooses among the kernels for Arm's DSP extension, and lays their constants out."""

from dataclasses import dataclass

import numpy as np

from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.layer import Layer, Rescale
from snugfit.backends.cpu.weighted.method import Method, kernel, padded, round_up, split_blocks
from snugfit.ir.launch import Parameter
from snugfit.ir.tensor import Array

_WORD = 4


@dataclass(frozen=True, eq=False)
class _Finish:
    biases: Array
    scales: Array  # [channel, 2]
    table: Parameter  # C's `snugfit_dsp_finish`
    shortcut: bool

    @property
    def cost(self) -> int:
        """Of one result."""
        return 7 if self.shortcut else 32


def choose(layer: Layer, rescale: Rescale) -> Method | None:
    if packing.is_depthwise(layer, _WORD):
        return _depthwise(layer, rescale)
    if layer.groups > 1:
        return None
    # Widening the inputs pays only where two pixels share the weights.
    lone_pixel = all(axis.inputs == axis.outputs == 1 for axis in layer.axes)
    if layer.fully_connected or (lone_pixel and packing.is_pointwise(layer)):
        return _pointwise(layer, rescale)
    return _convolution(layer, rescale)


def _finish(layer: Layer, rescale: Rescale) -> _Finish:
    multipliers, shifts = rescale.multipliers, rescale.shifts
    # The shortcut cannot multiply by zero, but 2^-33 rounds every sum to zero as well.
    right_shifts = np.where(multipliers, -shifts, 32)
    shortcut = (rescale.low, rescale.high) == (-128, 127) and right_shifts.min() > 0
    if shortcut:
        multipliers, shifts = 2 * np.maximum(multipliers, 2**30), right_shifts - 1
    table: dict[str, Parameter] = {
        "shortcut": 2 * rescale.zero_point + 1 if shortcut else 0,
        "range": rescale.range,
    }
    scales = np.stack([multipliers, shifts], 1).astype("<i4")
    return _Finish(packing.folded_biases(layer, rescale), scales, table, bool(shortcut))


def _can_fuse(weights: Array) -> bool:
    """Whether fused twins, from [channel, input], fit their halves and their sums."""
    first, second = (weights[twin::2].astype(np.int64) for twin in (0, 1))
    halves_fit = (256 * second + first >= -(2**15)).all()
    return bool(halves_fit and (128 * np.abs(second).sum(1) < 2**23).all())


def _twins(weights: Array, *, fused: bool) -> Array:
    """From [channel, word, input] to int16 as [pair, word, even or odd inputs, half]."""
    halves = weights.reshape(len(weights), -1, 2, 2).swapaxes(2, 3).astype(np.int32)
    first, second = halves[0::2], halves[1::2]
    packed: Array = 256 * second + (first if fused else first & 0xFF)
    return packed.astype("<i2")


def _convolution(layer: Layer, rescale: Rescale) -> Method:
    finish, runs = _finish(layer, rescale), packing.runs(layer, joined=True)
    weights = padded(layer.weights.reshape(layer.channels, -1, runs["bytes"]), 2, _WORD)
    words = int(weights[0].size) // _WORD
    fused = finish.shortcut and layer.channels % 2 == 0
    fused = fused and _can_fuse(weights.reshape(layer.channels, -1))
    early, late = np.split(padded(finish.biases, 0, 2).reshape(-1, 2), [1 if fused else 2], 1)
    twins = _twins(padded(weights, 0, 2), fused=fused)
    filters = packing.records(early, twins, late, padded(finish.scales, 0, 2).reshape(-1, 4))
    parameters: dict[str, Parameter] = {
        "vertical": layer.vertical.table,
        "runs": runs | {"bytes": round_up(runs["bytes"], _WORD)},
        "words": words,
        "channels": layer.channels,
        "input_zero_point": rescale.input_zero_point,
        "fused": int(fused),
        "finish": finish.table,
    }

    inner, run_count = packing.inner_share(layer), int(weights.shape[1])
    gather = 28 + inner * (16 * run_count + 5.5 * words)
    gather += (1 - inner) * (25 + 50 * run_count + 10 * words)
    blocks = round_up(layer.channels, 2) // 2
    two = 35 + blocks * (25 + (13.5 if fused else 16) * words + 4 * finish.cost)
    one = 25 + blocks * (16 + (8.5 if fused else 11) * words + 2 * finish.cost)

    def cost(rows: int) -> float:
        pixels = rows * layer.horizontal.outputs
        return 25 + 65 * rows + pixels * gather + pixels // 2 * two + pixels % 2 * one

    return Method(
        kernel("convolution_int8_dsp", parameters, cost), {"filters": filters}, scratch=16 * words
    )


def _pointwise(layer: Layer, rescale: Rescale) -> Method:
    finish = _finish(layer, rescale)
    head, rest = np.split(layer.weights.reshape(layer.channels, -1), [layer.depth % _WORD], 1)
    weights = np.hstack([padded(head, 1, _WORD), rest]).reshape(layer.channels, -1, _WORD)
    whole = layer.channels - layer.channels % 4
    fused = whole > 0 and _can_fuse(weights[:whole].reshape(whole, -1))

    def records(blocks: Array) -> Array:
        biases, scales = finish.biases[blocks], finish.scales[blocks]
        if not fused or blocks.shape[1] < 4:
            return packing.records(padded(biases, 1, 4), weights[blocks].swapaxes(1, 2), scales)
        twins = _twins(weights[:whole], fused=True).reshape(len(blocks), 2, -1, 4).swapaxes(1, 2)
        return packing.records(biases[:, 0::2], twins, biases[:, 1::2], scales)

    parts = map(records, split_blocks(layer.channels, 4))
    # A block of one channel reads three words past its last weight, and its scale has only two.
    filters = np.concatenate([*parts, np.zeros(_WORD, np.uint8)])
    parameters: dict[str, Parameter] = {"depth": layer.depth, "channels": layer.channels}
    parameters |= {"fused": int(fused), "finish": finish.table}
    products = round_up(layer.channels, 4) // 4 * (28 + (17.8 if fused else 22) * weights.shape[1])
    per_row = 20 + layer.horizontal.outputs * (45 + products + layer.channels * finish.cost)
    return Method(
        kernel("pointwise_int8_dsp", parameters, lambda rows: 20 + rows * per_row),
        {"filters": filters},
    )


def _depthwise(layer: Layer, rescale: Rescale) -> Method:
    finish, blocks = _finish(layer, rescale), packing.depthwise_blocks(layer, _WORD)
    weights = layer.weights.reshape(layer.channels, -1)[blocks].astype("<i2")
    single, paired = np.split(weights, [layer.taps % 2], 2)
    paired = paired.reshape(len(blocks), _WORD, layer.taps // 2, 2).swapaxes(1, 2)
    single = single[:, [0, 2, 1, 3]]
    filters = packing.records(finish.biases[blocks], single, paired, finish.scales[blocks])
    parameters = packing.depthwise_parameters(layer) | packing.passes(layer, filters)
    parameters["finish"] = finish.table
    usual = layer.taps == 9 and layer.filters == 1 and finish.shortcut
    per_block = (14 + 8 * layer.taps if usual else 32 + 9.5 * layer.taps) + 4 * finish.cost
    per_row = packing.tap_table_cost(layer) + layer.horizontal.outputs * (
        15 + len(blocks) * per_block
    )
    return Method(
        kernel("depthwise_int8_dsp", parameters, lambda rows: 20 + rows * per_row),
        {"filters": filters, "padding": packing.padding_pixel(layer, rescale)},
    )
