"""The kernels that take every layer on every core, and need no scratch."""

import numpy as np

from snugfit.backends.cpu.families import Family
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.layer import Layer, Rescale
from snugfit.backends.cpu.weighted.method import Method, kernel, round_up, split_blocks
from snugfit.ir.launch import Parameter
from snugfit.ir.operations import Clamp
from snugfit.ir.tensor import Array

BLOCK = 4  # output channels that share each input
_RESCALE_COST = 22
_FLOAT_MAX = float(np.finfo(np.float32).max)


def choose(layer: Layer, family: Family) -> Method:
    if not isinstance(layer.finish, Rescale):
        return _float(layer, layer.finish, vectors=family is Family.HELIUM)
    if packing.is_depthwise(layer, BLOCK):
        return _depthwise_by_taps(layer, layer.finish)
    return _int8(layer, layer.finish)


def _has_own_inputs(layer: Layer) -> bool:
    return layer.depth == layer.filters == 1 and layer.channels >= BLOCK


def _method(
    layer: Layer, more: dict[str, Parameter], tables: dict[str, Array], per_pixel: float
) -> Method:
    """For a kernel that finds each window's borders for itself."""
    parameters: dict[str, Parameter] = {
        "vertical": layer.vertical.table,
        "horizontal": layer.horizontal.table,
    }
    if _has_own_inputs(layer):
        what, weights = "depthwise", layer.weights.reshape(layer.channels, -1).T
        parameters["channels"] = layer.channels
    else:
        what, weights = "convolution", _in_blocks(layer)
        parameters |= {"groups": layer.groups, "depth": layer.depth, "filters": layer.filters}
    stem = f"{what}_{layer.weights.dtype}"
    per_row = 30 + layer.horizontal.outputs * (30 + per_pixel)
    return Method(
        kernel(stem, parameters | more, lambda rows: 30 + rows * per_row),
        {"weights": weights, **tables},
    )


def _blocks(layer: Layer) -> int:
    if _has_own_inputs(layer):
        return round_up(layer.channels, BLOCK) // BLOCK
    return layer.groups * round_up(layer.filters, BLOCK) // BLOCK


def _float(layer: Layer, clamp: Clamp, *, vectors: bool) -> Method:
    rows, columns = (axis.mean_taps for axis in layer.axes)
    if _has_own_inputs(layer):
        per_block = 45 + rows * (42 + (10 if vectors else 21) * columns)
    else:
        per_block = 55 + rows * (35 + columns * (18 + (5.5 if vectors else 15) * layer.depth))
    bounds: dict[str, Parameter] = {
        "low": max(clamp.low, -_FLOAT_MAX),
        "high": min(clamp.high, _FLOAT_MAX),
    }
    per_pixel = _blocks(layer) * per_block + 14 * layer.channels
    return _method(layer, bounds, {"biases": layer.biases}, per_pixel)


def _scales(rescale: Rescale) -> Array:
    return np.stack([rescale.multipliers, rescale.shifts], 1).astype("<i4")


def _int8(layer: Layer, rescale: Rescale) -> Method:
    biases, zero_point = layer.biases, rescale.input_zero_point
    if all(axis.inner == range(axis.outputs) for axis in layer.axes):
        biases, zero_point = packing.folded_biases(layer, rescale), 0
    scales = _scales(rescale)[: 1 if rescale.uniform else None]
    parameters: dict[str, Parameter] = {
        "input_zero_point": zero_point,
        "scale_step": int(not rescale.uniform),
        "range": rescale.range,
    }

    rows, columns = (axis.mean_taps for axis in layer.axes)
    if _has_own_inputs(layer):
        per_block = 45 + rows * (42 + 21 * columns)
    else:
        runs = 1 if layer.groups == layer.horizontal.dilation == 1 else columns
        per_input = 13 if layer.filters < BLOCK else 11.8 if zero_point else 10.9
        per_block = 80 + rows * (20 + 20 * runs + per_input * columns * layer.depth)
    per_pixel = 60 * layer.groups + _blocks(layer) * per_block + _RESCALE_COST * layer.channels
    return _method(layer, parameters, {"biases": biases, "scales": scales}, per_pixel)


def _depthwise_by_taps(layer: Layer, rescale: Rescale) -> Method:
    blocks = packing.depthwise_blocks(layer, BLOCK)
    filters = packing.records(
        packing.folded_biases(layer, rescale)[blocks],
        layer.weights.reshape(layer.channels, -1)[blocks].swapaxes(1, 2),
        _scales(rescale)[blocks],
    )
    parameters = packing.depthwise_parameters(layer) | packing.passes(layer, filters)
    parameters["range"] = rescale.range
    per_pixel = 40 * layer.filters + len(blocks) * (45 + 17 * layer.taps + BLOCK * _RESCALE_COST)
    per_row = packing.tap_table_cost(layer) + layer.horizontal.outputs * per_pixel
    return Method(
        kernel("depthwise_int8_taps", parameters, lambda rows: 20 + rows * per_row),
        {"filters": filters, "padding": packing.padding_pixel(layer, rescale)},
    )


def _in_blocks(layer: Layer) -> Array:
    grouped = layer.weights.reshape(layer.groups, layer.filters, -1)
    parts = [
        grouped[:, blocks].swapaxes(2, 3).reshape(layer.groups, -1)
        for blocks in split_blocks(layer.filters, BLOCK)
    ]
    return np.pad(np.hstack(parts).reshape(-1), (0, BLOCK - 1))
