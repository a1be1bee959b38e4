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
