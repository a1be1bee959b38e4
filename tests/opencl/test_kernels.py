"""Every kernel against LiteRT, on the OpenCL device present, in each scope."""

import numpy as np
import pytest

import snugfit
from snugfit.backends.opencl import support, textures, weights
from tests.models.graphs import branch, constant, loop, plain_input
from tests.onnx_frontend.running import parse, saved
from tests.opencl.application import assert_matches_litert
from tests.opencl.boards import present, variants
from tests.support.internals import plan_models
from tests.support.random_networks import random_network
from tests.support.tflite_builder import Network

exhaustive = pytest.mark.exhaustive
# A tensor of 2 x 7 x 6 x 5 takes each scope in turn under these limits.
BOARDS = [
    pytest.param({}, textures.WEIGHT, id="weight"),
    pytest.param({"texture_spatial_limit": 64}, textures.NHWC, id="nhwc", marks=exhaustive),
    pytest.param({"texture_spatial_limit": 40}, textures.TEXTURE, id="texture", marks=exhaustive),
    pytest.param({"texture_spatial_limit": 1}, "global", id="global", marks=exhaustive),
]
SHAPE = (2, 7, 6, 5)


def applied(net, code, inputs, shape=None, table=None, dtype="float32", **options):
    result = net.tensor(shape or inputs[0].shape, dtype)
    net.operator(code, inputs, [result], table, **options)
    return result


def run(net, outputs, folder, board, tolerance=1e-4):
    model = net.save(folder / "model.tflite", outputs)
    plan = assert_matches_litert(model, folder, tolerance, board=board)
    assert {each.device for each in plan._planned.models[0].assignments} == {"gpu"}
    return plan


def layers_with_weights(net):
    x = net.input(SHAPE, "float32")
    strided = net.conv(x, 7, kernel=(3, 2), stride=(2, 1), activation="RELU6")
    return [
        net.conv(strided, 9, kernel=(2, 3), dilation=(1, 2), padding="VALID"),
        net.depthwise(strided, stride=2, activation="RELU"),
        net.depthwise(x, kernel=(2, 3), dilation=2, multiplier=3),
        net.conv(net.pad(x, [(0, 0), (1, 2), (0, 1), (0, 0)]), 4, padding="VALID"),
        net.fully_connected(x, 6, depth=30),
        net.conv(net.fully_connected(x, 6, keep_dims=True, activation="RELU"), 3),
    ]


@pytest.mark.parametrize(("limits", "scope"), BOARDS)
def test_layers_with_weights(limits, scope, device, tmp_path):
    net = Network()
    plan = run(net, layers_with_weights(net), tmp_path, present(**limits))
    assert {c.kernel for c in variants(plan) if c.scopes[0] == scope} >= {
        "convolution",
        "depthwise",
    }


def test_padding_with_nan_and_a_name_from_opencls_header(device, tmp_path):
    net = Network()
    x = net.input(SHAPE, "float32", name="CL_FLOAT")
    operands = [x, net.integers([(0, 0), (1, 1), (0, 0), (0, 0)]), constant(net, np.nan)]
    applied(net, "PADV2", operands, (2, 9, 6, 5), "PadV2Options")
    result = snugfit.verify(net.save(tmp_path / "m.tflite"), board=present())
    assert result.problems == ()


def test_onnx_extremes_and_activations_keep_nan(device, tmp_path):
    calls = ["Max(x, one)", "Min(x, one)", "Relu(x)", "HardSwish(x)", "ReduceMax(x, image)"]
    outputs = ", ".join(f"float[1, h{n}, w{n}, 2] z{n}" for n in range(len(calls)))
    nodes = " ".join(f"z{n} = {call}" for n, call in enumerate(calls))
    model = parse(f"g (float[1, 2, 2, 2] x) => ({outputs}) {{ {nodes} }}", one=1.0, image=[1, 2])
    path, x = saved(model, tmp_path), np.float32([np.nan, *range(7)]).reshape(1, 2, 2, 2)
    assignments = plan_models(path, board=present()).models[0].assignments
    assert {each.device for each in assignments} == {"gpu"}
    result = snugfit.verify(path, board=present(), inputs={"x": x}, runs=1)
    assert result.problems == ()


