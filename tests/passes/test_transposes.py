"""Putting off transposes."""

from snugfit.ir import operations as op
from snugfit.ir.tensor import DType
from snugfit.passes.transposes import defer_transposes
from tests.passes.literal import TANH, Literal, floats, kinds, rewritten, scaled

TO_PLANES, TO_PIXELS = op.Transpose((0, 3, 1, 2)), op.Transpose((0, 2, 3, 1))


def between_transposes(operation, operands=1):
    g = Literal()
    planes = g.add(TO_PLANES, g.input((1, 3, 4, 2)))
    y = g.convolve(g.add(TO_PIXELS, g.add(operation, *[planes] * operands)))
    return rewritten(defer_transposes, g.graph(y))


def test_two_transposes_cancel_across_a_pointwise_operator():
    assert kinds(between_transposes(TANH)) == ["Unary", "Convolution"]


def test_an_axis_is_renumbered_on_the_way():
    join, _ = between_transposes(op.Concatenate(1), 2).operators
    assert join.operation == op.Concatenate(3)


def test_an_opaque_operator_gets_the_order_that_the_model_gave_it():
    graph = between_transposes(op.Opaque())
    assert kinds(graph) == ["Transpose", "Opaque", "Transpose", "Convolution"]


def test_an_output_keeps_its_layout():
    g = Literal()
    y = g.add(TANH, g.add(TO_PLANES, g.input((1, 3, 4, 2))))
    graph = rewritten(defer_transposes, g.graph(y))
    assert (kinds(graph), graph.outputs) == (["Unary", "Transpose"], (y,))


def test_a_dense_layer_takes_the_order_into_its_weights():
    g = Literal()
    vector = g.add(op.Reshape(), g.add(op.Transpose((1, 0)), g.input((2, 3))), shape=(1, 6))
    graph = rewritten(defer_transposes, g.graph(g.dense(vector, [range(6)], [0])))
    assert kinds(graph) == ["Reshape", "FullyConnected"]
    assert graph.operators[1].inputs[1].data.tolist() == [[0, 2, 4, 1, 3, 5]]


def test_an_image_that_is_enlarged_by_repeats_keeps_its_rows():
    g = Literal()
    apart = g.add(op.Reshape(), g.add(TO_PLANES, g.input((1, 3, 4, 5))), shape=(1, 5, 3, 1, 4, 1))
    repeated = g.add(op.Broadcast(), apart, shape=(1, 5, 3, 2, 4, 2))
    y = g.convolve(g.add(TO_PIXELS, g.add(op.Reshape(), repeated, shape=(1, 5, 6, 8))))
    graph = rewritten(defer_transposes, g.graph(y))
    assert kinds(graph) == ["Reshape", "Broadcast", "Reshape", "Convolution"]


def weights_times(g, columns):
    y = g.add(op.MatrixProduct(), floats([[1, 2, 3], [4, 5, 6]]), columns)
    return kinds(rewritten(defer_transposes, g.graph(g.add(op.Transpose((0, 2, 1)), y))))


def test_weights_times_a_transpose_are_a_dense_layer():
    g = Literal()
    assert weights_times(g, g.add(op.Transpose((0, 2, 1)), g.input((1, 5, 3)))) == [
        "FullyConnected",
        "Reshape",
    ]


def test_a_product_stays_if_it_needs_no_transpose_or_may_become_one_of_integers():
    g = Literal()
    assert "MatrixProduct" in weights_times(g, g.input((1, 3, 5)))
    g = Literal()
    real = g.dequantize(g.input((1, 5, 3), DType.INT8, scaled(0.5)))
    assert "MatrixProduct" in weights_times(g, g.add(op.Transpose((0, 2, 1)), real))
