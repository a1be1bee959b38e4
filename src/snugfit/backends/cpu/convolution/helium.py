"""Chooses among the kernels for Helium, and lays their constants out."""

from dataclasses import dataclass

import numpy as np

from snugfit.backends.cpu.convolution import vector
from snugfit.backends.cpu.convolution.layer import Layer, Rescale
from snugfit.backends.cpu.convolution.method import Method, kernel, padded, round_up
from snugfit.ir.launch import Parameter
from snugfit.ir.tensor import Array

_VECTOR = 16


@dataclass(frozen=True, eq=False)
class _Products:
    filters: Array
    table: Parameter  # C's `snugfit_helium_products`
    cost: float  # of one pixel


def choose(layer: Layer, rescale: Rescale) -> Method | None:
    if vector.is_depthwise(layer, _VECTOR // 2):
        return _depthwise(layer, rescale)
    if layer.groups > 1:
        return None
    return (_pointwise if vector.is_pointwise(layer) else _convolution)(layer, rescale)


def _has_shortcut(rescale: Rescale) -> bool:
    return bool(rescale.low >= rescale.zero_point and rescale.shifts.max() <= 0)


def _finish(rescale: Rescale) -> Parameter:
    return {"shortcut": int(_has_shortcut(rescale)), "range": rescale.range}


def _finish_cost(rescale: Rescale) -> int:
    """Of four results."""
    return 12 if _has_shortcut(rescale) else 20


def _scales(layer: Layer, rescale: Rescale, channels: Array) -> Array:
    """A `snugfit_helium_scales` for each row of up to four channels."""
    fields = (
        vector.folded_biases(layer, rescale),
        rescale.multipliers.astype("<i4"),
        rescale.shifts.astype(np.int8),
    )
    return vector.records(*(padded(field[channels], 1, 4) for field in fields))


def _products(layer: Layer, rescale: Rescale) -> _Products:
    vectors, head = divmod(layer.taps * layer.depth - 1, _VECTOR)
    head += 1
    first, rest = np.split(layer.weights.reshape(layer.channels, -1), [head], 1)
    weights = np.hstack([padded(first, 1, _VECTOR), rest]).reshape(layer.channels, -1, _VECTOR)
    parts = [
        vector.records(
            weights[blocks].swapaxes(1, 2), _scales(layer, rescale, blocks).reshape(len(blocks), -1)
        )
        for blocks in vector.split_blocks(layer.channels, 4)
    ]
    # A block of one channel reads 48 bytes past its last weight, and its scales have only 36.
    filters = np.concatenate([*parts, np.zeros(12, np.uint8)])
    table = {
        "head": head,
        "vectors": vectors,
        "channels": layer.channels,
        "finish": _finish(rescale),
    }
    per_block = 18 + 11 * vectors + _finish_cost(rescale)
    return _Products(filters, table, 20 + round_up(layer.channels, 4) // 4 * per_block)


def _pointwise(layer: Layer, rescale: Rescale) -> Method:
    products = _products(layer, rescale)
    parameters = {
        "width": layer.horizontal.outputs,
        "row_stride": layer.vertical.stride,
        "pixel_stride": layer.horizontal.stride * layer.depth,
        "products": products.table,
    }
    per_row = 50 + layer.horizontal.outputs * products.cost
    return Method(
        kernel("pointwise_int8_helium", parameters, lambda rows: 15 + rows * per_row),
        {"filters": products.filters},
    )


def _convolution(layer: Layer, rescale: Rescale) -> Method:
    products, runs = _products(layer, rescale), vector.runs(layer, joined=True)
    parameters = {
        "vertical": layer.vertical.table,
        "runs": runs,
        "input_zero_point": rescale.input_zero_point,
        "products": products.table,
    }
    per_run = 15 + 4 * (runs["bytes"] // _VECTOR) + 30 * (1 - vector.inner_share(layer))
    gather = 50 + layer.vertical.size * runs["count"] * per_run
    per_row = 45 + layer.horizontal.outputs * (gather + products.cost)
    return Method(
        kernel("convolution_int8_helium", parameters, lambda rows: 20 + rows * per_row),
        {"filters": products.filters},
        scratch=layer.taps * layer.depth + _VECTOR - 1,
    )


def _depthwise(layer: Layer, rescale: Rescale) -> Method:
    weights = layer.weights.reshape(layer.channels, -1)
    whole = layer.channels - layer.channels % _VECTOR
    wide = vector.overlapping_blocks(0, whole, _VECTOR)
    narrow = vector.overlapping_blocks(whole, layer.channels, _VECTOR // 2)

    def filters(blocks: Array) -> Array:
        even_then_odd = blocks.reshape(-1, 4, 2).swapaxes(1, 2).reshape(-1, 4)
        scales = _scales(layer, rescale, even_then_odd).reshape(len(blocks), -1)
        return vector.records(weights[blocks].swapaxes(1, 2), scales)

    parameters = vector.depthwise_parameters(layer) | {"finish": _finish(rescale)}
    per_pixel = 15 + len(wide) * (8 + 16 * layer.taps + 4 * _finish_cost(rescale))
    per_pixel += len(narrow) * (10 + 9 * layer.taps + 2 * _finish_cost(rescale))
    per_row = 40 + layer.horizontal.outputs * per_pixel
    tables = vector.tap_tables_per_row(layer) * (70 + 12 * layer.vertical.size + 8 * layer.taps)
    return Method(
        kernel("depthwise_int8_helium", parameters, lambda rows: 20 + rows * (per_row + tables)),
        {
            "filters": np.concatenate([filters(part) for part in (wide, narrow) if part.size]),
            "padding": vector.padding_pixel(layer, rescale),
        },
    )
