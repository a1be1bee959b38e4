"""Provides the packed kernels that take any layer of bytes on any core, and need no scratch."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from snugfit.backends.cpu.common.formulas import Parameters
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.asymmetric import stored_weights
from snugfit.backends.cpu.weighted.layer import Requantization, WeightedLayer
from snugfit.backends.cpu.weighted.packable import PackableLayer, packable
from snugfit.backends.cpu.weighted.packing import split_blocks
from snugfit.cores.counts import (
    CHAINED_LOAD,
    DIVIDE,
    LOAD,
    LOAD_USE,
    LONG_MULTIPLY,
    LOOP,
    MIXED,
    MULTIPLY,
    SCALAR,
    STORE,
    Counts,
)
from snugfit.ir.launch import Candidate, Kernel, Parameter, Slicing, Work
from snugfit.ir.tensor import Array
from snugfit.sizes import align_up

BLOCK = 4  # output channels that share each input
_REQUANTIZE = 3 * LOAD + LONG_MULTIPLY + STORE + 22 * SCALAR


def provide(lowering: Lowering, weighted: WeightedLayer) -> list[Candidate]:
    if not ((scaling := weighted.requantization) and (layer := packable(weighted))):
        return []
    return [_int8(lowering, layer, scaling)]


def _has_own_inputs(layer: PackableLayer) -> bool:
    own = layer.depth == layer.filters == 1 and layer.pitch == layer.channels >= BLOCK
    return own and not layer.is_asymmetric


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
        name = f"{what}_{layer.variant}"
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
    if layer.is_unsigned:
        parameters |= {"is_unsigned": 1, "rounds_once": int(layer.original.rounds_once)}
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
    group = 50 * MIXED + blocks * full + bool(rest) * short
    if layer.is_asymmetric:
        total = 15 * MIXED + columns * layer.depth * (LOAD + LOAD_USE + 2 * SCALAR + LOOP)
        group += rows * (total + runs * 8 * MIXED) + layer.filters * (LOAD + MULTIPLY + 4 * MIXED)
    return 50 * MIXED + layer.groups * group + results


def _in_blocks(layer: PackableLayer) -> Array:
    weights = layer.weights.reshape(layer.channels, -1)
    if layer.is_asymmetric:
        weights = stored_weights(layer, np.pad(weights, [(0, 0), (0, 1)]))
    grouped = weights.reshape(layer.groups, layer.filters, -1)
    parts = (grouped[:, blocks].swapaxes(2, 3) for blocks in split_blocks(layer.filters, BLOCK))
    by_group = (
        packing.records(x.reshape(-1, *x.shape[2:])).reshape(layer.groups, -1) for x in parts
    )
    spare = np.zeros(-layer.filters % BLOCK, weights.dtype)
    return packing.joined([packing.records(*by_group), spare])
