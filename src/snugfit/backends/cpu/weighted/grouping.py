"""Joins groups that are too narrow for a kernel's block of channels, by adding weights of zero."""

from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.weighted.geometry import Windows
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.packable import MAX_TAPS

_BLOCK = 4  # channels


def with_joined_groups(layer: WeightedLayer) -> WeightedLayer | None:
    """Not in floats, where a weight of zero would make infinity NaN."""
    windows, scaling, weights = layer.geometry, layer.requantization, layer.weights
    if not (isinstance(windows, Windows) and scaling) or weights.data is None:
        return None
    count = _groups_to_join(layer, windows)
    if count == 1:
        return None
    depth, filters = weights.shape[3], layer.channels // windows.groups
    own = (np.arange(layer.channels) // filters % count)[:, None] == np.arange(
        count * depth
    ) // depth
    zeros = scaling.weight_zero_points[:, None, None, None].astype(weights.data.dtype)
    data = np.where(own[:, None, None], np.tile(weights.data.reshape(weights.shape), count), zeros)
    return replace(
        layer,
        weights=replace(weights, shape=data.shape, data=data),
        geometry=replace(windows, groups=windows.groups // count),
    )


def _groups_to_join(layer: WeightedLayer, windows: Windows) -> int:
    """Never more than a block, which bounds what the zeros add to flash."""
    _, height, width, depth = layer.weights.shape
    groups, filters = windows.groups, layer.channels // windows.groups
    if depth == 1:
        # Depthwise kernels take their blocks across groups. The limit on taps bounds the scratch.
        return groups if groups < _BLOCK and height * width <= MAX_TAPS else 1
    counts = [count for count in range(1, _BLOCK + 1) if groups % count == 0]
    return next((count for count in counts if count * filters >= _BLOCK), counts[-1])
