"""Layers with state, against TFLite Micro over consecutive frames."""

import math

import pytest
import tflite

import snugfit
from snugfit.errors import InputError
from snugfit.ir.buffer import Kind
from tests.backends import weighted_layers as layers
from tests.backends.any_schedule import last_task, refusal, unread_results
from tests.backends.weighted_layers import ABSENT, FLOAT, INT8, INT16, pick, sizes
from tests.support.tflite_builder import Network


def add_lstm(net, types, x=None):
    time_major, units = x is None and pick(net, True, False), pick(net, 1, 5, 8)
    x = x or layers.new_input(net, (*sizes(net, 2, 3), pick(net, 1, 6)), types.values)
    state_shape, depth = (x.shape[time_major], units), x.shape[2]
    hidden = layers.activation(net, state_shape, types.values, variable=True)
    cell = net.tensor(state_shape, "float32", variable=True)
    if types is not FLOAT:
        cell.dtype, cell.scale = "int16", 2.0 ** pick(net, -15, -13, -12, -11, -9)
    direct = [layers.weights(net, (units, depth), types.weights, depth / 9) for _ in range(4)]
    recurrent = [layers.weights(net, (units, units), types.weights, units) for _ in range(4)]
    biases = [layers.bias(net, units, types.bias, x, each) for each in direct]
    inputs = [x, *direct, *recurrent, *[ABSENT] * 3, *biases, *[ABSENT] * 2, hidden, cell]
    y = net.tensor((*x.shape[:2], units), x.dtype, scale=hidden.scale, zero_point=hidden.zero_point)
    return net.operator(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        [*inputs, *[ABSENT] * 4],
        [y],
        "UnidirectionalSequenceLSTMOptions",
        FusedActivationFunction=tflite.ActivationFunctionType.TANH,
        CellClip=pick(net, 0.0, 0.7, 10.0),
        TimeMajor=time_major,
    )


def add_svdf(net, dtype, history_type):
    (batch, rank), (depth, memory, units) = sizes(net, 2, 2), sizes(net, 3, 9)
    filters = rank * units
    x = layers.new_input(net, (batch, depth), dtype)
    history = layers.activation(net, (batch, filters * memory), history_type, variable=True)
    feature = layers.weights(net, (filters, depth), dtype, depth)
    time = layers.weights(net, (filters, memory), history_type, rank * memory)
    bias = layers.bias(net, units, "float32" if dtype == "float32" else "int32", history, time)
    y = layers.activation(net, (batch, units), dtype, reach=2)
    activation = getattr(tflite.ActivationFunctionType, pick(net, "NONE", "RELU"))
    options = {"Rank": rank, "FusedActivationFunction": activation}
    return net.operator("SVDF", [x, feature, time, bias, history], [y], "SVDFOptions", **options)


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    ("cpu", "count", "runs"),
    [("portable", 6, 100), pytest.param("cortex-m4", 1, 5, marks=pytest.mark.needs_arm)],
)
def test_consecutive_frames(cpu, count, runs, tmp_path):
    net = Network(1)
    for _ in range(count):
        for types in (FLOAT, INT8, INT16):
            add_lstm(net, types)
        for dtype, history_type in (("float32", "float32"), ("int8", "int8"), ("int8", "int16")):
            add_svdf(net, dtype, history_type)
    path = net.save(tmp_path / "model.tflite", unread_results(net))
    verification = snugfit.verify(path, cpu=cpu, runs=runs)
    assert verification.ok, verification.summary()


@pytest.mark.needs_tflm
def test_stacked_layers_do_not_store_the_sequences_between_them(tmp_path):
    net = Network(2)
    x = layers.new_input(net, (1, 400, 1), "int8")
    for _ in range(3):
        (x,) = add_lstm(net, INT8, x).outputs
    path = net.save(tmp_path / "model.tflite")
    verification = snugfit.verify(path, runs=2)
    assert verification.ok, verification.summary()
    assert verification.ram < math.prod(x.shape) + 400


def test_no_scratch():
    net = Network()
    for add, *types in ((add_lstm, FLOAT), (add_lstm, INT8), (add_svdf, "int8", "int16")):
        add(net, *types)
        (launch,) = last_task(net).launches
        assert launch.kernel.file
        assert all(operand.buffer.kind is not Kind.SCRATCH for operand in launch.operands)


@pytest.mark.parametrize(
    ("position", "reason"),
    [
        (1, "coupled input and forget gates"),
        (10, "peepholes"),
        (16, "a projection"),
        (21, "layer normalization"),
    ],
)
def test_variants_of_the_lstm_are_refused_by_name(position, reason):
    net = Network()
    inputs = add_lstm(net, FLOAT).inputs
    inputs[position] = inputs[12] if inputs[position] == ABSENT else ABSENT
    assert reason in refusal(net)


@pytest.mark.parametrize(
    ("position", "complaint"),
    [(2, "for each gate"), (13, "for each gate"), (19, "needs a variable")],
)
def test_a_misshapen_lstm_is_bad_input(position, complaint):
    net = Network()
    add_lstm(net, FLOAT).inputs[position] = layers.weights(net, (2, 17), "float32", 1)
    with pytest.raises(InputError, match=complaint):
        last_task(net)


@pytest.mark.parametrize("rank", [0, -1, 99])
def test_a_rank_that_does_not_divide_the_filters_is_bad_input(rank):
    net = Network()
    add_svdf(net, "int8", "int8").options["Rank"] = rank
    with pytest.raises(InputError, match="cannot divide"):
        last_task(net)
