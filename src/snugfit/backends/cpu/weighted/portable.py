"""Provides the packed int8 and float32 kernels that suit every core, and need no scratch."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from snugfit.backends.cpu.common.formulas import Parameters
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.layer import Requantization, WeightedLayer
from snugfit.backends.cpu.weighted.packable import PackableLayer, as_convolution, packable
from snugfit.backends.cpu.weighted.packing import split_blocks
from snugfit.cores.counts import (
    BRANCH,
    CHAINED_LOAD,
    DIVIDE,
    LOAD,
    LOAD_USE,
    LONG_MULTIPLY,
    LOOP,
    MIXED,
    MULTIPLY,
    OVERLAPPED,
    REAL,
    SCALAR,
    STORE,
    VECTOR,
    Counts,
)
from snugfit.ir.launch import Candidate, Kernel, Parameter, Slicing, Work
from snugfit.ir.operations import Clamp
from snugfit.ir.tensor import Array, DType
from snugfit.sizes import align_up

BLOCK = 4  # output channels that share each input
_REQUANTIZE = 3 * LOAD + LONG_MULTIPLY + STORE + 22 * SCALAR
_CLAMP_REAL = 3 * REAL + STORE + 13 * MIXED  # with its bias
_FLOAT_MAX = float(np.finfo(np.float32).max)


def provide(lowering: Lowering, weighted: WeightedLayer) -> list[Candidate]:
    if weighted.weights.dtype is DType.FLOAT32 and (layer := as_convolution(weighted)):
        return [_float(lowering, layer, weighted.clamp)]
    if not ((scaling := weighted.requantization) and (layer := packable(weighted))):
        return []
    return [(_depthwise_by_taps if layer.is_depthwise(BLOCK) else _int8)(lowering, layer, scaling)]


def _has_own_inputs(layer: PackableLayer) -> bool:
    return layer.depth == layer.filters == 1 and layer.pitch == layer.channels >= BLOCK


def _candidate(
    lowering: Lowering,
    layer: PackableLayer,
    more: dict[str, Parameter],
    tables: dict[str, Array],
    count_pixel: Callable[[PackableLayer], Counts],
) -> Candidate:
    """For a kernel that finds each window's borders for itself."""
    parameters: dict[str, Parameter] = {
        "vertical": layer.vertical.table,
        "horizontal": layer.horizontal.table,
        "channels": layer.pitch,
    }
    if _has_own_inputs(layer):
        what, weights = "depthwise", layer.weights.reshape(layer.channels, -1).T
    else:
        what, weights = "convolution", _in_blocks(layer)
        parameters |= {"groups": layer.groups, "depth": layer.depth, "filters": layer.filters}

    def kernel_for(part: PackableLayer, fields: Parameters, slicing: Slicing | None) -> Kernel:
        row = 2 * DIVIDE + 55 * MIXED + layer.horizontal.outputs * count_pixel(part)
        name = f"{what}_{layer.weights.dtype}"
        return kernel(name, parameters | fields, Work(35 * MIXED, row), slicing=slicing)

    def sliced(blocks: range) -> Kernel:
        first, end = BLOCK * blocks.start, BLOCK * blocks.stop
        part = replace(layer, weights=layer.weights[first:end])
        return kernel_for(part, more | {"first_channel": first, "filters": part.filters}, None)

    even = layer.groups == 1 and layer.filters % BLOCK == 0
    slicing = Slicing("weights", _blocks(layer), sliced) if even else None
    return layer.candidate(
        lowering, kernel_for(layer, more, slicing), {"weights": weights, **tables}
    )


def _blocks(layer: PackableLayer) -> int:
    if _has_own_inputs(layer):
        return align_up(layer.channels, BLOCK) // BLOCK
    return layer.groups * align_up(layer.filters, BLOCK) // BLOCK


def _float(lowering: Lowering, layer: PackableLayer, clamp: Clamp) -> Candidate:
    bounds: dict[str, Parameter] = {
        "low": max(clamp.low, -_FLOAT_MAX),
        "high": min(clamp.high, _FLOAT_MAX),
    }
    count = partial(_count_float_pixel, vectors=lowering.core.vector_bytes > 0)
    return _candidate(lowering, layer, bounds, {"biases": layer.biases}, count)


