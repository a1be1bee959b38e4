"""Pools and means against TFLite Micro."""

import itertools

import numpy as np
import pytest

from snugfit.ir.buffer import Access, Reach
from tests.backends.any_schedule import (
    assert_matches_tflm,
    lower_last,
    refusal,
)
from tests.support.tflite_builder import ACTIVATIONS, Network

pytestmark = pytest.mark.needs_tflm
TYPES = ["int8", "float32"]


def image(net):
    batch = net.random.choice([1, 1, 1, 2])
    channels = net.random.choice([1, 3, 4, 7, 16, 21, 36])
    return tuple(map(int, (batch, *net.random.integers(1, 12, 2), channels)))


def add_pools(net, dtype, count):
    random = net.random
    for _ in range(count):
        x = net.input(image(net), dtype)
        if random.random() < 0.4:
            x = net.pad(x, [(0, 0), *random.integers(0, 4, (2, 2)).tolist(), (0, 0)])
        padding = random.choice(["SAME", "VALID"])
        kernel = [int(random.integers(n + 2 * (padding == "SAME"))) + 1 for n in x.shape[1:3]]
        stride = random.integers(1, 4, 2).tolist()
        if random.random() < 0.4:
            kernel[0], stride[0] = max(x.shape[1] - int(random.integers(2)), 1), x.shape[1]
        pool = random.choice([net.average_pool, net.max_pool])
        pool(x, kernel, stride, padding, activation=random.choice(list(ACTIVATIONS)))
    return net


def add_means(net, dtype, count):
    random = net.random
    for _ in range(count):
        shape = image(net)[random.choice([0, 0, 0, 1, 2, 3]) :]
        axes = random.permutation(len(shape))[: random.integers(len(shape)) + 1].tolist()
        x = net.input(shape, dtype)
        net.mean(x, axes, keep_dims=bool(random.integers(2)), like=random.choice([x, None]))
    return net


@pytest.mark.parametrize("dtype", TYPES)
def test_random_pools(dtype, tmp_path):
    assert_matches_tflm(add_pools(Network(1), dtype, 120), tmp_path)


@pytest.mark.parametrize("dtype", TYPES)
def test_random_means(dtype, tmp_path):
    assert_matches_tflm(add_means(Network(2), dtype, 50), tmp_path)


@pytest.mark.parametrize("dtype", TYPES)
def test_mean_over_every_set_of_axes(dtype, tmp_path):
    net = Network(3)
    x = net.input((1, 5, 2, 3, 18), dtype)
    for count in range(1, 5):
        for axes in itertools.combinations(range(5), count):
            net.mean(x, axes)
    assert_matches_tflm(net, tmp_path)


def test_extreme_values(tmp_path):
    net = Network(4)
    for _ in range(2):
        x = net.input((1, 40, 40, 5))
        net.mean(x)
        net.average_pool(x, (40, 40))
        net.max_pool(x, (40, 40))
    assert_matches_tflm(net, tmp_path, [np.full(x.shape, value, np.int8) for value in (-128, 127)])


def test_pool_reaches_only_its_window():
    net = Network()
    net.max_pool(net.input((1, 9, 9, 2)), (3, 3), 2, "SAME")
    lowering = lower_last(net)
    assert lowering.launches[0].operands[0].rows.reach == Reach(stride=2, offset=-1, extent=3)
    assert len(lowering.candidates) == 1


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("layer", [Network.mean, lambda net, x: net.average_pool(x, (7, 5), 7)])
def test_global_statistic_can_take_a_row_at_a_time(layer, dtype):
    net = Network()
    layer(net, net.input((1, 7, 5, 6), dtype))
    (launch,) = lower_last(net).candidates[1].launches
    source, totals = launch.operands
    assert (launch.height, source.rows.reach) == (7, Reach())
    assert (totals.access, totals.extent) == (Access.UPDATE, 6 * 4)
    assert launch.kernel.ascending == (dtype == "float32")


def test_other_types_are_refused_by_name():
    net = Network()
    net.mean(net.input((1, 4, 4, 2), "float16"))
    assert refusal(net) == "MEAN with float16 input and float16 output"
