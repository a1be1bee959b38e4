"""Channels that are constant or unread, on graphs small enough to work out by hand."""

import json

import numpy as np
import pytest

import snugfit
from snugfit.backends.cpu.elementwise.unary import table_of
from snugfit.cores import core_named
from snugfit.ir import operations as op
from snugfit.ir.tensor import DType, Tensor, constant
from snugfit.passes.pruning.channels import prune_channels
from snugfit.passes.pruning.intervals import ChannelIntervals
from tests.passes.literal import ADD, MULTIPLY, Literal, rewritten, scaled
from tests.support.tflite_builder import Network

UNIT, RECTIFIED = scaled(1.0), scaled(1.0, -128)
M4 = core_named("cortex-m4")


def layer(net, values, weights, biases=0, *, result=UNIT, pad=0, groups=1, scale=1.0):
    """With weights [out, in] it is pointwise, and with [out, 3, in] it slides down the rows."""
    weights = np.int8(weights)
    weights = weights.reshape(len(weights), -1, 1, weights.shape[-1])
    filters = Tensor("weights", weights.shape, DType.INT8, scaled(scale), weights)
    biases = constant("biases", np.int32(np.broadcast_to(biases, len(weights))))
    window = op.Window(weights.shape[1], pad=pad, pad_after=pad)
    convolution = op.Convolution(window, op.Window(1), groups)
    return net.add(convolution, values, filters, biases, quantization=result)


def half_dead(net, bias, result=RECTIFIED, weight=1):
    """Eight channels, of which the last four are the input times `weight`, plus `bias`."""
    image = net.input((1, 5, 2, 1), DType.INT8, UNIT)
    weights = [[1], [2], [3], [4]] + [[weight]] * 4
    return layer(net, image, weights, [0] * 4 + [bias] * 4, result=result)


def pruned(net, *outputs, keep=frozenset(), core=M4):
    return rewritten(prune_channels, net.graph(*outputs), None, keep, core, table_of)


def widths(graph):
    return [operator.output.shape[-1] for operator in graph.operators]


@pytest.mark.parametrize(("bias", "width"), [(-127, 4), (-126, 8), (383, 4), (382, 8)], ids=str)
def test_a_channel_that_one_input_can_move_is_kept(bias, width):
    net = Literal()
    last = layer(net, half_dead(net, bias), np.ones((2, 8)), scale=1 / 16)
    assert widths(pruned(net, last)) == [width, 2]


@pytest.mark.parametrize(("bias", "width"), [(-127, 4), (-126, 8)])
def test_bounds_round_twice_as_the_kernels_do(bias, width):
    """The sum 1, times 0.26, is 0.52 halved, and each of the two roundings takes that to 1."""
    net = Literal()
    hidden = half_dead(net, bias, scaled(1 / 0.26, -128))
    assert widths(pruned(net, layer(net, hidden, np.ones((2, 8))))) == [width, 2]


def test_a_constant_joins_the_next_bias():
    net = Literal()
    last = layer(net, half_dead(net, 7, weight=0), np.ones((2, 3, 8)), [100, 200])
    _, weights, biases = pruned(net, last).operators[1].inputs
    assert (weights.shape, biases.data.tolist()) == ((2, 3, 1, 4), [184, 284])


@pytest.mark.parametrize(
    ("value", "taps", "width"), [(7, [1, 1, 1], 8), (0, [1, 1, 1], 4), (7, [0, 1, 0], 4)]
)
def test_a_constant_stays_where_padding_would_differ_from_it(value, taps, width):
    net = Literal()
    weights = np.ones((2, 3, 8)) * np.array(taps)[:, None]
    last = layer(net, half_dead(net, value, weight=0), weights, pad=1)
    assert widths(pruned(net, last)) == [width, 2]


def test_what_only_unread_channels_read_goes_too():
    net = Literal()
    depthwise = layer(net, half_dead(net, 0), np.ones((16, 3, 1)), groups=8, pad=1)
    graph = pruned(net, layer(net, layer(net, depthwise, np.eye(16)), np.eye(16)[:7]))
    assert widths(graph) == [4, 8, 8, 7]
    assert graph.operators[1].operation.groups == 4


@pytest.mark.parametrize(("other", "width"), [(-254, 4), (0, 8)])
def test_a_sum_loses_a_channel_only_if_both_sides_do(other, width):
    net = Literal()
    total = net.add(ADD, half_dead(net, -127), half_dead(net, other, weight=2), quantization=UNIT)
    assert widths(pruned(net, layer(net, total, np.ones((2, 8))))) == [width] * 3 + [2]


def test_a_gate_that_is_shut_needs_no_values():
    net = Literal()
    gated = net.add(MULTIPLY, half_dead(net, -127), half_dead(net, 0, weight=2), quantization=UNIT)
    assert widths(pruned(net, layer(net, gated, np.ones((2, 8))))) == [4, 4, 4, 2]


@pytest.mark.parametrize(("core", "width"), [("cortex-m4", 4), ("cortex-m55", 8)])
def test_a_layer_that_nothing_reads_keeps_one_block(core, width):
    net = Literal()
    hidden = layer(net, net.input((1, 5, 2, 1), DType.INT8, UNIT), np.ones((20, 1)))
    last = layer(net, hidden, np.zeros((2, 20)))
    assert widths(pruned(net, last, core=core_named(core))) == [width, 2]


