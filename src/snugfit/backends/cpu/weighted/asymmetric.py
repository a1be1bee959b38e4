"""The weights of layers with zero points on both sides. asymmetric.h gives the method."""

import numpy as np

from snugfit.backends.cpu.weighted.packable import PackableLayer
from snugfit.ir.tensor import Array


def weight_zero_points(layer: PackableLayer) -> Array:
    """For each channel, the least that moves its weights into int8.

    They keep clear of -128 where they can, since the DSP extension cannot always fuse it.
    """
    weights = layer.weights.reshape(layer.channels, -1).astype(np.int16)
    zeros: Array = np.minimum((-127 - weights.min(1)).clip(0, 127), 127 - weights.max(1))
    return zeros


def stored_weights(layer: PackableLayer, weights: Array) -> Array:
    """Of the layer's weights in any order, with any zeros added, but still by channel."""
    zeros = weight_zero_points(layer).reshape(-1, *(weights.ndim - 1) * [1])
    stored: Array = (weights + zeros).astype(np.int8)
    return stored
