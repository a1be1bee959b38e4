"""Weights and biases as kernels read them, one block of four outputs after another."""

import numpy as np

from snugfit.backends.opencl.properties import LANES
from snugfit.ir.tensor import Array, padded


def convolution(weights: Array, bias: Array) -> Array:
    """From [out, height, width, in]. See `depthwise`, which it follows with whole input blocks."""
    return depthwise(padded(weights, -1, LANES), bias)


def depthwise(weights: Array, bias: Array) -> Array:
    """For each block of outputs: its bias, then a vector of four for each of a filter's weights."""
    filters = np.column_stack([bias, weights.reshape(len(weights), -1)])
    return padded(filters, 0, LANES).reshape(-1, LANES, filters.shape[1]).transpose(0, 2, 1)
