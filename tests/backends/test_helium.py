"""Each path through the Helium kernels, as plain C on the host and with the core's own code."""

from itertools import cycle, product

import numpy as np
import pytest

import snugfit
from snugfit.board import Board, Device, Pool, PoolKind, Speed
from snugfit.ir.buffer import BufferKind
from tests.backends.any_schedule import (
    assert_matches_tflm,
    assert_streams_right,
    lower_last,
    unread_results,
)
from tests.support.internals import plan_models
from tests.support.tflite_builder import Network

pytestmark = pytest.mark.needs_tflm
CORE = "cortex-m55"


def rescale(net, ratios):
    """Gives the last layer these multipliers."""
    x, weights, bias = net.operators[-1].inputs
    (y,) = net.operators[-1].outputs
    x.scale, y.scale = 1.0, 1.0
    weights.scale = bias.scale = np.resize(np.float32(ratios), len(weights.scale))
    return x, weights, bias, y


def deny_the_shortcut(net):
    """One channel's multiplier is above 1."""
    x, weights, bias = net.operators[-1].inputs
    (y,) = net.operators[-1].outputs
    weights.scale[0] = 1.3 * y.scale / x.scale
    bias.scale = x.scale * weights.scale


def odd_layers():
    """Unconnected. Every third has no shortcut, and the clamps of some are narrow."""
    net = Network(1)
    activations, general = cycle(["NONE", "RELU", "RELU6", "RELU_N1_TO_1"]), cycle([0, 0, 1])

    def add(layer, shape, *arguments, **options):
        y = layer(net.input((1, *shape)), *arguments, activation=next(activations), **options)
        y.zero_point = int(net.random.integers(-128, 0))
        if next(general):
            deny_the_shortcut(net)

    for depth, channels in product([5, 16, 17, 50], [3, 4, 7, 13]):
        add(net.conv, (3, 3, depth), channels, 1)
        add(net.fully_connected, (depth,), channels)
    for _ in range(3):
        add(net.fully_connected, (21,), 10, per_channel=True)
        add(net.fully_connected, (700,), 5)
        add(net.conv, (1, 3, 700), 9, 1)
        add(net.conv, (5, 5, 9), 6, 1, stride=2)
        add(net.conv, (4, 7, 16), 5)
        add(net.conv, (6, 9, 3), 8, stride=2)
        add(net.conv, (5, 11, 1), 4, (5, 4), stride=(1, 2))
        add(net.conv, (4, 12, 19), 6, (2, 4), stride=(1, 2))
        add(net.conv, (9, 1, 7), 7, (5, 1))
        add(net.conv, (6, 7, 18), 4, dilation=2)
        for channels in (2, 8, 13, 16, 21, 44):
            add(net.depthwise, (4, 5, channels))
        add(net.depthwise, (5, 3, 32), 7)
        add(net.depthwise, (9, 12, 17), (3, 5), stride=2, dilation=2)
        add(net.depthwise, (8, 1, 24), (5, 1), padding="VALID")
        add(net.depthwise, (2, 3, 16), 1)
    return net


def paths_of(launch):
    """The ways through its kernel that a launch's table selects."""
    table = launch.kernel.parameters
    if sums := table.get("sums"):
        spare = sums["channels"] - sums["wide"]
        paths = {
            "wide": sums["wide"],
            "wide overlap": sums["wide"] and spare > 8,
            "narrow": sums["finish"]["shortcut"] and 0 < spare < 8,
            "narrow without shortcut": not sums["finish"]["shortcut"],
        }
    elif products := table.get("products"):
        shortcut, pixels = products["finish"]["shortcut"], launch.height > 1
        paths = {
            "shallow pairs": shortcut and pixels and not products["rest"],
            "deep pairs": shortcut and pixels and products["rest"],
            "overlap": shortcut and products["channels"] % 4,
            "overlap without shortcut": not shortcut and products["channels"] % 4,
            "only loose": not products["channels"],
            "blocks and loose": products["channels"] and products.get("loose"),
            "uniform and loose": products.get("uniform") and products.get("loose"),
            "rows apart": table.get("dense") == 0,
            "shared cells": table.get("shared"),
            "whole windows": table.get("shared") == 0,
            "dilated": "runs" in table and table["runs"]["count"] > 1,
        }
    else:
        paths = {}
    return {name: bool(taken) for name, taken in paths.items()}


def test_odd_layers_as_plain_c(tmp_path):
    assert_matches_tflm(odd_layers(), tmp_path, cpu=CORE)


@pytest.mark.needs_arm
@pytest.mark.parametrize("optimize", ["none", pytest.param("speed", marks=pytest.mark.slow)])
def test_odd_layers_take_every_path_on_the_core(optimize, tmp_path):
    net = odd_layers()
    path = net.save(tmp_path / "model.tflite", unread_results(net))
    launches = plan_models(path, cpu=CORE, optimize=optimize).layout.launches
    paths = [path for launch in launches for path in paths_of(launch).items()]
    assert {name for name, taken in paths if taken} == {name for name, _ in paths}
    verification = snugfit.verify(path, cpu=CORE, optimize=optimize, runs=1)
    assert verification.ok, verification.summary()


