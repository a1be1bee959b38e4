"""Provides the packed int8 and float32 kernels that suit every core, and need no scratch."""

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.layer import Requantization, WeightedLayer
from snugfit.backends.cpu.weighted.packable import PackableLayer, packable
from snugfit.backends.cpu.weighted.packing import split_blocks
from snugfit.cores.counts import BRANCH, LOAD, MIXED, MULTIPLY, REAL, STORE, VECTOR, Counts
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.operations import Clamp
from snugfit.ir.tensor import Array
from snugfit.sizes import align_up

BLOCK = 4  # output channels that share each input
_REQUANTIZE = 2 * LOAD + MULTIPLY + STORE + 18 * MIXED
_FLOAT_MAX = float(np.finfo(np.float32).max)


def provide(lowering: Lowering, weighted: WeightedLayer) -> list[Candidate]:
    if not (layer := packable(weighted)):
        return []
    if not (scaling := weighted.requantization):
        return [_float(lowering, layer, weighted.clamp)]
    return [(_depthwise_by_taps if layer.is_depthwise(BLOCK) else _int8)(lowering, layer, scaling)]


def _has_own_inputs(layer: PackableLayer) -> bool:
    return layer.depth == layer.filters == 1 and layer.channels >= BLOCK


def _candidate(
    lowering: Lowering,
    layer: PackableLayer,
    more: dict[str, Parameter],
    tables: dict[str, Array],
    pixel: Counts,
) -> Candidate:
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
    work = Work(30 * MIXED, 30 * MIXED + layer.horizontal.outputs * (30 * MIXED + pixel))
    function = kernel(f"{what}_{layer.weights.dtype}", parameters | more, work)
    return layer.candidate(lowering, function, {"weights": weights, **tables})


def _blocks(layer: PackableLayer) -> int:
    if _has_own_inputs(layer):
        return align_up(layer.channels, BLOCK) // BLOCK
    return layer.groups * align_up(layer.filters, BLOCK) // BLOCK


def _float(lowering: Lowering, layer: PackableLayer, clamp: Clamp) -> Candidate:
    rows, columns = (axis.mean_taps for axis in layer.axes)
    vectors = lowering.core.vector_bytes > 0
    # To load a block of weights, multiply and add.
    products = BRANCH + (LOAD + 2 * VECTOR if vectors else BLOCK * (LOAD + 2 * REAL))
    if _has_own_inputs(layer):
        tap = products + (LOAD + 5 * MIXED if vectors else BLOCK * LOAD + 4 * MIXED)
        block = 45 * MIXED + rows * (42 * MIXED + columns * tap)
    else:
        tap = 18 * MIXED + layer.depth * (products + LOAD + (0.5 if vectors else 1) * MIXED)
        block = 55 * MIXED + rows * (35 * MIXED + columns * tap)
    bounds: dict[str, Parameter] = {
        "low": max(clamp.low, -_FLOAT_MAX),
        "high": min(clamp.high, _FLOAT_MAX),
    }
    pixel = _blocks(layer) * block + layer.channels * (2 * REAL + STORE + 11 * MIXED)
    return _candidate(lowering, layer, bounds, {"biases": layer.biases}, pixel)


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

    rows, columns = (axis.mean_taps for axis in layer.axes)
    if _has_own_inputs(layer):
        tap = BLOCK * (2 * LOAD + MULTIPLY + 2 * MIXED) + BRANCH
        block = 45 * MIXED + rows * (42 * MIXED + columns * tap)
    else:
        runs = 1 if layer.groups == layer.horizontal.dilation == 1 else columns
        # Only the loop for full blocks is unrolled.
        turn = (
            BRANCH + 3 * MIXED
            if layer.filters < BLOCK
            else 0.25 * BRANCH + (2.55 if zero_point else 1.65) * MIXED
        )
        each = LOAD + BLOCK * (LOAD + MULTIPLY) + turn
        block = 80 * MIXED + rows * ((20 + 20 * runs) * MIXED + columns * layer.depth * each)
    pixel = 60 * layer.groups * MIXED + _blocks(layer) * block + layer.channels * _REQUANTIZE
    return _candidate(lowering, layer, parameters, {"biases": biases, "scales": scales}, pixel)


def _depthwise_by_taps(
    lowering: Lowering, layer: PackableLayer, scaling: Requantization
) -> Candidate:
    blocks = packing.depthwise_blocks(layer, BLOCK)
    filters = packing.records(
        packing.folded_biases(layer, scaling)[blocks],
        layer.weights.reshape(layer.channels, -1)[blocks].swapaxes(1, 2),
        _scales(scaling)[blocks],
    )
    parameters = packing.passes(layer, filters)
    parameters["range"] = scaling.range
    tap = LOAD + BLOCK * (2 * LOAD + MULTIPLY) + BRANCH + 3 * MIXED
    block = 45 * MIXED + layer.taps * tap + BLOCK * _REQUANTIZE
    pixel = 40 * layer.filters * MIXED + len(blocks) * block
    return packing.depthwise(lowering, layer, "depthwise_int8_taps", parameters, filters, pixel)


def _in_blocks(layer: PackableLayer) -> Array:
    grouped = layer.weights.reshape(layer.groups, layer.filters, -1)
    parts = [
        grouped[:, blocks].swapaxes(2, 3).reshape(layer.groups, -1)
        for blocks in split_blocks(layer.filters, BLOCK)
    ]
    return np.pad(np.hstack(parts).reshape(-1), (0, BLOCK - 1))
