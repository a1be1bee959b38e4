"""Which scope each tensor gets, the copies between scopes, and the images' places."""

import json
from itertools import combinations

import numpy as np
import pytest

import snugfit
from snugfit.backends.opencl import textures
from snugfit.backends.opencl.properties import Properties
from snugfit.backends.opencl.textures import NHWC, TEXTURE, WEIGHT
from snugfit.errors import DoesNotFitError, InputError
from snugfit.ir.launch import Launch
from snugfit.ir.tensor import DType, Tensor
from tests.opencl.boards import adreno, variants
from tests.support.tflite_builder import Network

SHAPE = (1, 6, 6, 8)


@pytest.fixture
def plan(tmp_path):
    def plan(net, *outputs, board=None, **options):
        model = net.save(tmp_path / "m.tflite", outputs or None)
        return snugfit.plan(model, board=board or adreno(), **options)

    return plan


def scopes(plan):
    return {buffer.name: buffer.scope for buffer in plan._planned.layout.program.addresses}


def kernels(plan):
    steps = (step.statement for step in plan._planned.layout.steps)
    return [each.kernel.name for each in steps if isinstance(each, Launch) and each.device == "gpu"]


def started():
    net = Network()
    return net, net.conv(net.input(SHAPE, "float32"), 8, name="x")


@pytest.mark.parametrize(
    ("packed", "scope", "height", "width"),
    [
        ((99, 3, 3, 11), WEIGHT, 99, 99),
        ((100, 1, 1, 1), "global", None, None),
        ((1, 4, 5, 5), NHWC, 4, 25),  # bcd is at the limit
        ((9, 11, 9, 11), NHWC, 99, 99),
        ((10, 4, 5, 5), "global", None, None),  # too many layers
        ((9, 12, 5, 5), "global", None, None),  # too high once they are folded
        ((1, 1, 10, 10), TEXTURE, 10, 10),  # cd is at the limit
        ((3, 3, 11, 99), TEXTURE, 99, 99),
        ((2, 5, 2, 50), "global", None, None),  # too many layers
        ((1, 2, 50, 2), "global", None, None),  # too high once they are folded
        ((1, 1, 1, 100), "global", None, None),
    ],
)
def test_the_first_scope_within_the_limits_wins(packed, scope, height, width):
    a, b, c, d = packed
    properties = Properties(texture_spatial_limit=100, texture_depth_limit=10)
    for channels in (4 * b, 4 * b - 3):
        tensor = Tensor("", (a, c, d, channels), DType.FLOAT32)
        assert textures.preferred_scope(tensor, properties) == scope
        if height:
            image = textures.image_of(tensor.shape, scope, properties)
            assert (image.height, image.width) == (height, width)


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        (SHAPE, DType.INT8),
        (SHAPE, DType.INT32),
        (SHAPE[1:], DType.FLOAT32),
        ((*SHAPE, 4), DType.FLOAT32),
    ],
)
def test_only_float_images_are_textures(shape, dtype):
    assert textures.preferred_scope(Tensor("", shape, dtype), Properties()) == "global"


@pytest.mark.parametrize(("storage", "pitch"), [("float32", 128 * 16), ("float16", 128 * 8)])
def test_pitch_alignment_counts_pixels_and_layers_fold_into_the_height(storage, pitch):
    properties = Properties(images_over_buffers=True, storage=storage)
    assert textures.image_of((2, 3, 65, 8), TEXTURE, properties) == textures.Image(65, 12, pitch)


def test_a_symbolic_shape_must_be_given_and_then_gets_a_scope_that_lowers(corpus):
    model = corpus / "models" / "yunet_s_dynamic.onnx"
    with pytest.raises(InputError, match="--shape"):
        snugfit.plan(model, board="adreno")
    planned = snugfit.plan(model, board="adreno", shapes={"input": "1x3x64x64"})
    assert {"global"} < set(scopes(planned).values()) <= {"global", *textures.SCOPES}


def test_each_kind_of_reader_asks_for_its_scopes(plan):
    net, x = started()
    x = net.max_pool(net.mul(x, net.constant((1, 1, 1, 8), "float32", name="factors"), name="a"))
    x = net.resize_nearest(net.pad(x, [(0, 0)] * 3 + [(0, 4)], name="b"), (4, 4), name="c")
    x = net.depthwise(net.concatenate([x, x], name="d"), name="e")
    found = scopes(plan(net, net.fully_connected(x, 3, name="f")))
    assert {found[name] for name in ("x", "factors", "a", "b", "c", "d")} == {WEIGHT}
    assert {found[name] for name in ("e", "e:weights", "x:weights", "f:weights")} == {"global"}


@pytest.mark.parametrize(("storage", "scope"), [("float32", WEIGHT), ("float16", "global")])
@pytest.mark.parametrize("scale", [1e6, 1e-8])
def test_a_constant_out_of_a_textures_range_stays_global(plan, storage, scope, scale):
    net, x = started()
    factors = net.constant(SHAPE, "float32", name="factors")
    y = net.mul(x, factors)
    factors.data *= scale
    factors.data.flat[0] = np.nan  # which must not hide the others
    assert scopes(plan(net, y, board=adreno(storage=storage)))["factors"] == scope


