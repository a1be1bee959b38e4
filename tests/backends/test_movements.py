"""Joins, gathers, resizes and the like, against TFLite Micro, and LiteRT where it has no kernel."""

import subprocess

import numpy as np
import pytest

import snugfit
from snugfit.errors import InputError
from snugfit.ir.buffer import Reach
from tests.backends import movements as add
from tests.backends.any_schedule import (
    assert_computes,
    lower_last,
    lowered,
    refusal,
    unread_results,
)
from tests.backends.movements import Model
from tests.support.firmware import run_library
from tests.support.reference import run_litert, run_tflm

pytestmark = pytest.mark.needs_tflm
HELIUM = pytest.param("cortex-m55", marks=pytest.mark.needs_arm)  # it moves bytes its own way
RUN_FAILED = 3  # the exit status of tests.support.firmware
CUTS = [add.pack, add.unpack, add.split, add.split_v, add.reverse, add.broadcast, add.fill]
BLOCKS = [add.depth_to_space, add.space_to_depth, add.batch_to_space]
IMAGES = [add.pad_with_value, add.mirror_pad, add.resize_bilinear]
INDEXED = [add.gather, add.gather_nd, add.embedding_lookup, add.update_slice, add.slice_at_run_time]


def model_of(adders, repeats, dtypes=("int8", "float32"), **how):
    net = Model(1)
    for adder in adders * repeats:
        for dtype in dtypes:
            adder(net, dtype, **how)
    return net


def expected(net, reference=run_tflm):
    return reference(net.to_bytes(unread_results(net)), net.values)


def assert_library_gives(net, outputs, folder):
    snugfit.compile(net.save(folder / "m.tflite", unread_results(net))).write(folder / "m")
    results = run_library(folder / "m", "m", net.values, [each.nbytes for each in outputs])
    assert results == b"".join(each.tobytes() for each in outputs)


@pytest.mark.parametrize(
    ("adders", "repeats"),
    [(CUTS, 5), (BLOCKS, 6), (IMAGES, 20), (INDEXED, 12)],
    ids=["cuts", "blocks", "images", "indexed"],
)
def test_random_operators(adders, repeats, tmp_path):
    net = model_of(adders, repeats)
    assert_computes(net, tmp_path, net.values, expected(net))


def test_operators_and_types_that_only_litert_has(tmp_path):
    net = model_of([add.tile, add.scatter_nd, add.relative_slice], 6)
    for _ in range(25):
        add.resize_bilinear(net, "uint8")
        add.resize_bilinear(net, "int16")
    for _ in range(4):
        for dtype in ("uint8", "int8", "float32"):
            add.space_to_batch(net, dtype)
        add.pad_with_value(net, "int64")
        add.gather(net, "int16", "int64")
        add.gather(net, "int64", "int16")
        add.gather_nd(net, "uint8", "int64")
        add.update_slice(net, "int8", "int64")
    assert_computes(net, tmp_path, net.values, expected(net, run_litert))


def test_slices_with_an_ellipsis_and_new_axes(tmp_path):
    net = Model(2)
    outputs = [add.fancy_slice(net, "int8") for _ in range(30)]
    assert_computes(net, tmp_path, net.values, outputs)


def test_a_table_with_a_scale_for_each_row(tmp_path):
    net = Model(3)
    table = net.noise((6, 5), "int8", constant=True)
    table.scale, table.zero_point = net.random.uniform(0.1, 1, 6), 0
    chosen = net.holding(np.int32([5, 0, 2, 2]))
    net.apply("EMBEDDING_LOOKUP", [chosen, table], (4, 5), like=net.typed((), "float32"))
    assert_computes(net, tmp_path, net.values, expected(net, run_litert))


def test_joining_tensors_of_different_scales(tmp_path):
    net = Model(4)
    parts = [net.noise((2, 150), "uint8") for _ in range(2)]
    parts[1].scale = 0.3712
    net.apply("CONCATENATION", parts, (2, 300), table="ConcatenationOptions", Axis=1)
    assert_computes(net, tmp_path, net.values, expected(net, run_litert))


@pytest.mark.parametrize("cpu", ["portable", HELIUM])
@pytest.mark.slow
def test_streamed_in_a_library(cpu, tmp_path):
    """Also under the sanitizers, on the host."""
    net = model_of([add.resize_bilinear, add.mirror_pad, add.update_slice, *BLOCKS], 1)
    add.space_to_batch(net, "float32")
    x = add_decoder(net, net.noise((1, 12, 5, 8), "int8"))
    net.apply("GATHER", [x, [7, 0, 3]], (*x.shape[:3], 3), table="GatherOptions", Axis=3)
    path = net.save(tmp_path / "model.tflite", unread_results(net))
    verification = snugfit.verify(path, cpu=cpu, runs=1)
    assert verification.ok, verification.summary()


def add_decoder(net, x):
    """Swells an image of 8 channels to 36 times its size, and shrinks it back."""
    _, height, width, _ = x.shape
    steps = [
        ("DEPTH_TO_SPACE", [], 2, 2, "DepthToSpaceOptions", {"BlockSize": 2}),
        ("RESIZE_BILINEAR", None, 4, 2, "ResizeBilinearOptions", {"HalfPixelCenters": True}),
        ("RESIZE_NEAREST_NEIGHBOR", None, 12, 2, "ResizeNearestNeighborOptions", {}),
        ("RESIZE_BILINEAR", None, 2, 2, "ResizeBilinearOptions", {}),
        ("SPACE_TO_DEPTH", [], 1, 8, "SpaceToDepthOptions", {"BlockSize": 2}),
    ]
    for code, arguments, factor, depth, table, options in steps:
        size = (factor * height, factor * width)
        inputs = [x, size] if arguments is None else [x]
        x = net.apply(code, inputs, (1, *size, depth), table=table, **options)
    amounts = [(0, 0), (1, 1), (1, 1), (0, 0)]
    shape = (1, height + 2, width + 2, 8)
    return net.apply("MIRROR_PAD", [x, amounts], shape, table="MirrorPadOptions")


