"""Layers with state, against TFLite Micro over consecutive frames, and onnxruntime."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import tflite

import snugfit
from snugfit.backends.emitter import emitter_of
from snugfit.errors import InputError
from snugfit.ir.buffer import BufferKind
from snugfit.ir.operations import Cell, Recurrent
from snugfit.ir.tensor import DType, Tensor
from tests.backends import weighted_layers as layers
from tests.backends.any_schedule import _Machine, lower_last, lowered, refusal, unread_results
from tests.backends.weighted_layers import ABSENT, FLOAT, INT8, INT16, pick, sizes
from tests.support.reference import random_inputs, run_tflm
from tests.support.tflite_builder import Network


def add_lstm(net, types, x=None, units=None):
    time_major, units = x is None and pick(net, True, False), units or pick(net, 1, 5, 8)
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


def add_svdf(net, dtype, history_type, size=None):
    batch, rank, depth, memory, units = size or (*sizes(net, 2, 2), *sizes(net, 3, 9))
    filters = rank * units
    x = layers.new_input(net, (batch, depth), dtype)
    history = layers.activation(net, (batch, filters * memory), history_type, variable=True)
    history.zero_point = 0  # with another, TFLite Micro lets the state wrap
    feature = layers.weights(net, (filters, depth), dtype, depth)
    time = layers.weights(net, (filters, memory), history_type, rank * memory)
    if history_type == "int16":  # so that TFLite Micro's 32-bit sums hold
        time.data, time.scale = time.data // 16, time.scale * 16
    bias = layers.bias(net, units, "float32" if dtype == "float32" else "int32", history, time)
    y = layers.activation(net, (batch, units), dtype, reach=2)
    activation = getattr(tflite.ActivationFunctionType, pick(net, "NONE", "RELU"))
    if activation and dtype == "int8":
        y.zero_point = -128  # TFLite Micro leaves the activation to the output's range
    options = {"Rank": rank, "FusedActivationFunction": activation}
    return net.operator("SVDF", [x, feature, time, bias, history], [y], "SVDFOptions", **options)


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    ("cpu", "count", "runs"),
    [("portable", 4, 100), pytest.param("cortex-m4", 1, 5, marks=pytest.mark.needs_arm)],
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


@pytest.mark.needs_tflm
def test_hybrid_layers_equal_float_ones_with_the_same_real_weights(tmp_path):
    net = Network(3)
    matrices = [*add_lstm(net, FLOAT).inputs[1:9], *add_svdf(net, "float32", "float32").inputs[1:3]]
    scales = net.random.uniform(0.05, 0.1, len(matrices)).astype(np.float32)
    for matrix, scale in zip(matrices, scales, strict=True):
        matrix.data = np.round(matrix.data / scale).clip(-127, 127) * scale
    model = net.to_bytes(unread_results(net))
    inputs = random_inputs(model)
    for matrix, scale in zip(matrices, scales, strict=True):
        matrix.dtype, matrix.scale = "int8", scale
        matrix.data = np.round(matrix.data / scale).astype(np.int8)

    graph, lowerings = lowered(net)
    values = {t: np.zeros(t.shape, np.float32) if t.variable else t.data for t in graph.tensors}
    values |= zip(graph.inputs, inputs, strict=True)
    machine = _Machine(lowerings, tmp_path)
    for lowering, expected in zip(lowerings, run_tflm(model, inputs), strict=True):
        np.testing.assert_allclose(machine.run(lowering, values), expected, atol=1e-5)


def test_no_scratch():
    net = Network()
    for add, *types in ((add_lstm, FLOAT), (add_lstm, INT8), (add_svdf, "int8", "int16")):
        add(net, *types)
        (launch,) = lower_last(net).launches
        assert emitter_of(launch)
        assert all(operand.buffer.kind is not BufferKind.SCRATCH for operand in launch.operands)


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
        lower_last(net)


@pytest.mark.parametrize("rank", [0, -1, 99])
def test_a_rank_that_does_not_divide_the_filters_is_bad_input(rank):
    net = Network()
    add_svdf(net, "int8", "int8").options["Rank"] = rank
    with pytest.raises(InputError, match="cannot divide"):
        lower_last(net)


def onnxruntime_results(operation, inputs):
    """ONNX has an axis for the direction, and onnxruntime takes only sequences by steps."""
    helper, runtime = pytest.importorskip("onnx.helper"), pytest.importorskip("onnxruntime")
    sequence, weights, recurrent_weights, bias, recurrent_bias, *states = inputs
    sequence = sequence.swapaxes(0, int(operation.batch_first))
    feeds = {"x": sequence, "w": weights[None], "r": recurrent_weights[None]}
    feeds["b"] = np.concatenate([bias, recurrent_bias])[None]
    feeds |= {name: state[None] for name, state in zip("hc", states, strict=False)}
    options = {"linear_before_reset": 1} if operation.linear_before_reset else {}
    node = helper.make_node(
        {Cell.PLAIN: "RNN", Cell.GRU: "GRU", Cell.LSTM: "LSTM"}[operation.cell],
        [*list(feeds)[:4], "", *list(feeds)[4:]],
        ["y", "last_h", "last_c"][: 1 + len(states)],
        hidden_size=recurrent_weights.shape[1],
        direction="reverse" if operation.reverse else "forward",
        **options,
    )
    ends = ([helper.make_tensor_value_info(n, 1, None) for n in ns] for ns in (feeds, node.output))
    model = helper.make_model(
        helper.make_graph([node], "layer", *ends),
        ir_version=8,
        opset_imports=[helper.make_opsetid("", 14)],
    )
    results, *last = runtime.InferenceSession(model.SerializeToString()).run(None, feeds)
    return [results[:, 0].swapaxes(0, int(operation.batch_first)), *(state[0] for state in last)]


def test_float_cells_with_explicit_states(tmp_path):
    random, flags = np.random.default_rng(0), (False, True)
    lowerings, values = [], {}
    for (cell, gates), linear, reverse, batch_first, batch in itertools.product(
        {Cell.PLAIN: 1, Cell.GRU: 3, Cell.LSTM: 4}.items(), flags, flags, flags, (1, 3)
    ):
        operation = Recurrent(cell, reverse, batch_first, linear and cell is Cell.GRU)
        steps, depth, units = random.integers(1, (8, 8, 22)).tolist()
        shapes = [(batch, steps, depth) if batch_first else (steps, batch, depth)]
        shapes += [(gates * units, *rest) for rest in ([depth], [units], [], [])]
        shapes += [(batch, units)] * (2 if cell is Cell.LSTM else 1)
        arrays = [random.uniform(-1, 1, shape).astype(np.float32) for shape in shapes]
        inputs, outputs = (
            {Tensor("", array.shape, DType.FLOAT32): array for array in each}
            for each in (arrays, onnxruntime_results(operation, arrays))
        )
        if reverse != batch_first:  # constant weights and biases are packed
            inputs = {
                replace(tensor, data=array if 1 <= position <= 4 else None): array
                for position, (tensor, array) in enumerate(inputs.items())
            }
        values |= inputs | outputs
        lowerings.append(layers.lower_operation(operation, inputs, outputs))

    machine = _Machine(lowerings, tmp_path)
    for lowering in lowerings:
        for output in lowering.operator.outputs:
            asked = replace(lowering, operator=replace(lowering.operator, outputs=(output,)))
            actual = machine.run(asked, values, banded=True)
            np.testing.assert_allclose(
                actual, values[output], atol=1e-5, err_msg=str(lowering.operator.operation)
            )
