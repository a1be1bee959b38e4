"""What the tuned kernels share in laying out a layer's constants and parameters."""

from collections.abc import Iterable

import numpy as np

from snugfit.backends.cpu.weighted.layer import Requantization
from snugfit.backends.cpu.weighted.packable import PackableLayer
from snugfit.cores.counts import LOOP, MIXED, NOTHING, SCALAR, STORE, Counts
from snugfit.ir.launch import Parameter, Work
from snugfit.ir.tensor import Array


def folded_biases(layer: PackableLayer, scaling: Requantization) -> Array:
    """Biases that take the input's zero point off every product. They wrap, as the sums do."""
    totals = layer.weights.reshape(layer.channels, -1).sum(1, dtype=np.int64)
    folded: Array = layer.biases - scaling.input_zero_point * totals
    return folded.astype("<i4")


def runs(layer: PackableLayer, *, joined: bool) -> dict[str, int]:
    """C's `snugfit_runs`: one for each tap, or if `joined` one for all taps that are adjacent."""
    axis, pixel = layer.horizontal, layer.groups * layer.depth
    count = 1 if joined and axis.dilation == layer.groups == 1 else axis.size
    return {
        "count": count,
        "bytes": axis.size // count * layer.depth,
        "spacing": axis.dilation * pixel,
        "stride": axis.stride * pixel,
        "pad": axis.pad * pixel,
    }


def tap_shape(layer: PackableLayer, columns: int | None = None) -> Parameter:
    """C's `snugfit_tap_shape`. The table may hold more `columns` than the filter has."""
    return {
        "vertical": layer.vertical.table,
        "runs": runs(layer, joined=False) | {"count": columns or layer.horizontal.size},
        "inner_end": layer.horizontal.inner.stop,
    }


def tap_tables(layer: PackableLayer, filters: Array) -> dict[str, Array]:
    """The constants of a kernel with a table of taps, in which padding points to one of them."""
    values = layer.original.values
    padding = np.full(layer.groups, values.zero, values.dtype.numpy)
    return {"filters": filters, "padding": padding}


def count_tap_tables(layer: PackableLayer, each: Counts = NOTHING) -> Counts:
    """What an average row spends on filling its tables of taps, with `each` more for each."""
    shared = max(len(layer.horizontal.inner) - 1, 0)
    tables = layer.horizontal.outputs - shared * len(layer.vertical.inner) / layer.vertical.outputs
    return 45 * MIXED + tables * (each + count_tap_table(layer, layer.horizontal.size))


def count_tap_table(layer: PackableLayer, columns: int) -> Counts:
    lines = layer.vertical.mean_taps
    line = 10 * MIXED + columns * (STORE + 4 * SCALAR + LOOP)
    return 45 * MIXED + lines * line + (layer.vertical.size - lines) * columns * (STORE + LOOP)


def depthwise_blocks(layer: PackableLayer, size: int) -> Array:
    """Output channels as [block, lane]: a pass over the input's for each of their filters."""
    inputs = overlapping_blocks(layer.groups, size)
    return np.concatenate([inputs * layer.filters + each for each in range(layer.filters)])


def in_pixel_pairs(layer: PackableLayer, pair: Counts, single: Counts) -> Work:
    """Of a kernel that takes a call's pixels two at a time, and then any that is left."""
    width = layer.horizontal.outputs
    return Work(row=width / 2 * pair, leftover={2: width % 2 * (single + -0.5 * pair)})


def overlapping_blocks(channels: int, size: int) -> Array:
    """Channels as [block, lane]. The last block moves back so as to be full."""
    return np.minimum(np.arange(0, channels, size), channels - size)[:, None] + np.arange(size)


def grouped_blocks(layer: PackableLayer, blocks: Array) -> Array:
    """The blocks of the first group's channels, and then the same of each other group's."""
    firsts = np.arange(0, layer.channels, layer.filters)
    return (firsts[:, None, None] + blocks).reshape(-1, blocks.shape[1])


def records(*fields: Array) -> Array:
    """One record after another, each field being indexed by record first."""
    columns = [np.ascontiguousarray(field).reshape(len(field), -1) for field in fields]
    rows = np.concatenate([column.view(np.uint8) for column in columns], 1)
    return rows.reshape(-1).view([("", field.dtype, field.shape[1:]) for field in fields])


def joined(parts: Iterable[Array]) -> Array:
    """One record, whose fields are arrays of any types and shapes."""
    return records(*(part[None] for part in parts))


def split_blocks(channels: int, size: int) -> list[Array]:
    """Channels as [block, lane]: the full blocks, then any short one."""
    whole = channels - channels % size
    parts = np.arange(whole).reshape(-1, size), np.arange(whole, channels)[None]
    return [part for part in parts if part.size]
