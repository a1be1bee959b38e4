"""The plain C kernels, which take every layer and need no scratch."""

import numpy as np

from snugfit.backends.cpu.convolution.layer import Layer, Rescale
from snugfit.backends.cpu.convolution.method import Method, kernel, round_up, split_blocks
from snugfit.ir.launch import Parameter
from snugfit.ir.tensor import Array

_BLOCK = 4  # output channels that share each input
_FLOAT_MAX = float(np.finfo(np.float32).max)


def choose(layer: Layer) -> Method:
    parameters: dict[str, Parameter] = {
        "vertical": layer.vertical.table,
        "horizontal": layer.horizontal.table,
    }
    rows, columns = (axis.mean_taps for axis in layer.axes)
    if layer.depth == layer.filters == 1 and layer.channels >= _BLOCK:
        what, weights = "depthwise", layer.weights.reshape(layer.channels, -1).T
        parameters["channels"] = layer.channels
        per_block = 45 + rows * (42 + 21 * columns)
        blocks = round_up(layer.channels, _BLOCK) // _BLOCK
    else:
        what, weights = "convolution", _in_blocks(layer)
        parameters |= {"groups": layer.groups, "depth": layer.depth, "filters": layer.filters}
        per_block = 55 + rows * (35 + columns * (11 + 13 * layer.depth))
        blocks = layer.groups * round_up(layer.filters, _BLOCK) // _BLOCK
    per_pixel = blocks * per_block + layer.channels * (
        42 if isinstance(layer.finish, Rescale) else 14
    )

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


def _in_blocks(layer: Layer) -> Array:
    grouped = layer.weights.reshape(layer.groups, layer.filters, -1)
    parts = [
        grouped[:, blocks].swapaxes(2, 3).reshape(layer.groups, -1)
        for blocks in split_blocks(layer.filters, _BLOCK)
    ]
    return np.pad(np.hstack(parts).reshape(-1), (0, _BLOCK - 1))