def test_outputs_and_kept_tensors_stay_whole():
    net = Literal()
    last = layer(net, hidden := half_dead(net, -127), np.ones((2, 8)))
    assert widths(pruned(net, last, hidden)) == [8, 2]
    for kept in (hidden, net.operators[0].inputs[1], net.operators[1].inputs[1]):
        assert widths(pruned(net, last, keep={kept})) == [8, 2]


def test_only_the_devices_operators_change():
    net = Literal()
    graph = net.graph(layer(net, half_dead(net, -127), np.ones((2, 8))))
    assert prune_channels(graph, "another", frozenset(), M4, table_of) is graph


def test_weights_that_two_layers_share_stay_whole():
    net = Literal()
    outputs = [layer(net, half_dead(net, -127, weight=n), np.ones((2, 8))) for n in (0, 1)]
    assert widths(pruned(net, *outputs)) == [8, 2, 8, 2]


def test_sums_that_may_overflow_tell_nothing():
    net = Literal()
    last = layer(net, half_dead(net, 2**31 - 100), np.ones((2, 8)))
    assert widths(pruned(net, last)) == [8, 2]


def test_a_divisor_stays_whole_since_any_zero_in_it_is_an_error():
    net = Literal()
    divide = op.Elementwise(op.Arithmetic.DIVIDE)
    quotient = net.add(divide, half_dead(net, 1, weight=2), half_dead(net, -127), quantization=UNIT)
    assert widths(pruned(net, layer(net, quotient, np.eye(8)[:2]))) == [8, 8, 8, 2]


def test_a_root_stays_whole_since_any_negative_value_is_an_error():
    net = Literal()
    root = net.add(op.Unary(op.UnaryFunction.RSQRT), half_dead(net, 0, UNIT), quantization=UNIT)
    assert widths(pruned(net, layer(net, root, np.eye(8)[:2]))) == [8, 8, 2]


def test_a_constant_passes_through_an_activation():
    net = Literal()
    swish, hidden = op.Unary(op.UnaryFunction.HARD_SWISH), half_dead(net, 2, UNIT, weight=0)
    last = layer(net, net.add(swish, hidden, quantization=scaled(0.25)), np.ones((2, 8)))
    assert pruned(net, last).operators[2].inputs[2].data.tolist() == [4 * 7] * 2


def test_floats_lose_what_a_slice_drops_but_not_what_zero_multiplies():
    net = Literal()
    hidden = net.dense(net.input((1, 3)), np.ones((12, 3)), np.zeros(12))
    part = net.add(op.Slice((0, 4), (1, 1), (1, 8)), hidden)
    graph = pruned(net, net.dense(part, np.zeros((2, 8)), [0, 0]))
    assert widths(graph) == [8, 8, 2]
    assert graph.operators[0].output.excerpt.positions.tolist() == list(range(4, 12))


def test_a_table_gives_the_bounds_of_the_entries_that_can_be_reached():
    net = Literal()
    squares = np.minimum(np.arange(256).astype(np.int8).astype(int) ** 2, 127).astype(np.int8)
    small = layer(
        net, net.input((1, 1, 1, 1), DType.INT8, UNIT), [[1], [0]], [64, 320], scale=1 / 64
    )
    result = net.add(op.LookUp(squares.tobytes()), small, quantization=UNIT)
    graph = net.graph(result)
    assert ChannelIntervals(graph, set(graph.operators), table_of)[result].tolist() == [
        [0, 25],
        [9, 25],
    ]


@pytest.fixture
def model(tmp_path):
    net = Network(1)
    hidden = net.conv(net.input((1, 6, 6, 3)), 12, activation="RELU")
    net.operators[0].inputs[2].data[2:10] = -(2**24)
    net.conv(hidden, 5)
    return net.save(tmp_path / "m.tflite")


def test_the_plan_says_what_was_removed(model):
    plan, unpruned = snugfit.plan(model), snugfit.plan(model, without=["pruning"])
    ours, theirs = (json.loads(each.to_json())["models"][0] for each in (plan, unpruned))
    weights = 8 * 9 * (3 + 5)
    assert ours["pruned"] == {"multiply_accumulates": 36 * weights, "weights": weights}
    assert theirs["pruned"] == {"multiply_accumulates": 0, "weights": 0}
    assert ours["savings"]["pruning"] == 36 * 8
    assert "20,736 of 31,104" in plan.summary()
    assert "pruning" not in unpruned.summary()


@pytest.mark.needs_tflm
def test_verify_compares_what_is_left_of_a_layer(model, monkeypatch):
    taking = Tensor.taking

    def takes_wrong_biases(tensor, indices):
        part = taking(tensor, indices)
        if part.dtype is DType.INT32 and part.shape == (4,):
            part.data[2] += 20_000
        return part

    monkeypatch.setattr(Tensor, "taking", takes_wrong_biases)
    result = snugfit.verify(model, target="host", runs=1)
    assert (result.layers, result.mismatch.operator.index, result.mismatch.first[3]) == (2, 0, 10)
    assert sum(result.multiply_accumulates.values()) == 31_104 - 20_736
