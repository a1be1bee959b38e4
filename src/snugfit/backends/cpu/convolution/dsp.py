"""Chooses among the kernels for Arm's DSP extension, and lays their constants out."""

from dataclasses import dataclass

import numpy as np

from snugfit.backends.cpu.convolution import vector
from snugfit.backends.cpu.convolution.layer import Layer, Rescale
from snugfit.backends.cpu.convolution.method import Method, kernel, padded, round_up, split_blocks
from snugfit.ir.launch import Parameter
from snugfit.ir.tensor import Array

_WORD = 4


@dataclass(frozen=True, eq=False)
class _Finish:
    biases: Array
    scales: Array  # [channel, 2]
    table: Parameter  # C's `snugfit_dsp_finish`
    cost: int  # of one result


def choose(layer: Layer, rescale: Rescale) -> Method | None:
    if vector.is_depthwise(layer, _WORD):
        return _depthwise(layer, rescale)
    if layer.groups > 1:
        return None
    # Widening the inputs pays only where two pixels share the weights.
    lone_pixel = all(axis.inputs == axis.outputs == 1 for axis in layer.axes)
    if layer.fully_connected or (lone_pixel and vector.is_pointwise(layer)):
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
    return _Finish(vector.folded_biases(layer, rescale), scales, table, 7 if shortcut else 38)


def _convolution(layer: Layer, rescale: Rescale) -> Method:
    finish, runs = _finish(layer, rescale), vector.runs(layer, joined=True)
    weights = padded(layer.weights.reshape(layer.channels, -1, runs["bytes"]), 2, _WORD)
    words = int(weights[0].size) // _WORD
    filters = vector.records(
        padded(finish.biases, 0, 2).reshape(-1, 2),
        padded(weights, 0, 2).reshape(-1, 2, words, _WORD).swapaxes(1, 2),
        padded(finish.scales, 0, 2).reshape(-1, 4),
    )
    parameters: dict[str, Parameter] = {
        "vertical": layer.vertical.table,
        "runs": runs | {"bytes": round_up(runs["bytes"], _WORD)},
        "words": words,
        "channels": layer.channels,
        "input_zero_point": rescale.input_zero_point,
        "finish": finish.table,
    }

    inner, run_count = vector.inner_share(layer), int(weights.shape[1])
    gather = 28 + inner * (16 * run_count + 5.5 * words)
    gather += (1 - inner) * (25 + 50 * run_count + 10 * words)
    blocks = round_up(layer.channels, 2) // 2
    two = 35 + blocks * (25 + 16 * words + 4 * finish.cost)
    one = 25 + blocks * (16 + 11 * words + 2 * finish.cost)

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
    parts = [
        vector.records(
            padded(finish.biases[blocks], 1, 4),
            weights[blocks].swapaxes(1, 2),
            finish.scales[blocks],
        )
        for blocks in split_blocks(layer.channels, 4)
    ]
    # A block of one channel reads three words past its last weight, and its scale has only two.
    filters = np.concatenate([*parts, np.zeros(_WORD, np.uint8)])
    parameters = {"depth": layer.depth, "channels": layer.channels, "finish": finish.table}
    products = round_up(layer.channels, 4) // 4 * (25 + 22 * weights.shape[1])
    per_row = 20 + layer.horizontal.outputs * (45 + products + layer.channels * finish.cost)
    return Method(
        kernel("pointwise_int8_dsp", parameters, lambda rows: 20 + rows * per_row),
        {"filters": filters},
    )


def _depthwise(layer: Layer, rescale: Rescale) -> Method:
    finish, blocks = _finish(layer, rescale), vector.overlapping_blocks(0, layer.channels, _WORD)
    weights = layer.weights.reshape(layer.channels, -1)[blocks]
    single, paired = np.split(weights, [layer.taps % 2], 2)
    # From [block, channel pair, channel, tap pair, tap].
    paired = paired.reshape(len(blocks), 2, 2, layer.taps // 2, 2).transpose(0, 3, 1, 4, 2)
    filters = vector.records(finish.biases[blocks], single, paired, finish.scales[blocks])
    parameters = vector.depthwise_parameters(layer) | {"finish": finish.table}
    per_block = 27 + (9.3 if layer.taps == 9 else 11) * layer.taps + 4 * finish.cost
    per_row = vector.tap_table_cost(layer) + layer.horizontal.outputs * (
        15 + len(blocks) * per_block
    )
    return Method(
        kernel("depthwise_int8_dsp", parameters, lambda rows: 20 + rows * per_row),
        {"filters": filters, "padding": vector.padding_pixel(layer, rescale)},
    )
