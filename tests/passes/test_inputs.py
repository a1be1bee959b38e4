"""The conversions that follow a model's inputs."""

from snugfit.ir import operations as op
from snugfit.ir.tensor import DType
from snugfit.passes.inputs import label_inputs, reshape_before_converting
from tests.passes.literal import TANH, Literal, changes, kinds, rewritten, scaled


def dequantized(*scales):
    g = Literal()
    x = g.input((4,), DType.INT8)
    return g.graph(*(g.dequantize(g.add(op.Reshape(), x, quantization=scaled(s))) for s in scales))


def test_an_input_takes_the_one_scale_that_it_is_read_with():
    graph = rewritten(label_inputs, dequantized(0.5, 0.5))
    assert (graph.inputs[0].quantization, kinds(graph)) == (scaled(0.5), ["Convert", "Convert"])


def test_an_input_that_is_read_with_two_scales_stays_plain():
    assert not changes(label_inputs, dequantized(0.5, 0.25))


def test_an_input_is_reshaped_first():
    g = Literal()
    y = g.add(op.Reshape(), g.dequantize(g.input((6,), DType.INT8, scaled(1))), shape=(2, 3))
    graph = rewritten(reshape_before_converting, g.graph(y))
    assert (kinds(graph), graph.operators[0].output.dtype) == (["Reshape", "Convert"], DType.INT8)


def test_a_converted_input_with_another_use_keeps_its_shape():
    g = Literal()
    real = g.dequantize(g.input((6,), DType.INT8, scaled(1)))
    y = g.add(op.Reshape(), real, shape=(2, 3))
    assert not changes(reshape_before_converting, g.graph(y, real))
    assert not changes(reshape_before_converting, g.graph(y, g.add(TANH, real)))
