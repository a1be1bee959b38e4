"""Rewrites and schedules around an input that has become state."""

import numpy as np

import snugfit
from snugfit.frontends import Request
from snugfit.frontends.tflite import read_tflite
from snugfit.ir.tensor import DType
from snugfit.passes.padding import fold_padding
from snugfit.passes.state import feed_back
from tests.onnx_frontend.running import parse, saved
from tests.passes.literal import (
    ADD,
    RELU,
    TANH,
    Literal,
    kinds,
    rewritten,
    scaled,
)
from tests.support.reading import read_graph
from tests.support.tflite_builder import Network

BORDER = [(0, 0), (1, 1), (1, 1), (0, 0)]


def replaced_at_once():
    """The new state is ready before the old one has been read."""
    net = Network()
    x, old = (net.input((1, 4, 4, 2), "float32", name=name) for name in ("x", "old"))
    return net, old, net.mul(x, x, name="new")


def test_a_result_that_nothing_reads_gets_no_ring(tmp_path):
    net, old, new = replaced_at_once()
    net.pad(old, BORDER)
    path = net.save(tmp_path / "m.tflite", [new, net.conv(old, 2)])
    assert snugfit.plan(path, state={"new": "old"}).ram >= 2 * 4 * 4 * 2 * 4


def test_a_pad_of_state_is_not_folded_into_a_reader_after_the_assignment():
    net, old, new = replaced_at_once()
    y = net.conv(net.pad(old, BORDER), 2, padding="VALID")
    graph = read_tflite(net.to_bytes([new, y]), Request()).graph
    folded = fold_padding(feed_back(graph, {graph.inputs[1]: graph.outputs[0]}))
    readers = [x.source.type for x in folded.operators if any(t.variable for t in x.inputs)]
    assert readers == ["PAD", "STATE"]


def test_integers_with_a_scale_on_one_side_are_fed_back_as_stored(tmp_path):
    text = """net (float[4] x, int8[4] old) => (float[8] y, int8[4] new) {
        new = QuantizeLinear (x, s, z) both = Concat <axis = 0> (old, new)
        y = DequantizeLinear (both, s, z)
    }"""
    path = saved(parse(text, s=0.03, z=np.int8(-3)), tmp_path)
    graph = read_graph(path)
    (step,) = (
        x
        for x in feed_back(graph, {graph.inputs[1]: graph.outputs[1]}).operators
        if x.source.type == "STATE"
    )
    assert step.inputs[0] is graph.outputs[1]
    assert snugfit.verify(path, state={"new": "old"}).problems == ()


def test_state_is_assigned_once_its_old_value_has_been_read():
    g = Literal()
    x, old = g.input((4,)), g.input((4,), name="old")
    new = g.add(TANH, x)
    y = g.add(RELU, g.add(ADD, x, old))
    graph = rewritten(feed_back, g.graph(new, y), {old: new})
    assert (graph.inputs, graph.outputs) == ((x,), (y,))
    assert kinds(graph) == ["Unary", "Elementwise", "Assign", "Unary"]


def test_state_of_another_scale_is_converted():
    g = Literal()
    old = g.input((4,), DType.INT8, scaled(1))
    y = g.dequantize(old)
    new = g.quantize(y, scaled(2))
    *_, convert, assign = rewritten(feed_back, g.graph(new, y), {old: new}).operators
    assert (convert.inputs, convert.output.quantization) == ((new,), scaled(1))
    assert assign.inputs[0] is convert.output
