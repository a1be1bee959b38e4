"""Each path through the DSP kernels, as plain C on the host and with the core's own code."""

from itertools import cycle, product

import pytest

import snugfit
from snugfit.board import Board, Device, Pool, PoolKind, Speed
from snugfit.ir.buffer import BufferKind
from snugfit.verification.expectation import expect
from snugfit.verification.judgement import judge
from tests.backends.any_schedule import (
    KERNEL_FILES,
    KERNELS,
    assert_matches_tflm,
    assert_streams_right,
    lower_last,
    unread_results,
)
from tests.backends.test_helium import around_every_half, deny_the_shortcut, sizes
from tests.support.builds import builds, target_of
from tests.support.internals import plan_models
from tests.support.tflite_builder import Network

pytestmark = pytest.mark.needs_tflm
CORE = "cortex-m4"
# An activation and a zero point: signed, rectified, and each of those with a narrow range.
FINISHES = [("NONE", 9), ("RELU", -128), ("RELU_N1_TO_1", -3), ("RELU", -40), ("RELU", -128)]


def odd_layers():
    """Unconnected. Each shape comes with several of the finishes."""
    net, finishes = Network(1), cycle(FINISHES)

    def add(layer, shape, *arguments, **options):
        activation, zero_point = next(finishes)
        y = layer(net.input((1, *shape)), *arguments, activation=activation, **options)
        y.zero_point = zero_point

    for depth in (1, 3, 6, 7, 9, 12, 13, 16, 27):
        add(net.conv, (3, 3, depth), 6 + depth % 3, 1)
    for depth, per_channel in product([7, 32, 69], [False, True]):
        add(net.fully_connected, (depth,), 40 + depth % 4, per_channel=per_channel)
    for kernel in (1, (2, 1), (1, 3), 2, (5, 1), (2, 3), (7, 1), (2, 5), 5):
        add(net.depthwise, (3, 7, 6), kernel)
    for width in (4, 12, 16, 27):
        add(net.depthwise, (3, width, 7), stride=(1 + width % 2, 1))
    for general in (False, False, True):
        for layer, shape, *arguments, options in [
            (net.conv, (5, 5, 9), 6, 1, {"stride": 2}),
            (net.conv, (5, 9, 3), 8, {"stride": 2}),
            (net.conv, (5, 11, 1), 4, (5, 4), {}),
            (net.conv, (9, 1, 7), 1, (5, 1), {}),
            (net.conv, (5, 7, 6), 3, {"dilation": 2}),
            (net.fully_connected, (3, 21), 7, {}),
            (net.fully_connected, (29,), 7, {"per_channel": True}),
            (net.depthwise, (5, 9, 8), {"stride": 2, "dilation": 2}),
            (net.depthwise, (3, 4, 5), {"multiplier": 2}),
        ]:
            add(layer, shape, *arguments, **options)
            if general:
                deny_the_shortcut(net)
    return net


def paths_of(launch):
    """The ways through its kernel that a launch's table selects."""
    name, table = launch.kernel.name.removeprefix("snugfit_"), launch.kernel.parameters
    finish = table["finish"]
    yield name, "rectified" if finish["rectified"] else "signed" if finish["shortcut"] else "long"
    yield name, "clamped" if finish["clamped"] else "saturated"
    match name:
        case "convolution_int8_dsp":
            yield name, f"skips {table['skipped']}"
            yield name, "points" if table["pointwise"] else "windows"
        case "pointwise_int8_dsp_widened":
            yield name, (bool(table["multiplier"]), table["depth"] % 32 == 0)
        case "depthwise_int8_dsp" if finish["shortcut"] and table["passes"] == 1:
            yield name, f"skips {-(table['taps'] // 2) % 4}"


EVERY_PATH = {
    *product(
        [
            "convolution_int8_dsp",
            "convolution_int8_dsp_unfused",
            "pointwise_int8_dsp_widened",
            "depthwise_int8_dsp",
            "depthwise_int8_dsp_sliding",
        ],
        ["rectified", "signed", "clamped", "saturated"],
    ),
    *product(
        ["convolution_int8_dsp_unfused", "pointwise_int8_dsp", "depthwise_int8_dsp"], ["long"]
    ),
    *product(["convolution_int8_dsp"], ["points", "windows", *(f"skips {n}" for n in range(7))]),
    *product(["pointwise_int8_dsp_widened"], product([False, True], repeat=2)),
    *product(["depthwise_int8_dsp"], [f"skips {n}" for n in range(4)]),
}


@pytest.fixture(scope="module")
def odd_model(tmp_path_factory):
    net = odd_layers()
    path = net.save(tmp_path_factory.mktemp("dsp") / "model.tflite", unread_results(net))
    expected = expect(plan_models(path, optimize="none"), runs=1, reference=True)
    return plan_models(path, cpu=CORE, optimize="speed"), expected


@pytest.mark.slow
def test_odd_layers_as_plain_c(tmp_path):
    assert_matches_tflm(odd_layers(), tmp_path, cpu=CORE)


