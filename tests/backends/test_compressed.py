"""Layers whose weights stay compressed in flash."""

import numpy as np
import pytest

import snugfit
from tests.models.graphs import verified
from tests.support.builds import on_cores
from tests.support.compressing import (
    binned,
    with_compression_metadata,
    with_decode_operators,
    with_narrow_weights,
)
from tests.support.tflite_builder import Network

CPUS = ["portable", "cortex-m0plus", "cortex-m4", "cortex-m55", "aarch64", "x86-avx2"]


def with_operators(bits):
    return lambda content: with_decode_operators(binned(content, bits), bits)


def with_metadata(bits):
    return lambda content: with_compression_metadata(binned(content, bits), bits)


def network(dtype="int8", seed=0):
    """Each layer has several slices, and some a short last one."""
    net = Network(seed)
    x = net.conv(net.input((1, 7, 5, 19), dtype), 38, activation="RELU")
    x = net.depthwise(x, kernel=(5, 5))
    x = net.conv(net.conv(x, 70, kernel=1), 18, kernel=(3, 1), stride=2)
    x = net.fully_connected(net.reshape(x, (2, 108)), 41)
    net.fully_connected(net.reshape(x, (1, 82)), 67)
    return net.to_bytes()


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="m"):
        (tmp_path / f"{name}.tflite").write_bytes(content)
        return tmp_path / f"{name}.tflite"

    return saved


WAYS = {
    "int4": ("int8", with_narrow_weights),
    "3-bit indices": ("int8", with_operators(3)),
    "2-bit metadata": ("int8", with_metadata(2)),
    "5-bit floats": ("float32", with_operators(5)),
}


@pytest.mark.parametrize(
    ("way", "cpu"),
    [("int4", "cortex-m4"), ("3-bit indices", "cortex-m55"), ("5-bit floats", "portable")],
)
def test_results_are_those_of_tflite_micro(way, cpu, saved):
    dtype, compress = WAYS[way]
    result = verified(saved(compress(network(dtype))), cpu=cpu, target="host")
    assert "TFLite Micro" in result.references


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("cpu", on_cores(*CPUS))
def test_results_on_each_core(way, cpu, saved):
    dtype, compress = WAYS[way]
    optimize = ("ram", "speed")[(CPUS.index(cpu) + list(WAYS).index(way)) % 2]
    result = verified(saved(compress(network(dtype, seed=1))), cpu=cpu, optimize=optimize)
    assert "TFLite Micro" in result.references


@pytest.mark.slow
def test_int2_weights(saved):
    net = Network()
    net.fully_connected(net.input((1, 256)), 40, per_channel=True)
    plain, path = saved(net.to_bytes(), "plain"), saved(with_narrow_weights(net.to_bytes(), 2))
    verified(path)
    assert snugfit.plan(path).constants < 0.6 * snugfit.plan(plain).constants


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize(("way", "share"), [("int4", 0.55), ("3-bit indices", 0.45)])
def test_flash_shrinks_and_ram_holds_only_a_slice(way, share, cpu, saved):
    net = Network()
    net.fully_connected(net.input((1, 512)), 130, per_channel=True)
    plain = snugfit.plan(saved(net.to_bytes(), "plain"), cpu=cpu)
    compressed = snugfit.plan(saved(WAYS[way][1](net.to_bytes())), cpu=cpu)
    assert compressed.constants < share * plain.constants
    assert compressed.ram - plain.ram < 512 * 130 / 6


@pytest.mark.filterwarnings("ignore:Compression of tensor")
def test_weights_that_would_barely_shrink_are_stored_whole(saved):
    net = Network()
    net.conv(net.input((1, 6, 6, 32)), 32, kernel=1)
    content = binned(net.to_bytes(), 4)
    plain = snugfit.plan(saved(content, "plain"), cpu="cortex-m4")
    compressed = snugfit.plan(saved(with_decode_operators(content, 4)), cpu="cortex-m4")
    assert (compressed.ram, compressed.cycles) == (plain.ram, plain.cycles)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{"hop": 2}, {"stream_input": True, "stream_output": True}, {"board": "stm32h743"}],
    ids=str,
)
def test_with_other_options(options, saved):
    net = Network()
    x = net.conv(net.input((1, 20, 1, 40)), 48, kernel=(3, 1), padding="VALID")
    x = net.depthwise(x, kernel=(7, 1), padding="VALID")
    net.fully_connected(net.reshape(net.conv(x, 64, kernel=1), (1, 12 * 64)), 10)
    verified(saved(with_narrow_weights(net.to_bytes())), **options)


def test_onnx_int4_weights_stay_packed(tmp_path):
    onnx = pytest.importorskip("onnx")
    helper, types = onnx.helper, onnx.TensorProto
    weights = np.random.default_rng(0).integers(-8, 8, 256 * 48).tolist()
    graph = helper.make_graph(
        [
            helper.make_node("QuantizeLinear", ["x", "step", "zero"], ["q"]),
            helper.make_node("DequantizeLinear", ["q", "step", "zero"], ["a"]),
            helper.make_node("DequantizeLinear", ["w", "step"], ["b"]),
            helper.make_node("MatMul", ["a", "b"], ["c"]),
            helper.make_node("QuantizeLinear", ["c", "step", "zero"], ["y"]),
        ],
        "g",
        [helper.make_tensor_value_info("x", types.FLOAT, [1, 256])],
        [helper.make_tensor_value_info("y", types.INT8, [1, 48])],
        [
            helper.make_tensor("w", types.INT4, [256, 48], weights),
            helper.make_tensor("step", types.FLOAT, [], [0.01]),
            helper.make_tensor("zero", types.INT8, [], [0]),
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    onnx.save(model, tmp_path / "m.onnx")
    assert snugfit.plan(tmp_path / "m.onnx").constants < 0.6 * len(weights)
    verified(tmp_path / "m.onnx")


def hybrid(net):
    net.operator("FULLY_CONNECTED", [net.input((1, 16), "float32"), net.constant((8, 16)), -1],
                 [net.tensor((1, 8), "float32")], "FullyConnectedOptions")  # fmt: skip
    net.operators[-1].inputs[1].zero_point = 0


@pytest.mark.parametrize(
    ("build", "bits", "runs"),
    [
        (lambda net: net.fully_connected(net.input((1, 16)), 8), 4, True),
        (lambda net: net.fully_connected(net.input((1, 16)), 8, per_channel=True), 4, False),
        (lambda net: net.conv(net.input((1, 4, 4, 8)), 8), 2, False),
        (hybrid, 4, False),
    ],
)
def test_narrow_weights_verify_whether_or_not_tflite_micro_runs_them(build, bits, runs, saved):
    build(net := Network())
    path = saved(with_narrow_weights(net.to_bytes(), bits))
    assert ("TFLite Micro" in verified(path, runs=1).references) == runs
    assert ("TFLM's planner" in snugfit.plan(path).summary()) == runs