def test_a_taller_image_needs_no_more_rings_or_constants(tmp_path):
    plans = []
    for height in (40, 400):
        net = Model()
        add_decoder(net, net.noise((1, height, 10, 8), "int8"))
        plans.append(snugfit.plan(net.save(tmp_path / "m.tflite")))
    assert plans[0].constants == plans[1].constants == 8 * (40 + 20)  # the bilinear columns
    assert plans[1].ram - plans[0].ram <= 360 * (10 + 12) * 8  # the input's and output's new rows


@pytest.mark.parametrize(
    ("shape", "reach"),
    [((1, 24, 10), Reach(divisor=3)), ((2, 120), Reach(stride=4, extent=4))],
)
def test_a_reshape_cuts_or_joins_rows(shape, reach):
    net = Model()
    net.reshape(net.input((1, 8, 10, 3)), shape)
    assert lower_last(net).launches[0].operands[0].rows.reach == reach


def test_a_transposed_input_is_never_whole(tmp_path):
    net = Model()
    net.mean(net.conv(net.transpose(net.input((1, 3, 64, 64)), (0, 2, 3, 1)), 4))
    assert snugfit.plan(net.save(tmp_path / "m.tflite")).ram < 1.25 * 3 * 64 * 64


def test_an_update_overwrites_values_that_die(tmp_path):
    net = Model(5)
    x = net.noise((50, 40), "int8")
    for corner in ([3, 100], [-(2**31), 2**31 - 1]):
        inputs = [x, net.noise((2, 7), "int8"), net.holding(np.int32(corner))]
        x = net.apply("DYNAMIC_UPDATE_SLICE", inputs, x.shape)
    assert_library_gives(net, expected(net), tmp_path)
    # An output of the input's size could be fed back, and would be kept apart from it.
    net.apply("SLICE", [x, net.integers([0, 0]), net.integers([1, 40])], (1, 40))
    assert snugfit.plan(net.save(tmp_path / "sliced.tflite")).ram < 2100


def test_an_index_counts_from_either_end_and_past_them_fails_the_run(tmp_path):
    net = Model()
    net.apply("GATHER", [net.noise((5, 3), "int8"), net.holding(np.int64([-5, 4, -1]))], (3, 3))
    assert_library_gives(net, [net.values[0][[0, 4, 4]]], tmp_path)
    for index in (5, -6, 2**32):
        inputs = net.values[0].tobytes() + np.int64([0, index, 0]).tobytes()
        assert subprocess.run(tmp_path / "m-c" / "firmware", input=inputs).returncode == RUN_FAILED


def test_arithmetic_on_shapes_is_done_at_compile_time():
    net = Model()
    x, one = net.noise((2, 1, 4), "float32"), net.integers(1)
    shape = net.apply("SHAPE", [x], (3,), like=one)
    rank = net.apply("RANK", [x], (), like=one)
    common = net.apply("BROADCAST_ARGS", [shape, net.apply("RANGE", [rank, 0, -2], (2,))], (3,))
    filled = net.apply("FILL", [net.apply("PACK", [rank], (1,)), rank], (3,))
    zeros = net.apply("ZEROS_LIKE", [x], x.shape)
    tenths = [net.holding(np.array(n, np.float32), constant=True) for n in (0.5, 0.95, 0.1)]
    ramp = net.apply("RANGE", tenths, (5,))
    net.apply("TILE", [common, [2]], (6,))
    graph, lowerings = lowered(net)
    assert not lowerings
    assert unread_results(net)[:3] == [filled, zeros, ramp]
    wanted = [[3, 3, 3], np.zeros(x.shape), [0.5, 0.6, 0.7, 0.8, 0.9], [2, 3, 4] * 2]
    for tensor, values in zip(graph.outputs, wanted, strict=True):
        np.testing.assert_allclose(tensor.data, values, 1e-6)


@pytest.mark.parametrize(
    ("code", "arguments", "complaint"),
    [
        ("MIRROR_PAD", [[(0, 0), (4, 0), (0, 0), (0, 0)]], "cannot reflect"),
        ("BROADCAST_TO", [[1, 4, 3, 2]], "cannot broadcast"),
        ("TILE", [[1, -1, 1, 1]], "negative sizes"),
        ("SPLIT_V", [[5], 1], "cannot split axis 1"),
        ("DEPTH_TO_SPACE", [], "cannot make blocks of 0"),
        ("SPACE_TO_BATCH_ND", [[3, 2], [(0, 0), (0, 0)]], "into blocks of"),
        ("BATCH_TO_SPACE_ND", [[1, 1], [(3, 2), (0, 0)]], "crops more than there is"),
        ("GATHER_ND", [[0] * 5], "cannot index"),
    ],
)
def test_bad_arguments_are_named(code, arguments, complaint):
    net = Model()
    net.apply(code, [net.noise((1, 4, 6, 2), "int8"), *arguments], (1, 4, 6, 2))
    with pytest.raises(InputError, match=complaint):
        lowered(net)


def test_a_scatter_that_would_have_to_add_is_refused():
    net = Model()
    updates = net.noise((2,), "float32")
    net.apply("SCATTER_ND", [[[1], [1]], updates, [4]], (4,), like=updates)
    assert refusal(net) == "SCATTER_ND with an index that comes twice"
