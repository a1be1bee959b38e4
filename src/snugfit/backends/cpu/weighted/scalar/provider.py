"""Provides the kernels of bytes for cores without vectors."""

from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.packable import packable
from snugfit.backends.cpu.weighted.scalar.finish import ScalarFinish, finish_of
from snugfit.backends.cpu.weighted.scalar.tiles import WORD, ScalarTiling, tilings
from snugfit.backends.cpu.weighted.scalar.work import busy_share, count_work
from snugfit.cores import Feature
from snugfit.ir.launch import Candidate, Kernel, Parameter, Slicing
from snugfit.ir.tensor import Array


def provide(lowering: Lowering, weighted: WeightedLayer) -> list[Candidate]:
    core, scaling = lowering.core, weighted.requantization
    if core.has(Feature.SIMD32) or not (scaling and (layer := packable(weighted))):
        return []

    def cycles(tiling: ScalarTiling) -> float:
        work = count_work(core, tiling, len(tiling.blocks))
        return core.cycles(work.for_rows(layer.vertical.outputs))

    # A tile of more pixels reads the weights less often, which the scheduler weighs.
    slowest_first = sorted(tilings(core, layer), key=cycles, reverse=True)
    fastest = {tiling.tile.pixels: tiling for tiling in slowest_first}
    if not (fastest and (finish := finish_of(layer, scaling))):
        return []
    return [_candidate(lowering, fastest[pixels], finish) for pixels in sorted(fastest)]


def _candidate(lowering: Lowering, tiling: ScalarTiling, finish: ScalarFinish) -> Candidate:
    layer, tile, blocks = tiling.layer, tiling.tile, tiling.blocks
    channels = np.arange(layer.channels).reshape(layer.groups, layer.filters)
    if tile.depthwise:
        channels = channels.T
    filters = _records(tiling, finish.biases, channels[:, blocks].reshape(-1, tile.channels))
    shape: Parameter = {
        "vertical": layer.vertical.table,
        "runs": tiling.line,
        "inner_end": layer.horizontal.inner.stop,
    }

    def for_blocks(some: range) -> Kernel:
        first, last = int(blocks[some[0], 0]), int(blocks[some[-1], -1])
        parameters: dict[str, Parameter] = {
            "shape": shape,
            "width": layer.horizontal.outputs,
            "pitch": layer.pitch,
            "copies": int(tiling.copies),
            "runs": tiling.runs,
            "run_bytes": tiling.run_bytes,
            "adjacent": tiling.adjacent,
            "groups": tiling.groups,
            "inputs_apart": 0 if tile.depthwise else layer.depth,
            "results_apart": 1 if tile.depthwise else layer.filters,
            "records_apart": filters.nbytes // tiling.groups,
            "first_channel": first,
            "filters": last + 1 - first,
            "weight_zero_point": tiling.zero_point or 0,
            "finish": finish.table(result_step=tiling.groups if tile.depthwise else 1),
        }
        return kernel(tiling.name, parameters, count_work(lowering.core, tiling, len(some)))

    slicing = Slicing("filters", len(blocks), for_blocks) if layer.groups == 1 else None
    values = layer.original.values
    padding = tiling.filters if tile.depthwise else tiling.adjacent * tiling.run_bytes
    unread = tiling.copies or all(axis.inner == range(axis.outputs) for axis in layer.axes)
    tables = {
        "filters": filters,
        "scales": finish.scales[:1] if finish.uniform else finish.scales[channels],
        "padding": np.full(1 if unread else padding, values.zero, values.dtype.numpy),
    }
    return layer.candidate(
        lowering,
        replace(for_blocks(range(len(blocks))), slicing=slicing),
        tables,
        passes_per_pixel=busy_share(tiling) / tile.pixels,
        passes_per_call=layer.horizontal.outputs % tile.pixels * (1 - 1 / tile.pixels),
    )


def _records(tiling: ScalarTiling, biases: Array, blocks: Array) -> Array:
    """For the channels that are given as [block, lane]."""
    layer, tile = tiling.layer, tiling.tile
    weights = layer.weights.reshape(layer.channels, -1).astype("<i2") + (tiling.zero_point or 0)
    if tile.by_words and not layer.is_unsigned:
        # Its inputs count from -128.
        biases = biases - (128 * weights.sum(1)).astype(biases.dtype)
    lanes = biases[blocks].reshape(-1, WORD)
    if tile.by_words:
        for lane in reversed(range(WORD - 1)):
            lanes[:, lane] += lanes[:, lane + 1] << 8
    weights = weights if tile.depthwise else weights.astype(np.uint8)
    return packing.records(lanes.reshape(blocks.shape), weights[blocks].swapaxes(1, 2))
