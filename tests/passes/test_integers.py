"""Float operators between dequantizing and quantizing."""

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.tensor import DType, Tensor
from snugfit.passes.integers import make_integer
from tests.passes.literal import (
    ADD,
    MULTIPLY,
    RELU,
    Literal,
    changes,
    floats,
    kinds,
    rewritten,
    scaled,
)


def real_input(g, shape=(1, 2)):
    return g.dequantize(g.input(shape, DType.INT8, scaled(0.5)))


def free(size, source):
    pass


def test_a_layer_computes_in_integers_with_its_bias_in_the_unit_of_the_sums():
    g = Literal()
    weights = Tensor("w", (1, 2), DType.INT8, scaled(0.25), np.int8([[1, 2]]))
    y = g.add(op.FullyConnected(), real_input(g), weights, floats([1]))
    (layer,) = rewritten(make_integer, g.graph(g.quantize(y, scaled(1))), free).operators
    assert [tensor.dtype for tensor in layer.inputs] == [DType.INT8, DType.INT8, DType.INT32]
    assert layer.inputs[2].data.tolist() == [8]


def test_a_chain_of_functions_becomes_one_table():
    g = Literal()
    y = g.quantize(g.add(MULTIPLY, g.add(RELU, real_input(g)), floats(4)), scaled(1))
    (look_up,) = rewritten(make_integer, g.graph(y), free).operators
    table = np.frombuffer(look_up.operation.table, np.int8)
    assert table[[3, 100, -3]].tolist() == [6, 127, 0]


def test_a_mean_that_rescales_becomes_a_convolution_whose_weights_are_paid_for():
    g, paid = Literal(), []
    y = g.add(
        op.Pooling(op.Statistic.MEAN, op.Window(2), op.Window(2)), real_input(g, (1, 2, 2, 3))
    )
    graph = rewritten(make_integer, g.graph(g.quantize(y, scaled(1))), lambda n, _: paid.append(n))
    assert (kinds(graph), paid) == (["Convolution"], [12])


def test_a_sum_that_is_also_an_output_stays_in_float():
    g = Literal()
    y = g.add(ADD, real_input(g), real_input(g))
    assert not changes(make_integer, g.graph(y, g.quantize(y, scaled(1))), free)


def test_a_layer_with_float_weights_stays_in_float():
    g = Literal()
    y = g.quantize(g.dense(real_input(g), [[1, 2]], [0]), scaled(1))
    assert not changes(make_integer, g.graph(y), free)
