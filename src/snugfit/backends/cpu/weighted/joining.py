"""Other forms of an integer layer that is too narrow for a kernel's block of channels.

They fill the block by adding weights of zero. In floats, those would make infinity NaN.
"""

import math
from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.weighted.geometry import Windows
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.packable import MAX_TAPS
from snugfit.ir.tensor import Array

BLOCK = 4  # channels. No more groups or pixels are joined, which bounds what zeros add to flash.


def with_joined_groups(layer: WeightedLayer) -> WeightedLayer | None:
    """Each channel also takes the inputs of some neighbouring groups."""
    if not (parts := _parts(layer)):
        return None
    windows, weights, zeros = parts
    if (count := _groups_to_join(windows, weights)) == 1:
        return None
    depth, filters = weights.shape[3], layer.channels // windows.groups
    owners = np.arange(layer.channels) // filters % count
    own = owners[:, None] == np.arange(count * depth) // depth
    joined = np.where(own[:, None, None], np.tile(weights, count), zeros)
    return layer.with_filters([joined], replace(windows, groups=windows.groups // count))


def with_joined_pixels(layer: WeightedLayer) -> WeightedLayer | None:
    """Adjacent output pixels become the channels of one, under a window that covers all theirs."""
    if layer.channels >= BLOCK or not (parts := _parts(layer)):
        return None
    windows, weights, zeros = parts
    across = windows.horizontal
    count = math.gcd(across.outputs, BLOCK // math.gcd(layer.channels, BLOCK))
    adjacent = windows.spacing in (None, layer.channels) and windows.groups == 1
    if count == 1 or not adjacent or across.dilation > 1 or across.stride > across.size:
        return None
    size = across.size + (count - 1) * across.stride
    wide = replace(across, size=size, stride=count * across.stride, outputs=across.outputs // count)
    filters = np.empty((count, *weights.shape[:2], size, weights.shape[3]), weights.dtype)
    filters[:] = zeros
    for pixel, own in enumerate(filters):
        own[:, :, pixel * across.stride :][:, :, : across.size] = weights
    if (across.size, across.pad, across.inputs) == (1, 0, across.outputs):
        # The input's pixels join too, so that the layer is still of one tap.
        wide = replace(wide, size=1, stride=1, inputs=wide.outputs)
        filters = filters.reshape(*filters.shape[:3], 1, -1)
    spacing = windows.spacing and count * windows.spacing
    return layer.with_filters(list(filters), replace(windows, horizontal=wide, spacing=spacing))


def _parts(layer: WeightedLayer) -> tuple[Windows, Array, Array] | None:
    """A convolution's windows and weights, and how each of its channels stores a weight of zero."""
    windows, scaling = layer.geometry, layer.requantization
    if not (isinstance(windows, Windows) and scaling and layer.has_constant_filters):
        return None
    weights = np.reshape(np.asarray(layer.weights.data), layer.weights.shape)
    return windows, weights, scaling.weight_zero_points[:, None, None, None].astype(weights.dtype)


def _groups_to_join(windows: Windows, weights: Array) -> int:
    channels, height, width, depth = weights.shape
    groups, filters = windows.groups, channels // windows.groups
    counts = [count for count in range(1, BLOCK + 1) if groups % count == 0]
    if depth > 1:
        return next((count for count in counts if count * filters >= BLOCK), counts[-1])
    # Depthwise kernels take their blocks across groups, with a pass for each of a group's filters.
    # The limit on taps bounds the scratch.
    narrow = groups < BLOCK or filters >= BLOCK
    return counts[-1] if narrow and height * width <= MAX_TAPS else 1