def test_float16_storage_halves_textures_and_weights(device, tmp_path):
    net = Network()
    x = net.add(net.input((1, 8, 8, 64), "float32"), net.constant((1, 8, 8, 64), "float32"))
    plan = run(net, [net.conv(x, 8)], tmp_path, present(storage="float16"), tolerance=2e-2)
    full = snugfit.plan(tmp_path / "model.tflite", board=present())
    assert plan.constants < 0.55 * full.constants
    sizes = {b.size for b in plan._planned.layout.program.addresses if b.scope != "global"}
    assert sizes == {8 * 8 * 64 * 2}


@pytest.mark.parametrize(("limits", "scope"), BOARDS)
def test_pools_pads_and_concatenations(limits, scope, device, tmp_path):
    net = Network()
    x = net.input(SHAPE, "float32")
    eight = net.pad(x, [(0, 0), (0, 0), (0, 0), (2, 1)])
    outputs = [
        net.average_pool(x, kernel=(3, 2), stride=(2, 1), padding="SAME", activation="RELU"),
        net.max_pool(net.concatenate([eight, x]), kernel=(2, 3), padding="SAME"),
        net.max_pool(net.pad(x, [(0, 0), (1, 1), (2, 0), (0, 0)])),
        net.average_pool(net.pad(x, [(0, 0), (1, 1), (2, 0), (0, 0)])),
        net.mean(x),
        net.pad(x, [(1, 0), (0, 2), (1, 1), (7, 3)]),
        net.concatenate([x, eight, x]),
        net.concatenate([eight, net.constant((2, 7, 2, 8), "float32")], axis=2),
        net.concatenate([net.reshape(eight, (2, 42, 8)), net.reshape(eight, (2, 42, 8))], axis=1),
    ]
    plan = run(net, outputs, tmp_path, present(**limits))
    assert {c.kernel for c in variants(plan) if c.scopes[0] == scope} >= {"pool", "move"}


@pytest.mark.parametrize(("limits", "scope"), BOARDS)
def test_broadcasts_and_resizes(limits, scope, device, tmp_path):
    net = Network()
    x = net.input(SHAPE, "float32")
    outputs = [
        net.mul(x, net.input((2, 1, 6, 1), "float32"), activation="RELU"),
        net.mul(net.constant((1, 7, 1, 5), "float32"), x),
        applied(net, "PRELU", [x, net.constant((1, 1, 5), "float32")]),
    ]
    for size, corners, centres in (((11, 4), 0, 0), ((13, 11), 1, 0), ((14, 3), 0, 1)):
        outputs.append(
            net.resize_nearest(x, size, align_corners=corners, half_pixel_centers=centres)
        )
        options = {"AlignCorners": corners, "HalfPixelCenters": centres}
        inputs, shape = [x, net.integers(size)], (2, *size, 5)
        outputs.append(
            applied(net, "RESIZE_BILINEAR", inputs, shape, "ResizeBilinearOptions", **options)
        )
    plan = run(net, outputs, tmp_path, present(**limits))
    assert {c.kernel for c in variants(plan) if c.scopes[0] == scope} >= {"binary", "resize"}