@pytest.mark.parametrize(
    ("weights", "bias", "device"),
    [(1e6, 1, "cpu"), (1e-8, 1, "cpu"), (1, 1e6, "cpu"), (1, 1e-8, "gpu"), (0, 0, "gpu")],
)
def test_weights_out_of_the_range_of_float16_stay_on_the_cpu(plan, weights, bias, device):
    net, _ = started()
    for tensor, scale in zip(net.operators[0].inputs[1:], (weights, bias), strict=True):
        tensor.data *= scale
    (assignment,) = plan(net, board=adreno(storage="float16"))._planned.models[0].assignments
    assert assignment.device == device


@pytest.mark.parametrize(("textured", "plain", "scope"), [(2, 1, WEIGHT), (1, 2, "global")])
@pytest.mark.parametrize("order", [1, -1])
def test_the_majority_wins_in_any_order_and_the_rest_share_a_copy(
    plan, textured, plain, scope, order
):
    net, x = started()
    readers = [net.conv] * (textured + 1) + [net.fully_connected] * (plain + 1)
    planned = plan(net, *(reader(x, 4) for reader in readers[::order]))
    assert scopes(planned)["x"] == scope
    assert kernels(planned).count("move") == 1


def test_readers_on_the_cpu_vote_for_global(plan):
    net, x = started()
    planned = plan(net, net.softmax(x))
    assert scopes(planned)["x"] == "global"
    assert kernels(planned) == ["upload", "convolution", "download"]


@pytest.mark.parametrize(("storage", "left"), [("float32", 0), ("float16", 1)])
def test_an_upload_writes_the_texture_itself_if_it_can(plan, storage, left):
    net, _ = started()
    planned = plan(net, board=adreno(storage=storage))
    copies = planned._planned.models[0].scope_copies
    assert (copies.before_folding, copies.after_folding) == (1, left)
    assert kernels(planned).count("move") == left


def test_a_copy_stays_while_something_needs_the_original(plan):
    net = Network()
    x = net.input(SHAPE, "float32")
    planned = plan(net, net.conv(x, 4), net.fully_connected(x, 4))
    assert planned._planned.models[0].scope_copies.after_folding == 1
    assert kernels(planned).count("upload") == 1


@pytest.mark.parametrize(("channels", "scope"), [(4, WEIGHT), (3, "global")])
def test_a_concatenation_writes_a_texture_only_by_whole_pixels(plan, channels, scope):
    net, x = started()
    joined = net.concatenate([net.conv(x, channels), x], name="joined")
    assert scopes(plan(net, net.conv(joined, 4)))["joined"] == scope


def test_a_kernel_is_cloned_for_each_combination_of_scopes(plan):
    net, x = started()
    x = net.conv(net.conv(net.conv(x, 8), 16), 4)
    planned = plan(net, board=adreno(texture_spatial_limit=100))
    expected = [(WEIGHT, WEIGHT), (WEIGHT, WEIGHT), (WEIGHT, NHWC), (NHWC, "global")]
    assert [variant.scopes for variant in variants(planned)] == expected
    assert len(json.loads(planned.to_json())["devices"][1]["kernels"]) == 3


def chain():
    net, x = started()
    for channels in (16, 40, 12, 8, 24):
        x = net.add(y := net.conv(x, channels), net.depthwise(y))
    net.fully_connected(net.fully_connected(x, 40, depth=6 * 6 * 24), 3)
    return net


def test_buffers_and_textures_share_one_allocation(plan):
    document = json.loads(plan(chain()).to_json())
    buffers = [each for each in document["buffers"] if each["pool"] == "gpu_memory"]
    assert all(each["offset"] % 1024 == 0 for each in buffers)
    assert any(
        a["scope"] != b["scope"] and a["offset"] <= b["offset"] < a["offset"] + a["size"]
        for a in buffers
        for b in buffers
    )
    allocations = document["devices"][1]["allocations"]
    assert [each["pool"] for each in allocations] == ["gpu_memory", "gpu_constants"]
    assert document["ram"] == 6 * 6 * 8 * 4


@pytest.mark.parametrize(("optimize", "count"), [("ram", 3), ("none", 16)])
def test_textures_with_disjoint_lifetimes_share_image_objects(plan, optimize, count):
    planned = plan(chain(), board=adreno(images_over_buffers=False), optimize=optimize)
    layout = planned._planned.layout
    assert sum("width" in each for each in planned._planned.devices["gpu"]["allocations"]) == count
    for a, b in combinations((b for b in layout.program.addresses if b.scope != "global"), 2):
        if layout.program.addresses[a] == layout.program.addresses[b]:
            assert not set(*layout.lifetimes[a]) & set(*layout.lifetimes[b])


def test_ram_limits_the_host_alone(plan):
    assert plan(chain(), ram=2048)._planned.layout.device_memory > 2048
    with pytest.raises(DoesNotFitError, match="'workspace' is too small"):
        plan(chain(), ram=1024)
