"""Which runtime is the reference, and how closely it holds each layer."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import snugfit
from snugfit.errors import InputError, MissingToolError
from snugfit.verification import references
from snugfit.verification.comparison import Reference, first_mismatch
from snugfit.verification.expectation import expect
from snugfit.verification.layers import key_of
from tests.support.internals import plan_models
from tests.support.tflite_builder import Network


@pytest.fixture(scope="module")
def dense(tmp_path_factory):
    net = Network(1)
    x = net.input((1, 40))
    for number in range(12):
        x = net.fully_connected(x, 40, name=f"layer{number}")
    return net.save(tmp_path_factory.mktemp("dense") / "m.tflite")


@pytest.fixture(scope="module")
def convolutions(tmp_path_factory):
    """Its channels, rows and columns are equally many, so shapes do not tell layouts apart."""
    random = np.random.default_rng(2)
    weights = [random.normal(size=(4, 4, 3, 3)).astype(np.float32) for _ in range(3)]
    nodes = []
    for n in range(3):
        nodes.append(helper.make_node("Conv", [f"layer{n}", f"w{n}"], [f"sum{n}"], pads=[1] * 4))
        nodes.append(helper.make_node("Tanh", [f"sum{n}"], [f"layer{n + 1}"]))
    x, y = (helper.make_tensor_value_info(f"layer{n}", 1, (1, 4, 4, 4)) for n in (0, 3))
    constants = [numpy_helper.from_array(each / 6, f"w{n}") for n, each in enumerate(weights)]
    graph = helper.make_graph(nodes, "main", [x], [y], constants)
    path = tmp_path_factory.mktemp("convolutions") / "m.onnx"
    opsets = [helper.make_opsetid("", 15)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def judged(model, runtime, inputs, runs):
    """The first mismatch of these layers with what the runtime makes of them."""
    layers = [{t: run[key_of(t)] for t in model.graph.producers} for run in runs]
    reference = runtime.run(model, inputs, runs)
    return first_mismatch("m", model.graph, layers, [reference], on_host=True)


@pytest.mark.parametrize(
    ("name", "runtime", "error"),
    [("dense", references.LITERT, 3), ("convolutions", references.ONNXRUNTIME, 1e-3)],
)
def test_an_inner_layer_is_held_to_its_own_rounding(request, name, runtime, error):
    plan = plan_models(request.getfixturevalue(name), optimize="none")
    (model,), (expected,) = plan.models, expect(plan, reference=False)
    runs = expected.references[0].runs
    assert judged(model, runtime, expected.inputs, runs) is None

    tensor = next(t for t in model.graph.producers if t.name.startswith("layer2"))
    wrong = runs[1][key_of(tensor)].copy()
    wrong.flat[5] -= error if wrong.flat[5] > 0 else -error
    damaged = [runs[0], runs[1] | {key_of(tensor): wrong}, runs[2]]
    mismatch = judged(model, runtime, expected.inputs, damaged)
    assert (mismatch.tensor, mismatch.run, mismatch.elements) == (tensor, 1, 1)


def test_a_layer_in_a_wrong_order_does_not_pass_for_another_layout(convolutions):
    plan = plan_models(convolutions, optimize="none")
    (model,), (expected,) = plan.models, expect(plan, reference=False)
    key = key_of(model.outputs[0])
    runs = [run | {key: run[key].swapaxes(2, 3)} for run in expected.references[0].runs]
    assert judged(model, references.ONNXRUNTIME, expected.inputs, runs).tensor is model.outputs[0]


@pytest.mark.parametrize(
    ("quantized", "rounds_differently", "error", "passes"),
    [
        (True, True, 1, True),
        (True, True, 2, False),
        (True, False, 1, False),
        (False, True, 1, False),
    ],
)
def test_the_tolerance_for_integers(dense, quantized, rounds_differently, error, passes):
    graph = plan_models(dense, optimize="none").models[0].graph
    tensor = graph.outputs[0] if quantized else replace(graph.outputs[0], quantization=None)
    graph = replace(graph, outputs=(tensor,))
    expected = {key_of(tensor): np.int8([127, -128])}
    reference = Reference("it", (expected,), rounds_differently=rounds_differently)
    values = {tensor: np.int8([127 - error, -128])}
    assert (first_mismatch("m", graph, [values], [reference], on_host=True) is None) == passes


def test_the_tolerance_stays_finite_near_the_largest_float(convolutions):
    graph = plan_models(convolutions, optimize="none").models[0].graph
    tensor = graph.outputs[0]
    expected = np.full(tensor.shape, -3e38, np.float32)
    reference = Reference("it", ({key_of(tensor): expected},), rounds_differently=True)
    runs = [{tensor: np.zeros_like(expected)}]
    assert first_mismatch("m", graph, runs, [reference], on_host=True).elements == tensor.count


def test_hybrid_layers_are_held_to_their_real_weights(tmp_path):
    net = Network(3)
    net.fully_connected(net.conv(net.input((1, 5, 5, 3), "float32"), 4), 6)
    for weights in (operator.inputs[1] for operator in net.operators):
        peaks = np.abs(weights.data).max(tuple(range(1, len(weights.shape))), keepdims=True)
        weights.data = np.round(weights.data / peaks * 127).astype(np.int8)
        weights.dtype, weights.scale = "int8", peaks.ravel() / 127
    result = snugfit.verify(net.save(tmp_path / "m.tflite"))
    assert (result.problems, result.layers) == ((), 2)
    assert result.references[0] == "LiteRT on real values"


def test_missing_references(dense, convolutions, monkeypatch):
    plans = [plan_models(path, optimize="none") for path in (dense, convolutions)]
    monkeypatch.setattr(references, "find_spec", lambda name: name == "ai_edge_litert")
    (expected,) = expect(plans[0], runs=1)
    assert expected.notes == (
        "Compared the model against LiteRT, since TFLite Micro is not installed.",
    )
    with pytest.raises(MissingToolError, match=r"onnxruntime.*snugfit\[.*verify\].*--no-reference"):
        expect(plans[1])


def test_a_model_that_every_reference_refuses(dense, tmp_path):
    path = tmp_path / "m.tflite"
    path.write_bytes(dense.read_bytes())
    plan = plan_models(path, optimize="none")
    path.write_bytes(dense.read_bytes()[:8])
    with pytest.raises(
        InputError, match=r"(?s)no reference can run.*--no-reference.*LiteRT cannot"
    ):
        expect(plan, runs=1)