def _count_float_pixel(layer: PackableLayer, *, vectors: bool) -> Counts:
    rows, columns = (axis.mean_taps for axis in layer.axes)
    products = LOAD + BLOCK * (CHAINED_LOAD + 2 * REAL)  # of one input
    if _has_own_inputs(layer):
        tap = products + 3 * CHAINED_LOAD + 3 * SCALAR
        if vectors:
            tap = 4 * VECTOR + 3 * MULTIPLY + 7 * SCALAR
        start, block = 36 * MIXED, 29 * MIXED + rows * (22 * MIXED + columns * (tap + LOOP))
    else:
        line, tap = 43 * MIXED, 10 * MIXED + layer.depth % 2 * BRANCH
        if vectors:
            # GCC then works out more of the addresses for each tap, and less for each row.
            line, tap = 20 * MIXED, 24 * MIXED
            products = LOAD + 2.25 * VECTOR + 0.75 * OVERLAPPED
        tap += layer.depth * (products + 0.5 * (3 * SCALAR + LOOP))  # two inputs a turn
        start, block = 56 * MIXED, 40 * MIXED + rows * (line + columns * tap)
    return start + _blocks(layer) * block + layer.channels * _CLAMP_REAL


def _scales(scaling: Requantization) -> Array:
    return np.stack([scaling.multipliers, scaling.shifts], 1).astype("<i4")


def _int8(lowering: Lowering, layer: PackableLayer, scaling: Requantization) -> Candidate:
    biases, zero_point = layer.biases, scaling.input_zero_point
    if all(axis.inner == range(axis.outputs) for axis in layer.axes):
        biases, zero_point = packing.folded_biases(layer, scaling), 0
    scales = _scales(scaling)[: 1 if scaling.uniform else None]
    parameters: dict[str, Parameter] = {
        "input_zero_point": zero_point,
        "scale_step": int(not scaling.uniform),
        "range": scaling.range,
    }
    count = partial(_count_int8_pixel, zero_point=zero_point)
    return _candidate(lowering, layer, parameters, {"biases": biases, "scales": scales}, count)


def _count_int8_pixel(layer: PackableLayer, *, zero_point: int) -> Counts:
    rows, columns = (axis.mean_taps for axis in layer.axes)
    products = BLOCK * (LOAD + MULTIPLY) + CHAINED_LOAD + 2.5 * LOAD_USE  # of one input
    results = layer.channels * _REQUANTIZE
    if _has_own_inputs(layer):
        tap = products + 3 * (CHAINED_LOAD + LOAD_USE) + 7 * SCALAR + LOOP
        sums = _blocks(layer) * (45 * MIXED + rows * (18 * MIXED + columns * tap))
        return 29 * MIXED + sums + results

    def block(runs: float, turn: Counts) -> Counts:
        line = (29 + 27 * runs) * MIXED + columns * layer.depth * (products + turn)
        return 58 * MIXED + rows * line

    # A full block takes four inputs a turn, and has a loop of its own for a line of one run.
    runs = 0 if layer.groups == layer.horizontal.dilation == 1 else columns
    full = block(runs, 0.25 * LOOP + (2.4 if zero_point else 1) * SCALAR)
    short = block(max(runs, 1), LOOP + 2 * SCALAR)
    blocks, rest = divmod(layer.filters, BLOCK)
    return 50 * MIXED + layer.groups * (50 * MIXED + blocks * full + bool(rest) * short) + results


def _depthwise_by_taps(
    lowering: Lowering, layer: PackableLayer, scaling: Requantization
) -> Candidate:
    blocks = packing.depthwise_blocks(layer, BLOCK)
    filters = packing.records(
        packing.folded_biases(layer, scaling)[blocks],
        layer.weights.reshape(layer.channels, -1)[blocks].swapaxes(1, 2),
        _scales(scaling)[blocks],
    )
    parameters: dict[str, Parameter] = {
        "shape": packing.tap_shape(layer),
        "taps": layer.taps,
        "channels": layer.groups,
        "pitch": layer.pitch,
        "passes": layer.filters,
        "pass_bytes": filters.size // layer.filters,
        "range": scaling.range,
    }
    tap = BLOCK * (LOAD + CHAINED_LOAD + MULTIPLY) + CHAINED_LOAD + 2 * SCALAR + LOOP
    block = 15 * MIXED + layer.taps * tap + BLOCK * _REQUANTIZE
    pixel = 50 * layer.filters * MIXED + len(blocks) * block
    work = Work(20 * MIXED, packing.count_tap_tables(layer) + layer.horizontal.outputs * pixel)
    function = kernel("depthwise_int8_taps", parameters, work)
    return layer.candidate(lowering, function, packing.tap_tables(layer, filters))


def _in_blocks(layer: PackableLayer) -> Array:
    grouped = layer.weights.reshape(layer.groups, layer.filters, -1)
    parts = [
        grouped[:, blocks].swapaxes(2, 3).reshape(layer.groups, -1)
        for blocks in split_blocks(layer.filters, BLOCK)
    ]
    return np.pad(np.hstack(parts).reshape(-1), (0, -layer.filters % BLOCK))
