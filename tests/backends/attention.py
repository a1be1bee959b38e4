"""Products of two run-time matrices, of chosen sizes."""

import math

import numpy as np

from tests.backends import weighted_layers as layers

# Vectors, depth and columns: around each width of a vector, a block and a strip.
SIZES = ((3, 8, 13), (2, 16, 8), (5, 49, 7), (1, 3, 70), (6, 20, 3), (2, 135, 23), (1, 4, 4))


def add_product(net, dtype, size, transposes=(False, False), batches=((), ()), reach=1.0):
    """Results of random inputs span about the output's range over `reach`."""
    vectors, depth, columns = size
    matrices = (vectors, depth), (depth, columns)
    left, right = (
        layers.new_input(net, (*batch, *(matrix[::-1] if transposed else matrix)), dtype)
        for batch, matrix, transposed in zip(batches, matrices, transposes, strict=True)
    )
    shape = (*np.broadcast_shapes(*batches), vectors, columns)
    y = layers.activation(net, shape, dtype, reach * math.sqrt(depth))
    options = dict(zip(("AdjX", "AdjY"), transposes, strict=True))
    return net.operator("BATCH_MATMUL", [left, right], [y], "BatchMatMulOptions", **options)


def add_products(net, dtype):
    """Each size in each layout."""
    for size in SIZES:
        for transposes in np.ndindex(2, 2):
            batches = layers.pick(net, ((), ()), ((2,), (2,)), ((2, 1), (3,)), ((1, 2), ()))
            reach = layers.pick(net, 1, 1, 1, 0.3, 0.001)
            add_product(net, dtype, size, tuple(map(bool, transposes)), batches, reach)
