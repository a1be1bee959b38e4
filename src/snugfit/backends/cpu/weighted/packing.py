"""What the tuned int8 kernels share: which layers they take, and how they see them."""

import numpy as np

from snugfit.backends.cpu.weighted.layer import Layer, Rescale
from snugfit.ir.launch import Parameter
from snugfit.ir.tensor import Array

MAX_TAPS = 49  # SNUGFIT_MAX_TAPS


def is_depthwise(layer: Layer, block: int) -> bool:
    """Whether a table of taps serves the layer, in blocks of so many channels."""
    return layer.depth == 1 and layer.groups >= block and layer.taps <= MAX_TAPS


def is_pointwise(layer: Layer) -> bool:
    """Whether each output pixel depends on just one input pixel, and none on padding."""
    return all(axis.size == 1 and axis.inner == range(axis.outputs) for axis in layer.axes)


def folded_biases(layer: Layer, rescale: Rescale) -> Array:
    """Biases that take the input's zero point off every product. They wrap, as the sums do."""
    totals = layer.weights.reshape(layer.channels, -1).sum(1, dtype=np.int64)
    folded: Array = layer.biases - rescale.input_zero_point * totals
    return folded.astype("<i4")


def runs(layer: Layer, *, joined: bool) -> dict[str, int]:
    """C's `snugfit_runs`: one for each tap, or if `joined` one for all taps that are adjacent."""
    axis, pixel = layer.horizontal, layer.groups * layer.depth
    count = 1 if joined and axis.dilation == 1 else axis.size
    return {
        "count": count,
        "bytes": axis.size // count * pixel,
        "spacing": axis.dilation * pixel,
        "stride": axis.stride * pixel,
        "pad": axis.pad * pixel,
    }


def depthwise_parameters(layer: Layer) -> dict[str, Parameter]:
    shape: dict[str, Parameter] = {
        "vertical": layer.vertical.table,
        "runs": runs(layer, joined=False),
        "inner_end": layer.horizontal.inner.stop,
    }
    return {"shape": shape, "taps": layer.taps, "channels": layer.groups}


def depthwise_blocks(layer: Layer, size: int) -> Array:
    """Output channels as [block, lane]: a pass over the input's for each of their filters."""
    inputs = overlapping_blocks(0, layer.groups, size)
    return np.concatenate([inputs * layer.filters + each for each in range(layer.filters)])


def passes(layer: Layer, filters: Array) -> dict[str, Parameter]:
    return {"passes": layer.filters, "pass_bytes": filters.size // layer.filters}


def padding_pixel(layer: Layer, rescale: Rescale) -> Array:
    return np.full(layer.groups, rescale.input_zero_point, np.int8)


def tap_table_cost(layer: Layer) -> float:
    """What a depthwise kernel spends in an average row on filling its table of taps."""
    shared = max(len(layer.horizontal.inner) - 1, 0)
    tables = layer.horizontal.outputs - shared * len(layer.vertical.inner) / layer.vertical.outputs
    return 60 + tables * (90 + 16 * layer.vertical.mean_taps + 7 * layer.taps)


def inner_share(layer: Layer) -> float:
    """The fraction of windows that are one run wide and meet no padding."""
    if runs(layer, joined=True)["count"] > 1:
        return 0
    vertical, horizontal = (len(axis.inner) / axis.outputs for axis in layer.axes)
    return vertical * horizontal


def overlapping_blocks(first: int, end: int, size: int) -> Array:
    """Channels [first, end) as [block, lane]. The last block moves back so as to be full."""
    return np.minimum(np.arange(first, end, size), end - size)[:, None] + np.arange(size)


def records(*fields: Array) -> Array:
    """The bytes of one record after another, each field being indexed by record first."""
    columns = [np.ascontiguousarray(field).reshape(len(field), -1) for field in fields]
    return np.concatenate([column.view(np.uint8) for column in columns], 1).reshape(-1)
