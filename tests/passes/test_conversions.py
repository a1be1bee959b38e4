"""Joining a transpose with the conversion beside it."""

import numpy as np
import pytest

import snugfit
from snugfit.backends.cpu.movement.converting import converts_while_transposing
from snugfit.ir import operations as op
from snugfit.ir.tensor import DType
from snugfit.passes.conversions import transpose_while_converting
from tests.backends.any_schedule import assert_graph_computes, lower_all
from tests.onnx_frontend.running import parse, saved
from tests.passes.literal import Literal, changes, kinds, rewritten, scaled

TO_PIXELS = op.Transpose((0, 2, 3, 1))
OPTIONS = None, set(), converts_while_transposing
SCALE = scaled(0.5, 3)


def quantized_planes(g, transpose=TO_PIXELS, dtype=DType.INT8):
    stored = g.quantize(g.input((1, 3, 4, 5)), SCALE, dtype)
    return stored, g.add(transpose, stored, quantization=SCALE)


def test_an_input_is_quantized_as_it_is_transposed():
    g = Literal()
    graph = rewritten(transpose_while_converting, g.graph(quantized_planes(g)[1]), *OPTIONS)
    assert [each.operation for each in graph.operators] == [op.TransposingConvert((0, 2, 3, 1))]


def test_an_output_is_dequantized_through_a_reshape():
    g = Literal()
    moved = g.add(TO_PIXELS, g.input((1, 3, 4, 5), DType.INT8, SCALE), quantization=SCALE)
    result = g.dequantize(g.add(op.Reshape(), moved, shape=(20, 3), quantization=SCALE))
    graph = rewritten(transpose_while_converting, g.graph(result), *OPTIONS)
    assert kinds(graph) == ["TransposingConvert", "Reshape"]


def test_pairs_that_stay_apart():
    g = Literal()
    runs = quantized_planes(g, op.Transpose((0, 2, 1, 3)))[1]
    graph = g.graph(*quantized_planes(g), runs, quantized_planes(g, dtype=DType.INT16)[1])
    assert not changes(transpose_while_converting, graph, *OPTIONS)


@pytest.mark.parametrize("dtype", [DType.INT8, DType.UINT8])
def test_any_order_of_axes_gives_the_results_of_the_two_operators(dtype, tmp_path):
    g, random, limits = Literal(), np.random.default_rng(0), np.iinfo(dtype.numpy)
    inputs, outputs = [], []
    for _ in range(12):
        shape, order = (
            tuple(random.integers(1, 7, 4).tolist()),
            tuple(random.permutation(4).tolist()),
        )
        both = op.TransposingConvert(order, halves_to_even=True)
        reals = np.float32(random.integers(-600, 600, shape) / 4)
        stored = np.clip(np.rint(reals / 0.5) + 3, limits.min, limits.max).astype(dtype.numpy)
        g.add(both, g.input(shape), dtype=dtype, quantization=SCALE)
        g.add(both, g.input(shape, dtype, SCALE), dtype=DType.FLOAT32)
        inputs += [reals, stored]
        outputs += [stored.transpose(order), (np.float32(stored.transpose(order)) - 3) / 2]
    graph = g.graph(*(each.output for each in g.operators))
    assert_graph_computes(graph, lower_all(graph), tmp_path, inputs, outputs)


@pytest.mark.slow
@pytest.mark.needs_arm
@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m55"])
@pytest.mark.parametrize("streams", [False, True])
def test_both_edges_of_an_onnx_model(cpu, streams, tmp_path):
    text = """net (float[1, 3, 9, 23] x) => (float[1, 3, 8, 22] y) {
        q = QuantizeLinear (x, scale, zero)
        d = DequantizeLinear (q, scale, zero)
        p = MaxPool <kernel_shape = [2, 2]> (d)
        r = QuantizeLinear (p, scale, zero)
        y = DequantizeLinear (r, scale, zero)
    }"""
    path = saved(parse(text, scale=0.01, zero=np.int8(-5)), tmp_path)
    options = {"cpu": cpu, "optimize": "speed", "stream_input": streams}
    computed = snugfit.plan(path, **options)._planned.models[0].computed
    assert kinds(computed).count("TransposingConvert") == 2
    verification = snugfit.verify(path, runs=1, **options)
    assert verification.ok, verification.summary()
