"""Chooses among the kernels for Helium, and lays their constants out."""

from dataclasses import dataclass

import numpy as np

from snugfit.backends.cpu.weighted import dsp, packing
from snugfit.backends.cpu.weighted.layer import Layer, Rescale
from snugfit.backends.cpu.weighted.method import Method, kernel, padded, round_up, split_blocks
from snugfit.ir.launch import Parameter
from snugfit.ir.tensor import Array

_VECTOR = 16


@dataclass(frozen=True, eq=False)
class _Products:
    filters: Array
    table: Parameter  # C's `snugfit_helium_products`
    pair_cost: float
    single_cost: float

    def cost(self, pixels: int) -> float:
        return pixels // 2 * self.pair_cost + pixels % 2 * self.single_cost


def choose(layer: Layer, rescale: Rescale) -> Method | None:
    if packing.is_depthwise(layer, _VECTOR // 2) and layer.filters == 1 and layer.taps > 1:
        return _depthwise(layer, rescale)
    if layer.groups > 1:
        return dsp.choose(layer, rescale)  # every core with Helium has that extension too
    return (_pointwise if packing.is_pointwise(layer) else _convolution)(layer, rescale)


def _has_shortcut(rescale: Rescale) -> bool:
    rectified = (rescale.zero_point, rescale.low, rescale.high) == (-128, -128, 127)
    return rectified and bool(rescale.shifts.max() <= 0)


def _finish(rescale: Rescale) -> Parameter:
    return {"shortcut": int(_has_shortcut(rescale)), "range": rescale.range}


def _finish_cost(rescale: Rescale) -> int:
    """Of four results."""
    return 7 if _has_shortcut(rescale) else 14


def _scales(layer: Layer, rescale: Rescale, channels: Array) -> Array:
    """A `snugfit_scales` for each row of up to four channels."""
    fields = (
        packing.folded_biases(layer, rescale),
        rescale.multipliers.astype("<i4"),
        rescale.shifts.astype(np.int8),
    )
    return packing.records(*(padded(field[channels], 1, 4) for field in fields))


def _products(layer: Layer, rescale: Rescale) -> _Products:
    vectors, head = divmod(layer.taps * layer.depth - 1, _VECTOR)
    head += 1
    first, rest = np.split(layer.weights.reshape(layer.channels, -1), [head], 1)
    weights = np.hstack([padded(first, 1, _VECTOR), rest]).reshape(layer.channels, -1, _VECTOR)
    parts = [
        packing.records(
            weights[blocks].swapaxes(1, 2), _scales(layer, rescale, blocks).reshape(len(blocks), -1)
        )
        for blocks in split_blocks(layer.channels, 4)
    ]
    # A block of one channel reads 48 bytes past its last weight, and its scales have only 36.
    filters = np.concatenate([*parts, np.zeros(12, np.uint8)])
    table = {
        "head": head,
        "vectors": vectors,
        "channels": layer.channels,
        "finish": _finish(rescale),
    }
    blocks, tail = divmod(layer.channels, 4)
    finish = _finish_cost(rescale)
    tail_cost = 55 + 11 * vectors if tail else 0
    pair = 55 + blocks * (29 + 16 * vectors + 2 * finish) + 2 * (tail_cost + 35 * bool(tail))
    return _Products(filters, table, pair, 35 + blocks * (19 + 10 * vectors + finish) + tail_cost)


def _pointwise(layer: Layer, rescale: Rescale) -> Method:
    products = _products(layer, rescale)
    parameters: dict[str, Parameter] = {
        "row_stride": layer.vertical.stride,
        "pixel_stride": layer.horizontal.stride * layer.depth,
        "products": products.table,
    }
    width = layer.horizontal.outputs

    def cost(rows: int) -> float:
        return 20 + rows * (25 + 12 * width) + products.cost(rows * width)

    return Method(
        kernel("pointwise_int8_helium", parameters, cost),
        {"filters": products.filters},
    )


def _convolution(layer: Layer, rescale: Rescale) -> Method:
    products, runs = _products(layer, rescale), packing.runs(layer, joined=True)
    patch_size = layer.taps * layer.depth
    parameters: dict[str, Parameter] = {
        "vertical": layer.vertical.table,
        "runs": runs,
        "patch_size": patch_size,
        "input_zero_point": rescale.input_zero_point,
        "products": products.table,
    }
    copy = 12 + 3 * round_up(runs["bytes"], _VECTOR) // _VECTOR
    gather = 32 + layer.vertical.mean_taps * runs["count"] * copy
    gather += (1 - packing.inner_share(layer)) * (30 + 30 * runs["count"] + patch_size / 8)
    width = layer.horizontal.outputs

    def cost(rows: int) -> float:
        return 30 + rows * (75 + width * gather) + products.cost(rows * width)

    return Method(
        kernel("convolution_int8_helium", parameters, cost),
        {"filters": products.filters},
        scratch=2 * patch_size,
    )


def _depthwise(layer: Layer, rescale: Rescale) -> Method:
    weights = layer.weights.reshape(layer.channels, -1)
    whole = layer.channels - layer.channels % _VECTOR
    wide = packing.overlapping_blocks(0, whole, _VECTOR)
    narrow = packing.overlapping_blocks(whole, layer.channels, _VECTOR // 2)

    def filters(blocks: Array) -> Array:
        even_then_odd = blocks.reshape(-1, 4, 2).swapaxes(1, 2).reshape(-1, 4)
        scales = _scales(layer, rescale, even_then_odd).reshape(len(blocks), -1)
        return packing.records(weights[blocks].swapaxes(1, 2), scales)

    parameters = packing.depthwise_parameters(layer) | {"finish": _finish(rescale)}
    per_pixel = 15 + len(wide) * (8 + 15 * layer.taps + 4 * _finish_cost(rescale))
    per_pixel += len(narrow) * (12 + 9 * layer.taps + 2 * _finish_cost(rescale))
    per_row = packing.tap_table_cost(layer) + layer.horizontal.outputs * per_pixel
    return Method(
        kernel("depthwise_int8_helium", parameters, lambda rows: 20 + rows * per_row),
        {
            "filters": np.concatenate([filters(part) for part in (wide, narrow) if part.size]),
            "padding": packing.padding_pixel(layer, rescale),
        },
    )