@pytest.mark.parametrize(
    "build",
    builds(
        quick=[f"gcc {CORE}"],
        exhaustive=[
            *(
                f"{compiler} {CORE} {flags}"
                for compiler in ("gcc", "clang")
                for flags in (
                    "-O0 -munaligned-access",
                    "-Os -munaligned-access -fno-omit-frame-pointer",
                    "-O3 -mno-unaligned-access",
                    "-ffixed-r9 -DSNUGFIT_RESERVE_R9",
                )
            ),
            f"gcc {CORE} -fstack-protector-all",
            "gcc cortex-m7",
            "gcc cortex-m33",
        ],
    ),
)
def test_odd_layers_take_every_path_on_the_core(odd_model, build):
    plan, expected = odd_model
    assert not EVERY_PATH - {path for launch in plan.layout.launches for path in paths_of(launch)}
    verification = judge(plan, expected, target=target_of(build))
    assert verification.ok, verification.summary()


@pytest.mark.needs_arm
@pytest.mark.parametrize(
    ("options", "reserved"),
    [
        ("-ffixed-r9", False),
        ("-ffixed-r9 -DSNUGFIT_RESERVE_R9", True),
        ("-fPIC -msingle-pic-base", True),
    ],
)
def test_a_reserved_r9_is_left_alone(options, reserved, tmp_path):
    flags = ["-S", f"-I{KERNELS}", *options.split()]
    source = KERNEL_FILES["pointwise_int8_dsp_widened.c"]
    listing = target_of(f"gcc {CORE}").compile(source, tmp_path / "kernel.s", *flags).read_text()
    assert (" r9," in listing) != reserved


@pytest.mark.parametrize(
    ("shift", "zero_point", "activation"),
    [(1, 127, "NONE"), (1, -128, "RELU"), (9, -128, "RELU"), (9, 20, "RELU"), (20, 0, "NONE")],
)
@pytest.mark.slow
@pytest.mark.needs_arm
def test_the_shortcut_rounds_halves_away_from_zero(shift, zero_point, activation, tmp_path):
    net, pixels = around_every_half(shift, zero_point, activation=activation)
    finish = lower_last(net, CORE).launches[0].kernel.parameters["finish"]
    assert finish["shortcut"]
    assert finish["rectified"] == (activation == "RELU")
    path, frames = (
        net.save(tmp_path / "model.tflite"),
        {net.operators[-1].inputs[0].name: pixels[None]},
    )
    verification = snugfit.verify(path, cpu=CORE, optimize="none", inputs=frames)
    assert verification.ok, verification.summary()


@pytest.mark.slow
@pytest.mark.needs_arm
@pytest.mark.parametrize("width", [1, 13])
def test_rings_wrap_under_windows_and_between_pairs(width, tmp_path):
    net = Network(2)
    x = net.conv(net.input((1, 90, width, 3)), 20, activation="RELU6")
    x = net.depthwise(net.conv(net.depthwise(x), 27, 1), (5, 3))
    net.conv(net.conv(x, 37, (3, 2)), 3, stride=2)
    assert_streams_right(net, tmp_path, cpu=CORE)


@pytest.mark.slow
@pytest.mark.needs_arm
def test_slices_are_clamped_and_end_in_a_block_that_overlaps(tmp_path):
    net = Network(5)
    x = net.conv(net.input((1, 5, 5, 48)), 61, 1, activation="RELU")
    x.zero_point = -50
    net.conv(x, 29)
    net.operators[-1].inputs[1].data[..., 0] = -128
    path = net.save(tmp_path / "model.tflite")
    flash = Pool("flash", PoolKind.CONSTANT, speed=Speed(read_latency=8, cache_bytes=2600))
    options = {"board": Board((Device("cpu", CORE),), (Pool("ram"),), (flash,)), "optimize": "none"}
    kernels = [launch.kernel for launch in plan_models(path, **options).layout.launches]
    later = {
        (x.name, x.parameters["finish"]["clamped"])
        for x in kernels
        if x.parameters["first_channel"]
    }
    assert later == {
        ("snugfit_convolution_int8_dsp", 1),
        ("snugfit_convolution_int8_dsp_unfused", 0),
    }
    assert snugfit.verify(path, runs=1, **options).ok


@pytest.mark.parametrize(("vectors", "scratch"), [(1, 2 * 32), (5, 4 * 32)])
def test_a_fully_connected_layer_takes_scratch_only_for_speed(vectors, scratch):
    net = Network(6)
    net.fully_connected(net.input((vectors, 32)), 100)
    plain, fast = lower_last(net, CORE).candidates
    assert (plain.spends_ram, sizes(plain, BufferKind.SCRATCH)) == (False, 0)
    assert (fast.spends_ram, sizes(fast, BufferKind.SCRATCH)) == (True, scratch)
    assert sizes(plain, BufferKind.CONSTANT) == 100 * (32 + 4)
