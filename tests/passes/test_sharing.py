"""Finding the layers that share their weights."""

import numpy as np
import pytest

from snugfit.ir import operations as op
from snugfit.ir.tensor import DType, Tensor, constant
from snugfit.passes.sharing import mark_shared_weights
from tests.passes.literal import Literal, rewritten, scaled


@pytest.mark.parametrize(
    ("depth", "scales", "shared"),
    [(64, (1, 2), True), (64, (1, 1), False), (8, (1, 2), False), (16, (1, 2, 3), True)],
)
def test_weights_are_shared_where_that_saves_more_than_a_kernel(depth, scales, shared):
    g, data = Literal(), np.ones((64, depth), np.int8)
    x, bias = g.input((1, depth), DType.INT8, scaled(1)), constant("b", np.zeros(64, np.int32))
    results = []
    for scale in scales:
        weights = Tensor("w", data.shape, DType.INT8, scaled(1), data)
        layer = op.FullyConnected()
        results.append(g.add(layer, x, weights, bias, quantization=scaled(scale), device="cpu"))
    graph = rewritten(mark_shared_weights, g.graph(*results), "cpu")
    assert {each.operation.shares_weights for each in graph.operators} == {shared}


@pytest.mark.parametrize(("uses", "shared"), [(2, False), (3, True)])
def test_int16_layers_share_only_where_copies_would_double_the_weights(uses, shared):
    g, window = Literal(), op.Window(1)
    x = g.input((1, 2, 2, 64), DType.INT16, scaled(1))
    weights = Tensor("w", (64, 1, 1, 64), DType.INT8, scaled(1), np.ones((64, 1, 1, 64), np.int8))
    bias, layer = constant("b", np.zeros(64, np.int64)), op.Convolution(window, window)
    results = [
        g.add(layer, x, weights, bias, quantization=scaled(1 + use), device="cpu")
        for use in range(uses)
    ]
    graph = rewritten(mark_shared_weights, g.graph(*results), "cpu")
    assert {each.operation.shares_weights for each in graph.operators} == {shared}
