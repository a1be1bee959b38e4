"""Fusing a ReLU into the operator before it."""

import pytest

from snugfit.frontends.request import Request
from snugfit.frontends.tflite import read_tflite
from snugfit.ir.operations import Clamp
from snugfit.passes.activations import fuse_activations
from tests.backends.any_schedule import assert_graph_computes, lower_all
from tests.passes.literal import RELU, Literal, changes
from tests.support.reference import random_inputs, run_tflm
from tests.support.tflite_builder import Network


def relu(net, x, code="RELU", scale=None):
    y = net.tensor(x.shape, x.dtype, scale=scale or x.scale, zero_point=x.zero_point)
    net.operator(code, [x], [y])
    return y


def graph_of(net, outputs=None):
    return read_tflite(net.to_bytes(outputs), Request()).graph


def types(graph):
    return [operator.source.type for operator in graph.operators]


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_a_chain_of_clamps_becomes_one(dtype):
    net = Network()
    y = net.conv(net.input((1, 4, 4, 2), dtype), 3, activation="RELU_N1_TO_1")
    relu(net, relu(net, y), "RELU6")
    graph = graph_of(net)
    (fused,) = fuse_activations(graph).operators
    assert (fused.operation.clamp, fused.outputs) == (Clamp(0, 1), graph.outputs)


def test_clamps_that_do_not_meet_leave_a_constant():
    assert Clamp(-3, -2).then(Clamp(0, 6)) == Clamp(0, 0)


def test_a_value_that_is_needed_or_rescaled_stays():
    net = Network()
    x = net.input((1, 4, 4, 2))
    shared, given, kept, rescaled = (net.max_pool(x, name=f"pool{n}") for n in range(4))
    results = [relu(net, value) for value in (shared, given, kept)]
    results += [given, net.add(shared, shared), relu(net, rescaled, scale=2 * x.scale)]
    results += [relu(net, x), relu(net, net.softmax(x))]
    graph = graph_of(net, results)
    keep = {tensor for tensor in graph.tensors if tensor.name == kept.name}
    assert types(fuse_activations(graph, keep)) == types(graph)


@pytest.mark.needs_tflm
def test_fused_results_are_those_of_tflite_micro(tmp_path):
    net, results = Network(1), []
    for dtype in ("float32", "int8"):
        x = net.input((1, 6, 5, 4), dtype)
        layers = [net.conv(x, 3), net.depthwise(x), net.fully_connected(x, 5), net.average_pool(x)]
        layers += [net.add(x, x), net.mul(x, x), relu(net, x, "TANH" if x.scale is None else "ABS")]
        results += [relu(net, y, ["RELU", "RELU6"][n % 2]) for n, y in enumerate(layers)]
    model, fused = net.to_bytes(results), fuse_activations(graph_of(net, results))
    assert not {"RELU", "RELU6"} & set(types(fused))
    inputs = random_inputs(model)
    assert_graph_computes(fused, lower_all(fused), tmp_path, inputs, run_tflm(model, inputs))


@pytest.mark.parametrize(("device", "fuses"), [("cpu", True), ("npu", False)])
def test_only_operators_of_one_device_fuse(device, fuses):
    g = Literal()
    y = g.add(RELU, g.convolve(g.input((1, 2, 2, 1)), device=device), device="cpu")
    assert changes(fuse_activations, g.graph(y)) == fuses
