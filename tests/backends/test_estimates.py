"""The work that kernels state, against the modelled cycles of their builds."""

import pytest

import snugfit
from snugfit.backends.cpu.weighted.geometry import FilterAxis
from tests.backends import weighted_layers as layers
from tests.backends.any_schedule import lower_last, unread_results
from tests.backends.test_recurrent import add_lstm
from tests.support.tflite_builder import Network


def add_image_network(net, dtype):
    x = net.conv(net.input((1, 26, 22, 3), dtype), 12, stride=2, activation="RELU")
    x = net.add(x, net.conv(net.depthwise(net.conv(x, 36, 1), 5), 12, 1))
    x = net.conv(net.depthwise(net.max_pool(x)), 20)
    net.softmax(net.fully_connected(net.mean(x), 9))


def add_general_layers(net, types):
    layers.add_layers(net, types, 3)


def add_transposed_layers_and_products(net, types):
    for _ in range(4):
        layers.add_transposed_convolution(net, types)
        layers.add_matrix_product(net, types.values)


def add_recurrent_layers(net, types):
    x = layers.new_input(net, (1, 20, 14), types.values)
    for _ in range(3):
        (x,) = add_lstm(net, types, x).outputs


def add_layers_without_weights(net, dtype):
    x = net.input((1, 12, 18, 20), dtype)
    for _ in range(2):
        gated = net.mul(x, net.mean(x, keep_dims=True))
        x = net.concatenate([net.average_pool(gated, (3, 3), 2), net.max_pool(x, (3, 3), 2)])
        x = net.softmax(net.transpose(net.resize_nearest(x, (10, 14)), (0, 2, 1, 3)))


@pytest.mark.slow
@pytest.mark.needs_arm
@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m55"])
@pytest.mark.parametrize(
    ("add", "numbers"),
    [
        (add_image_network, "int8"),
        (add_image_network, "float32"),
        (add_general_layers, layers.INT16),
        (add_general_layers, layers.HYBRID),
        (add_transposed_layers_and_products, layers.INT8),
        (add_recurrent_layers, layers.INT8),
        (add_recurrent_layers, layers.FLOAT),
        (add_layers_without_weights, "int8"),
    ],
)
def test_estimates_are_within_a_tenth_of_the_modelled_cycles(add, numbers, cpu, tmp_path):
    net = Network(1)
    add(net, numbers)
    path = net.save(tmp_path / "model.tflite", unread_results(net))
    modelled = snugfit.verify(path, cpu=cpu, runs=1, reference=False).cycles
    assert snugfit.plan(path, cpu=cpu).cycles == pytest.approx(modelled, rel=0.1)


@pytest.mark.parametrize(
    ("size", "spread", "pad", "outputs"), [(3, 2, 0, 10), (4, 2, 1, 10), (2, 3, 0, 16)]
)
def test_a_transposed_filter_has_fewer_taps_at_the_borders(size, spread, pad, outputs):
    axis = FilterAxis(size, 1, -1, -pad, inputs=5, outputs=outputs, spread=spread)
    places = [i * spread + tap - pad for i in range(axis.inputs) for tap in range(size)]
    assert axis.mean_taps == sum(0 <= place < outputs for place in places) / outputs


def test_tables_and_broadcast_inputs_are_read_once_for_each_result():
    net = Network(0)
    x = net.input((1, 8, 8, 16))
    net.quantize(x)
    passes = {o.name: o.passes for o in lower_last(net).launches[0].operands}
    assert passes == {"input": 1, "table": 8 * 8 * 16 / 256, "output": 1}
    net.add(x, net.constant((16,)))
    passes = {o.name: o.passes for o in lower_last(net).launches[0].operands}
    assert passes == {"left": 1, "right": 8 * 8, "output": 1}
