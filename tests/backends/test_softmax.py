"""SOFTMAX against TFLite Micro."""

import numpy as np
import pytest

import snugfit
from tests.backends.any_schedule import (
    assert_computes,
    assert_graph_computes,
    assert_matches_tflm,
    lowered,
    refusal,
)
from tests.support.tflite_builder import Network

pytestmark = pytest.mark.needs_tflm


def widen(y):
    y.dtype, y.scale, y.zero_point = "int16", 2**-16, -(2**15)


def add_softmaxes(net, dtype, count):
    random = net.random
    for _ in range(count):
        shape = [1, *random.integers(1, 7, 2).tolist(), int(random.choice([1, 2, 10, 33, 200]))]
        x = net.input(shape[random.integers(4) :], dtype)
        if dtype == "int8":
            x.scale = float(np.float32(2 ** random.uniform(-10, 1)))
        y = net.softmax(x, beta=float(random.choice([1, 1, 0.3, 2.5])))
        if dtype == "int8" and random.integers(2):
            widen(y)
    return net


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_random_softmaxes(dtype, tmp_path):
    assert_matches_tflm(add_softmaxes(Network(1), dtype, 80), tmp_path)


def test_every_distance_at_scales_from_tiny_to_huge(tmp_path):
    net = Network()
    for exponent in np.arange(-25, 4, 0.75):
        x = net.input((2, 128, 2))
        x.scale = float(np.float32(2**exponent))
        widen(net.softmax(x))
    pairs = np.stack([np.full(256, 127), np.arange(-128, 128)], axis=1).astype(np.int8)
    assert_matches_tflm(net, tmp_path, [pairs.reshape(x.shape)] * len(net.inputs))


def test_every_difference_between_two_classes(tmp_path):
    net = Network()
    for exponent in range(-12, 3):
        x = net.input((2, 256, 2))
        x.scale = float(np.float32(1.1 * 2**exponent))
        net.softmax(x)
    pairs = np.stack([np.full(256, 127), np.arange(-128, 128)], axis=1).astype(np.int8)
    assert_matches_tflm(net, tmp_path, [np.stack([pairs, pairs[:, ::-1]])] * len(net.inputs))


def test_sums_too_large_for_tflite_micro_still_divide(tmp_path):
    net = Network()
    x = net.input((1, 8192))
    net.softmax(x)
    widen(net.softmax(x))
    shares = [np.full(x.shape, -128), np.full(x.shape, -(2**15) + 2**16 // 8192)]
    assert_computes(net, tmp_path, [np.zeros(x.shape, np.int8)], shares)


@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m55"])
@pytest.mark.parametrize("beta", [1.0, -2.0])
def test_floats_at_the_extremes(beta, cpu, tmp_path):
    net, inf = Network(), np.inf
    lines = np.float32([[0, -inf, 1], [-3e38, 3e38, 0], [0, -80, -90], [inf, 0, 1], [0, np.nan, 1]])
    net.softmax(net.input(lines.shape, "float32"), beta=beta)
    with np.errstate(all="ignore"):
        exponents = beta * lines.astype(np.float64)
        powers = np.exp(exponents - exponents.max(1, keepdims=True))
    shares = np.float32(powers / powers.sum(1, keepdims=True))
    assert_graph_computes(*lowered(net, cpu), tmp_path, [lines], [shares])


def test_a_huge_scale_leaves_only_the_largest(tmp_path):
    net = Network()
    x = net.input((1, 3))
    x.scale = 1000.0
    net.softmax(x)
    assert_computes(net, tmp_path, [np.array([[4, 5, 3]], np.int8)], [[-128, 127, -128]])


@pytest.mark.parametrize("scale", [2.0**-26, 7.9e-9, 1e-30])
def test_an_untrained_networks_logits_get_equal_shares(scale, tmp_path):
    """TFLite Micro aborts at these scales."""
    net = Network()
    x = net.input((1, 4))
    x.scale = scale
    net.softmax(x)
    logarithms = net.tensor(x.shape, "int8", scale=1 / 16, zero_point=127)
    net.operator("LOG_SOFTMAX", [x], [logarithms])
    expected = [np.full(x.shape, 256 // 4 - 128), np.full(x.shape, 127 - round(16 * np.log(4)))]
    assert_computes(net, tmp_path, [np.array([[-128, 0, 5, 127]], np.int8)], expected)
    assert (
        "aborts on so fine an input scale"
        in snugfit.plan(net.save(tmp_path / "m.tflite")).summary()
    )


def test_another_output_scale_is_refused():
    net = Network()
    net.softmax(net.input((1, 4))).scale = 0.5
    assert "not 1/256 and -128" in refusal(net)


def test_negative_beta_is_refused_for_int8():
    net = Network()
    net.softmax(net.input((1, 4)), beta=-1.0)
    assert "beta" in refusal(net)