@pytest.mark.slow
@pytest.mark.needs_arm
@pytest.mark.parametrize("width", [1, 7])
def test_rings_wrap_under_windows_and_between_pairs(width, tmp_path):
    net = Network(2)
    x = net.conv(net.input((1, 90, width, 3)), 20, activation="RELU6")
    x = net.depthwise(net.conv(x, 27, 1), (5, 3))
    net.conv(net.conv(net.depthwise(x, dilation=2), 37, (3, 2)), 5, stride=2)
    assert_streams_right(net, tmp_path, cpu=CORE)


def around_every_half(shift, zero_point, **layer):
    """Sums that pass each place where the result steps, and its ties, a channel for each."""
    net = Network(3)
    net.conv(net.input((1, 1, 16, 1)), 256, 1, **layer)
    x, weights, bias, y = rescale(net, 2.0 ** -(shift + 1))
    x.zero_point, y.zero_point, weights.data[:] = 0, zero_point, 1
    bias.data = (2 * (np.arange(-128, 128, dtype=np.int32) - zero_point) + 1) << shift
    return net, np.arange(-8, 8, dtype=np.int8).reshape(x.shape)


def has_shortcut(net):
    table = lower_last(net, CORE).launches[0].kernel.parameters
    return bool((table.get("sums") or table["products"])["finish"]["shortcut"])


@pytest.mark.parametrize(
    ("shift", "zero_point", "shortcut"),
    [
        (0, 5, True),
        (1, 127, True),
        (11, 127, True),
        (12, 0, True),
        (12, 9, False),
        (20, -128, True),
    ],
)
def test_the_shortcut_rounds_halves_away_from_zero(shift, zero_point, shortcut, tmp_path):
    net, pixels = around_every_half(shift, zero_point)
    assert has_shortcut(net) == shortcut
    assert_matches_tflm(net, tmp_path, [pixels], cpu=CORE)


def test_a_channel_that_cannot_reach_a_half_keeps_the_shortcut():
    net = Network(3)
    net.conv(net.input((1, 2, 2, 8)), 4, 1)
    _, _, bias, y = rescale(net, [2**-8, 2**-25])
    y.zero_point, bias.data[:] = 0, -(2**22)
    assert has_shortcut(net)
    bias.data[:] = -(2**24)
    assert not has_shortcut(net)


@pytest.mark.slow
@pytest.mark.needs_arm
def test_depthwise_sums_at_their_limits(tmp_path):
    """The offset must keep the least product positive, and the greatest within a halfword."""
    net, frames = Network(4), {}
    for bias_limit in (0, 2**31 - 2**22, 2**31 - 2**21):
        net.depthwise(net.input((1, 7, 8, 24)), 7)
        x, weights, bias, _ = rescale(net, 2**-25 if bias_limit else 2**-13)
        x.zero_point, weights.data[:] = 127, np.resize([-128, -128, 127], 24)
        bias.data[:] = np.resize([1, 1, -1, -1], 24) * bias_limit
        frames[x.name] = np.repeat(np.int8([-128, 127]), x.samples[0].size).reshape(2, *x.shape)
    path = net.save(tmp_path / "model.tflite", unread_results(net))
    verification = snugfit.verify(path, cpu=CORE, optimize="none", inputs=frames)
    assert verification.ok, verification.summary()


@pytest.mark.slow
@pytest.mark.needs_arm
def test_slices_end_in_a_block_that_overlaps(tmp_path):
    net = Network(5)
    net.conv(net.conv(net.input((1, 5, 5, 48)), 61, 1), 29)
    path = net.save(tmp_path / "model.tflite")
    flash = Pool("flash", PoolKind.CONSTANT, speed=Speed(read_latency=8, cache_bytes=2600))
    options = {"board": Board((Device("cpu", CORE),), (Pool("ram"),), (flash,)), "optimize": "none"}
    launches = plan_models(path, **options).layout.launches
    later = {x.kernel.name for x in launches if x.kernel.parameters["products"]["first"]}
    assert later == {"snugfit_pointwise_int8_helium", "snugfit_convolution_int8_helium"}
    assert snugfit.verify(path, runs=1, **options).ok


def sizes(candidate, kind):
    return sum(operand.extent for operand in candidate.operands if operand.buffer.kind is kind)


def test_only_a_candidate_that_spends_ram_holds_more_than_two_windows():
    net = Network(6)
    net.conv(net.input((1, 16, 16, 8)), 8)
    small, large, _without_scratch = lower_last(net, CORE).candidates
    assert (small.spends_ram, large.spends_ram) == (False, True)
    assert sizes(small, BufferKind.SCRATCH) <= 2 * 72 < sizes(large, BufferKind.SCRATCH)


def test_a_fully_connected_layer_stores_its_one_scale_once():
    net = Network(6)
    net.fully_connected(net.input((1, 32)), 100)
    (candidate,) = lower_last(net, CORE).candidates
    assert sizes(candidate, BufferKind.CONSTANT) == 100 * (32 + 4)