@exhaustive
def test_every_formula(device, tmp_path):
    net = Network()
    x, y = net.input(SHAPE, "float32"), net.constant(SHAPE, "float32")
    positive = applied(net, "ADD", [x, constant(net, [1.5])], None, "AddOptions")
    outputs = [applied(net, code, [positive]) for code in ("SQRT", "RSQRT", "LOG")]
    for code in "RELU6 ABS NEG SQUARE EXP TANH LOGISTIC ELU HARD_SWISH".split():  # noqa: SIM905
        outputs.append(applied(net, code, [x]))
    outputs.append(applied(net, "LEAKY_RELU", [x], None, "LeakyReluOptions", Alpha=0.3))
    outputs += [applied(net, "GELU", [x], None, "GeluOptions", Approximate=a) for a in (0, 1)]
    for code in ("SUB", "MUL", "DIV", "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "PRELU"):
        table = {"SUB": "SubOptions", "MUL": "MulOptions", "DIV": "DivOptions"}.get(code)
        outputs.append(applied(net, code, [x, y], None, table))
    plan = run(net, outputs, tmp_path, present())
    formulas = {each.name for each in support.ARITHMETIC | support.FUNCTIONS}
    assert {variant.formula for variant in variants(plan)} == formulas


def test_lanes_past_the_last_channel_stay_zero(device, tmp_path):
    """There the division gives 0 / 0, which no zero weight would cancel."""
    net = Network()
    x = net.input(SHAPE, "float32")
    quotient = applied(net, "DIV", [x, net.constant(SHAPE, "float32")], None, "DivOptions")
    quotient.samples = x.samples
    plan = run(net, [net.conv(quotient, 3)], tmp_path, present())
    assert variants(plan)[0].scopes[-1] == textures.WEIGHT


@pytest.mark.parametrize(
    "options", [{"io": "caller"}, pytest.param({"optimize": "none"}, marks=exhaustive)], ids=str
)
def test_the_cpu_takes_turns_with_the_device(options, device, tmp_path):
    net = Network()
    x = net.conv(net.input(SHAPE, "float32"), 6)
    y = net.conv(net.softmax(net.transpose(x, (0, 2, 1, 3))), 4)
    model = net.save(tmp_path / "m.tflite", [y, net.conv(x, 2)])
    result = snugfit.verify(model, board="adreno", runs=2, **options)
    assert result.ok, result.summary()


def test_the_device_works_inside_branches_and_loops(device, tmp_path):
    def below_three(net, count, _):
        return [applied(net, "LESS", [count, net.integers([3])], dtype="bool")]

    def step(net, count, x):
        following = applied(net, "ADD", [count, net.integers([1])], None, "AddOptions", "int32")
        return [following, net.conv(net.conv(x, 4), SHAPE[3], activation="RELU_N1_TO_1")]

    net = Network()
    x, flag = net.conv(net.input(SHAPE, "float32"), SHAPE[3]), plain_input(net, (1,), "bool")
    (x,) = branch(net, flag, [x], lambda n, x: [n.conv(x, SHAPE[3])], lambda n, x: [n.add(x, x)])
    _, x = loop(net, [net.integers([0]), x], below_three, step)
    model = net.save(tmp_path / "m.tflite", [x])
    kernels = [variant.kernel for variant in variants(snugfit.plan(model, board="adreno"))]
    assert (kernels.count("convolution"), kernels.count("binary")) == (4, 1)
    inputs = {flag.name: np.array([[True], [False]])}
    result = snugfit.verify(model, board="adreno", inputs=inputs)
    assert result.ok, result.summary()


@exhaustive
@pytest.mark.parametrize("seed", range(12))
def test_random_networks(seed, device, tmp_path):
    network = random_network(seed, dtype="float32")
    model = network.save(tmp_path / "m.tflite")
    board = present(texture_spatial_limit=(16384, 200, 48)[seed % 3])
    result = snugfit.verify(model, board=board, runs=2)
    assert result.ok, result.summary()
    assert variants(snugfit.plan(model, board=board))


def test_verify_finds_a_wrong_layer_in_the_devices_memory(device, tmp_path, monkeypatch):
    net = Network()
    net.conv(net.depthwise(net.conv(net.input(SHAPE, "float32"), 6), name="spoilt"), 4)
    right = weights.depthwise

    def spoilt(filters, bias):
        return right(filters, bias + np.float32(0.01) * (filters.shape[-1] == 1))

    monkeypatch.setattr(weights, "depthwise", spoilt)
    result = snugfit.verify(net.save(tmp_path / "m.tflite"), board="adreno", runs=1)
    assert result.mismatch.tensor.name == "spoilt"
