"""Fusing the layer normalizations that exporters spell out."""

import numpy as np
import pytest

import snugfit
from snugfit.ir import operations as op
from snugfit.passes.normalization import fuse_normalization
from tests.backends.side_by_side import Bench
from tests.onnx_frontend.running import parse, saved
from tests.passes.literal import ADD, MULTIPLY, Literal, changes, floats, kinds, rewritten
from tests.support.builds import run_built
from tests.support.reading import read_graph

SUBTRACT, DIVIDE = op.Elementwise(op.Arithmetic.SUBTRACT), op.Elementwise(op.Arithmetic.DIVIDE)
SQUARE, SQRT = op.Unary(op.UnaryFunction.SQUARE), op.Unary(op.UnaryFunction.SQRT)
GAIN, BIAS = [1, -2, 3], [4, 5, -6]


def spelled_out(g, axis=1, gain=GAIN):
    """The centred values and the result, as PyTorch wrote them before ONNX had the operator."""
    x, mean = g.input((3, 3)), op.Reduce(op.Statistic.MEAN, (axis,))
    centred = g.add(SUBTRACT, x, g.add(mean, x))
    deviation = g.add(SQRT, g.add(ADD, g.add(mean, g.add(SQUARE, centred)), floats(0.25)))
    scaled = g.add(MULTIPLY, g.add(DIVIDE, centred, deviation), floats(gain))
    return centred, g.add(ADD, scaled, floats(BIAS))


def test_the_gain_and_the_bias_join_it():
    g = Literal()
    (layer,) = rewritten(fuse_normalization, g.graph(spelled_out(g)[1]), None).operators
    assert layer.operation == op.Standardize(0.25)
    assert [each.data.tolist() for each in layer.inputs[1:]] == [GAIN, BIAS]


def test_a_gain_along_another_axis_stays_behind_it():
    g = Literal()
    graph = g.graph(spelled_out(g, gain=[[1], [2], [3]])[1])
    assert kinds(rewritten(fuse_normalization, graph, None)) == [
        "Standardize",
        *["Elementwise"] * 2,
    ]


def test_another_axis_or_a_step_that_is_needed_prevents_it():
    g = Literal()
    assert not changes(fuse_normalization, g.graph(spelled_out(g, axis=0)[1]), None)
    g = Literal()
    centred, result = spelled_out(g)
    assert not changes(fuse_normalization, g.graph(centred, result), None)
    assert not changes(fuse_normalization, g.graph(result), None, {centred})
    assert not changes(fuse_normalization, g.graph(result), "another device")


def assert_fused_and_right(path, count, cpu="portable"):
    computed = snugfit.plan(path)._planned.models[0].computed
    assert kinds(computed) == ["Standardize"] * count
    verification = snugfit.verify(path, cpu=cpu, runs=1)
    assert verification.ok, verification.summary()


@pytest.mark.parametrize(
    "cpu", ["portable", pytest.param("cortex-m55", marks=[pytest.mark.needs_arm, pytest.mark.slow])]
)
def test_the_forms_in_onnx(cpu, tmp_path):
    text = """net (float[2, 5, 7] x) => (float[2, 5, 7] layer, float[2, 5, 7] root) {
        layer = LayerNormalization (x, gain, bias)
        squares = Pow (x, two)
        mean = ReduceMean (squares, last)
        raised = Add (mean, epsilon)
        deviation = Sqrt (raised)
        scaled = Div (x, deviation)
        root = Mul (gain, scaled)
    }"""
    gain, bias = np.random.default_rng(0).normal(size=(2, 7))
    model = parse(text, gain=gain, bias=bias, two=2.0, epsilon=1e-6, last=[-1])
    assert_fused_and_right(saved(model, tmp_path), 2, cpu)


@pytest.mark.needs_tflm
def test_the_form_that_keras_writes(tmp_path):
    net, shape, lines = Bench(), (1, 5, 6), (1, 5, 1)

    def apply(code, shape, *inputs, **options):
        return net.apply(code, list(inputs), net.described(shape, "float32"), **options)

    def mean(values):
        return apply("MEAN", lines, values, net.integers([2]), KeepDims=True)

    x, (gain, bias) = net.arbitrary(shape, "float32"), (net.constant((6,), "float32") for _ in "gb")
    epsilon, centre = net.tensor((), "float32", data=np.float32(1e-3)), mean(x)
    variance = mean(apply("SQUARED_DIFFERENCE", shape, x, centre))
    scale = apply("MUL", shape, apply("RSQRT", lines, apply("ADD", lines, variance, epsilon)), gain)
    shift = apply("ADD", shape, apply("MUL", shape, apply("NEG", lines, centre), scale), bias)
    apply("ADD", shape, apply("MUL", shape, x, scale), shift)
    path = net.save(tmp_path / "model.tflite")
    assert_fused_and_right(path, 1)


@pytest.mark.parametrize("shape", ["1, 7", "1, 1, 7", "7"])
def test_a_single_line(shape, tmp_path):
    text = f"net (float[{shape}] x) => (float[{shape}] y) {{ y = LayerNormalization (x, gain) }}"
    graph = read_graph(saved(parse(text, gain=np.ones(7)), tmp_path))
    assert kinds(fuse_normalization(graph, None)) == ["Standardize"]


@pytest.mark.slow
def test_equal_values_become_zeros_under_a_tiny_epsilon(tmp_path):
    """In float32, 41 times its reciprocal is not one. The second normalization is not fused."""
    text = """net (float[1, 2, 41] x) => (float[1, 2, 41] y, float[1, 2, 41] z) {
        y = LayerNormalization <epsilon = 1e-12> (x, gain)
        z = InstanceNormalization <epsilon = 1e-12> (x, ones, zeros)
    }"""
    model = parse(text, gain=np.ones(41), ones=np.ones(2), zeros=np.zeros(2))
    library, x = snugfit.compile(saved(model, tmp_path)), np.ones((1, 2, 41), np.float32)
    results = run_built(library, [[x]], "gcc host -O2", tmp_path)
    assert not np.frombuffer(results, np.float32).any()
