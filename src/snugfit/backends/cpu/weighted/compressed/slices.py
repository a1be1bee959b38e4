"""A layer as several, each with a few of its output channels, so that it needs little scratch."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.common.lane_counts import has_gnu_vectors
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted.geometry import Windows
from snugfit.backends.cpu.weighted.launches import rungs
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.packable import PackableLayer, as_convolution
from snugfit.backends.cpu.weighted.wrappers import COPY_TABLE, wrapped
from snugfit.ir.buffer import Access, Rows
from snugfit.ir.launch import Candidate, Launch, Work

# Of the weights of a slice: the least that is worth a call and a table in flash, then for speed.
_SLICE_BYTES = (2048, 16384)
_MOST_SLICES = 64
_BLOCK, _WIDE_BLOCK = 4, 16  # channels that kernels take together


def by_slices(
    lowering: Lowering, layer: WeightedLayer, lower: Callable[[WeightedLayer], list[Candidate]]
) -> list[Candidate]:
    """`lower` gives a layer's candidates. All but those of the thinnest slices spend RAM."""
    whole = as_convolution(layer)
    if whole is None or whole.groups > 1 or (layer.rounds_once and not whole.is_one_pixel):
        return lower(layer)
    block = _WIDE_BLOCK if has_gnu_vectors(lowering.core) else _BLOCK
    widths = sorted({*(_width(whole, size, block) for size in _SLICE_BYTES), whole.channels})
    candidates: list[Candidate] = []
    for width in widths:
        found = lower(layer) if width == whole.channels else _sliced(lowering, whole, width, lower)
        candidates += [replace(x, spends_ram=x.spends_ram or bool(candidates)) for x in found]
    return candidates


def _width(whole: PackableLayer, size: int, block: int) -> int:
    """The channels of a slice of at most so many bytes, where the limits allow that."""
    width = block
    while 2 * width * whole.weights[0].nbytes <= size or width * _MOST_SLICES < whole.channels:
        width *= 2
    return min(width, whole.channels)


def _sliced(
    lowering: Lowering,
    whole: PackableLayer,
    width: int,
    lower: Callable[[WeightedLayer], list[Candidate]],
) -> list[Candidate]:
    channels = range(whole.channels)
    slices = [channels[first : first + width] for first in channels[::width]]
    offers = [lower(_slice(whole, each)) for each in slices]
    if not all(offers):
        return []
    return [
        Candidate(
            tuple(
                _within_whole(launch, whole, some)
                for some, each in zip(slices, chosen, strict=True)
                for launch in each.launches
            ),
            spends_ram=any(each.spends_ram for each in chosen),
        )
        for chosen in rungs(lowering.core, offers)
    ]


def _slice(whole: PackableLayer, channels: range) -> WeightedLayer:
    layer, quantization = whole.original, whole.original.weights.quantization
    quantization = quantization and replace(quantization, axis=0)
    weights = replace(
        layer.weights, shape=whole.weights.shape, quantization=quantization, data=whole.weights
    )
    bias = layer.bias and replace(layer.bias, shape=whole.biases.shape, data=whole.biases)
    kept = {0: np.array(channels)}
    spacing = None if whole.is_one_pixel else whole.channels
    return replace(
        layer,
        weights=weights.taking(kept),
        bias=bias and bias.taking(kept),
        geometry=Windows(whole.images, whole.vertical, whole.horizontal, spacing=spacing),
        channel_axis=0,
    )


def _within_whole(launch: Launch, whole: PackableLayer, channels: range) -> Launch:
    inner, (*passed, result) = launch.kernel, launch.operands
    size = whole.original.result.dtype.size
    offset = channels.start * size
    if whole.is_one_pixel:
        own = replace(result, rows=Rows(1, len(channels) * size), offset=result.offset + offset)
        return replace(launch, operands=(*passed, own))
    wrapper = replace(
        wrapped(inner, "slice", passed),
        parameters={"offset": offset, "layer": inner.parameters},
        work=inner.work + Work(COPY_TABLE),
    )
    # A footprint has all of a row's channels, so slices after the first update their output.
    access = Access.UPDATE if channels.start else Access.WRITE
    result = replace(result, access=access, passes=len(channels) / whole.channels)
    return replace(launch, kernel=wrapper, operands=(*passed, result))
