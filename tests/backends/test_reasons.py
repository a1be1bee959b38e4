"""Why a weighted or recurrent layer runs a general kernel, as the summary tells it."""

import numpy as np
import pytest

from tests.backends import weighted_layers as layers
from tests.backends.any_schedule import lower_last
from tests.backends.attention import add_product
from tests.backends.test_asymmetric import unsign
from tests.backends.test_phases_and_groups import add_transposed
from tests.backends.test_recurrent import add_lstm, add_svdf
from tests.backends.weighted_layers import FLOAT, INT8, INT16
from tests.support.tflite_builder import Network


def add_convolution(net, **options):
    net.conv(net.input((1, 6, 6, 32)), 8, **options)
    return net.operators[-1]


def biases_at_run_time(net):
    layers.at_run_time(net, add_convolution(net).inputs[2])


def large_biases(net):
    add_convolution(net).inputs[2].data[0] = 2**31 - 1


def large_strides(net):
    add_transposed(net, (1, 1, 1, 2), (1, 70, 70, 2), 3, (70, 70))


def transposed_with_a_large_scale(net):
    add_transposed(net, (1, 2, 2, 8), (1, 4, 4, 8), 2, (2, 2))
    net.operators[-1].outputs[0].scale *= 1e-8


def uint8_with_a_large_scale(net):
    net.fully_connected(net.input((1, 8)), 4).scale *= 1e-4
    unsign(net.operators[-1])


def uint8_weights_at_run_time(net):
    net.fully_connected(net.input((1, 8)), 4)
    unsign(net.operators[-1])
    layers.at_run_time(net, net.operators[-1].inputs[1])


def deep_product(net):
    add_product(net, "int8", (1, 60_000, 2))


def many_taps(net):
    net.depthwise(net.input((1, 4, 4, 8)), (3, 43))


def large_patches(net):
    add_transposed(net, (1, 6, 6, 64), (1, 12, 12, 8), 4, (2, 2))


def lstm_with_a_tiny_scale(net):
    add_lstm(net, INT16).inputs[5].scale *= np.float32(1e-6)


def svdf_weights_at_run_time(net):
    layers.at_run_time(net, add_svdf(net, "float32", "float32").inputs[1])


def reasons(net, cpu):
    lean = [each for each in lower_last(net, cpu).candidates if not each.spends_ram]
    return {launch.why_general for launch in lean[0].launches}


@pytest.mark.parametrize(
    ("add", "reason"),
    [
        (biases_at_run_time, "its biases are computed at run time"),
        (large_biases, "its sums could be too large"),
        (large_strides, "very large strides"),
        (transposed_with_a_large_scale, "its sums could be too large"),
        (uint8_with_a_large_scale, "it is of uint8, with a scale factor"),
        (uint8_weights_at_run_time, "at run time, and it multiplies uint8 by uint8"),
        (deep_product, "at run time, and its sums could be too large"),
        (many_taps, "more than 128 taps"),
        (large_patches, "needs scratch"),
        (lstm_with_a_tiny_scale, "a scale factor below"),
        (svdf_weights_at_run_time, "its weights are computed at run time"),
    ],
)
def test_a_general_kernel_has_its_reason(add, reason):
    net = Network(1)
    add(net)
    (given,) = reasons(net, "cortex-m4")
    assert reason in given


def test_portable_c_is_not_slow_on_a_core_without_vectors():
    net = Network(1)
    many_taps(net)
    assert reasons(net, "cortex-m0plus") == {""}


def test_usual_recurrent_layers_have_none():
    net = Network(1)
    for types in (INT8, INT16, FLOAT):
        add_lstm(net, types)
        assert reasons(net, "cortex-m4") == {""}
    for dtype, history in (("int8", "int8"), ("int8", "int16"), ("float32", "float32")):
        add_svdf(net, dtype, history)
        assert reasons(net, "cortex-m4") == {""}
