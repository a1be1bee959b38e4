"""The plain C kernels, which take every layer and need no scratch."""

import numpy as np

from snugfit.backends.cpu.convolution.layer import Layer, Rescale
from snugfit.backends.cpu.convolution.method import Method, kernel, padded, round_up
from snugfit.ir.launch import Parameter

_BLOCK = 4  # output channels that share each input
_FLOAT_MAX = float(np.finfo(np.float32).max)


def choose(layer: Layer) -> Method:
    parameters: dict[str, Parameter] = {
        "vertical": layer.vertical.table,
        "horizontal": layer.horizontal.table,
        "groups": layer.groups,
        "filters": layer.filters,
    }
    if layer.depth == 1 and layer.filters < _BLOCK:
        what, weights = "depthwise", layer.weights
        per_pixel = layer.channels * (60 + 12 * layer.vertical.size + 8 * layer.taps)
    else:
        what = "convolution"
        parameters["depth"] = layer.depth
        grouped = padded(layer.weights.reshape(layer.groups, layer.filters, -1), 1, _BLOCK)
        weights = grouped.reshape(-1, _BLOCK, grouped.shape[2]).swapaxes(1, 2)
        blocks = layer.groups * round_up(layer.filters, _BLOCK) // _BLOCK
        per_pixel = blocks * (40 + layer.taps * (16 + 13 * layer.depth)) + 35 * layer.channels

    tables = {"weights": weights, "biases": layer.biases}
    finish = layer.finish
    if isinstance(finish, Rescale):
        scales = np.stack([finish.multipliers, finish.shifts], 1).astype(np.int32)
        tables["scales"] = scales[:1] if finish.uniform else scales
        parameters["input_zero_point"] = finish.input_zero_point
        parameters |= {"scale_step": int(not finish.uniform), "range": finish.range}
    else:
        parameters |= {"low": max(finish.low, -_FLOAT_MAX), "high": min(finish.high, _FLOAT_MAX)}

    stem = f"{what}_{layer.weights.dtype}"
    per_row = 30 + layer.horizontal.outputs * (30 + per_pixel)
    return Method(kernel(stem, parameters, lambda rows: 30 + rows * per_row), tables)
