"""Provides the int8 kernels for Helium."""

from dataclasses import dataclass

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.layer import Requantization, WeightedLayer
from snugfit.backends.cpu.weighted.packable import PackableLayer, packable
from snugfit.backends.cpu.weighted.packing import split_blocks
from snugfit.cores import Feature
from snugfit.cores.counts import BRANCH, LOAD, SCALAR, STORE, VECTOR, Counts
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.tensor import Array, padded
from snugfit.sizes import align_up

_VECTOR = 16


@dataclass(frozen=True, eq=False)
class _Products:
    filters: Array
    table: Parameter  # C's `snugfit_helium_products`
    work: Work


def provide(lowering: Lowering, weighted: WeightedLayer) -> list[Candidate]:
    scaling = weighted.requantization
    if not (lowering.core.has(Feature.MVE) and scaling and (layer := packable(weighted))):
        return []
    if layer.is_depthwise(_VECTOR // 2) and layer.filters == 1 and layer.taps > 1:
        return [_depthwise(lowering, layer, scaling)]
    if layer.groups > 1:
        return []
    return [(_pointwise if layer.is_pointwise else _convolution)(lowering, layer, scaling)]


def _has_shortcut(scaling: Requantization) -> bool:
    rectified = (scaling.zero_point, scaling.low, scaling.high) == (-128, -128, 127)
    return rectified and bool(scaling.shifts.max() <= 0)


def _finish(scaling: Requantization) -> Parameter:
    return {"shortcut": int(_has_shortcut(scaling)), "range": scaling.range}


def _count_finish(scaling: Requantization) -> Counts:
    """Of four results."""
    return 3 * LOAD + STORE + (3 if _has_shortcut(scaling) else 10) * VECTOR


def _scales(layer: PackableLayer, scaling: Requantization, channels: Array) -> Array:
    """A `snugfit_scales` for each row of up to four channels."""
    fields = (
        packing.folded_biases(layer, scaling),
        scaling.multipliers.astype("<i4"),
        scaling.shifts.astype(np.int8),
    )
    return packing.records(*(padded(field[channels], 1, 4) for field in fields))


def _products(layer: PackableLayer, scaling: Requantization) -> _Products:
    vectors, head = divmod(layer.taps * layer.depth - 1, _VECTOR)
    head += 1
    first, rest = np.split(layer.weights.reshape(layer.channels, -1), [head], 1)
    weights = np.hstack([padded(first, 1, _VECTOR), rest]).reshape(layer.channels, -1, _VECTOR)
    parts = [
        packing.records(
            weights[blocks].swapaxes(1, 2), _scales(layer, scaling, blocks).reshape(len(blocks), -1)
        )
        for blocks in split_blocks(layer.channels, 4)
    ]
    # A block of one channel reads 48 bytes past its last weight, and its scales have only 36.
    filters = np.concatenate([*parts, np.zeros(12, np.uint8)])
    table = {
        "head": head,
        "vectors": vectors,
        "channels": layer.channels,
        "finish": _finish(scaling),
    }
    blocks, tail = divmod(layer.channels, 4)
    finish = _count_finish(scaling)
    # The products of one vector of inputs with four channels, for two pixels and for one.
    two, one = 6 * LOAD + 8 * VECTOR + BRANCH + SCALAR, 5 * LOAD + 4 * VECTOR + BRANCH
    short = bool(tail) * (55 * SCALAR + vectors * (one + SCALAR))
    pair = (55 + 70 * bool(tail)) * SCALAR + blocks * (29 * SCALAR + vectors * two + 2 * finish)
    single = 35 * SCALAR + blocks * (19 * SCALAR + vectors * one + finish)
    return _Products(
        filters, table, packing.in_pixel_pairs(layer, pair + 2 * short, single + short)
    )


def _pointwise(lowering: Lowering, layer: PackableLayer, scaling: Requantization) -> Candidate:
    products = _products(layer, scaling)
    parameters: dict[str, Parameter] = {
        "row_stride": layer.vertical.stride,
        "pixel_stride": layer.horizontal.stride * layer.depth,
        "products": products.table,
    }
    work = Work(20 * SCALAR, (25 + 12 * layer.horizontal.outputs) * SCALAR) + products.work
    function = kernel("pointwise_int8_helium", parameters, work)
    return layer.candidate(lowering, function, {"filters": products.filters})


def _convolution(lowering: Lowering, layer: PackableLayer, scaling: Requantization) -> Candidate:
    products, runs = _products(layer, scaling), packing.runs(layer, joined=True)
    patch_size = layer.taps * layer.depth
    parameters: dict[str, Parameter] = {
        "vertical": layer.vertical.table,
        "runs": runs,
        "patch_size": patch_size,
        "input_zero_point": scaling.input_zero_point,
        "products": products.table,
    }
    copy = 12 + 3 * align_up(runs["bytes"], _VECTOR) // _VECTOR
    gather = 32 + layer.vertical.mean_taps * runs["count"] * copy
    gather += (1 - packing.inner_share(layer)) * (30 + 30 * runs["count"] + patch_size / 8)
    work = Work(30 * SCALAR, (75 + layer.horizontal.outputs * gather) * SCALAR) + products.work
    function = kernel("convolution_int8_helium", parameters, work)
    return layer.candidate(lowering, function, {"filters": products.filters}, 2 * patch_size)


def _depthwise(lowering: Lowering, layer: PackableLayer, scaling: Requantization) -> Candidate:
    weights = layer.weights.reshape(layer.channels, -1)
    whole = layer.channels - layer.channels % _VECTOR
    wide = packing.overlapping_blocks(0, whole, _VECTOR)
    narrow = packing.overlapping_blocks(whole, layer.channels, _VECTOR // 2)

    def filters(blocks: Array) -> Array:
        even_then_odd = blocks.reshape(-1, 4, 2).swapaxes(1, 2).reshape(-1, 4)
        scales = _scales(layer, scaling, even_then_odd).reshape(len(blocks), -1)
        return packing.records(weights[blocks].swapaxes(1, 2), scales)

    # Of eight channels.
    tap, finish = 2 * LOAD + 4 * VECTOR, 2 * _count_finish(scaling)
    turn = LOAD + BRANCH + SCALAR
    pixel = 15 * SCALAR + len(wide) * (8 * SCALAR + layer.taps * (2 * tap + turn) + 2 * finish)
    pixel += len(narrow) * (12 * SCALAR + layer.taps * (tap + turn) + finish)
    packed = np.concatenate([filters(part) for part in (wide, narrow) if part.size])
    parameters = {"finish": _finish(scaling)}
    return packing.depthwise(lowering, layer, "depthwise_int8_helium", parameters, packed, pixel)
