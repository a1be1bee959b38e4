"""Choosing how the operands of matrix products are stored."""

import pytest

from snugfit.ir import operations as op
from snugfit.ir.tensor import DType
from snugfit.passes.matrices import orient_matrices
from tests.passes.literal import TANH, Literal, changes, kinds, rewritten, scaled


def attention(dtype, source, permutation, left=(1, 2, 5, 3), shared=False):
    """A product whose right side is a transpose of the source."""
    g, quantization = Literal(), None if dtype is DType.FLOAT32 else scaled(0.5)
    options = {"quantization": quantization, "device": "cpu"}
    right = g.add(op.Transpose(permutation), g.input(source, dtype, quantization), **options)
    product = g.add(op.MatrixProduct(), g.input(left, dtype, quantization), right, **options)
    others = [g.add(TANH, right, **options)] if shared else []
    return g.graph(product, *others), right


@pytest.mark.parametrize("dtype", [DType.INT8, DType.FLOAT32])
def test_a_transpose_of_the_last_two_axes_goes(dtype):
    graph, _ = attention(dtype, (1, 2, 7, 3), (0, 1, 3, 2))
    (product,) = rewritten(orient_matrices, graph, "cpu").operators
    assert product.operation == op.MatrixProduct(transpose_right=True)


def test_another_transpose_makes_integers_adjacent_along_the_depth():
    graph, _ = attention(DType.INT8, (1, 3, 2, 7), (0, 2, 1, 3))
    result = rewritten(orient_matrices, graph, "cpu")
    assert [each.operation for each in result.operators] == [
        op.Transpose((0, 2, 3, 1)),
        op.MatrixProduct(transpose_right=True),
    ]
    assert not changes(orient_matrices, result, "cpu")
    assert not changes(
        orient_matrices, attention(DType.FLOAT32, (1, 3, 2, 7), (0, 2, 1, 3))[0], "cpu"
    )


def test_both_sides_of_one_product():
    g = Literal()
    options = {"quantization": scaled(0.5), "device": "cpu"}
    left, right = (
        g.add(op.Transpose((1, 0)), g.input((5, 3), DType.INT8, scaled(0.5)), **options)
        for _ in range(2)
    )
    graph = g.graph(g.add(op.MatrixProduct(transpose_left=True), left, right, **options))
    result = rewritten(orient_matrices, graph, "cpu")
    assert kinds(result) == ["MatrixProduct"]
    assert result.operators[0].operation == op.MatrixProduct(transpose_right=True)


def test_a_matrix_that_is_kept_or_read_elsewhere_stays():
    graph, right = attention(DType.INT8, (1, 2, 7, 3), (0, 1, 3, 2))
    assert not changes(orient_matrices, graph, "cpu", {right})
    assert not changes(orient_matrices, graph, "npu")
    shared, _ = attention(DType.INT8, (1, 2, 7, 3), (0, 1, 3, 2), shared=True)
    assert not changes(orient_matrices, shared, "cpu")
