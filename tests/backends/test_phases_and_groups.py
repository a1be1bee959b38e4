"""Transposed, grouped and narrow convolutions on the ordinary kernels, against TFLite Micro."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import snugfit
from snugfit.ir.buffer import BufferKind
from tests.backends import weighted_layers as layers
from tests.backends.any_schedule import (
    assert_graph_computes,
    assert_matches_tflm,
    lower_all,
    lower_last,
    lowered,
    unread_results,
)
from tests.backends.weighted_layers import FLOAT, INT8, INT16
from tests.support.reference import random_inputs, run_tflm
from tests.support.tflite_builder import Network

pytestmark = pytest.mark.needs_tflm
CORES = ["cortex-m4", "cortex-m55"]


def odd_layers():
    net = Network(12)
    for types in (*8 * [INT8], FLOAT, FLOAT, INT16, INT16):
        layers.add_transposed_convolution(net, types)
    for (groups, depth, filters), kernel in product([(2, 8, 4), (3, 3, 7), (4, 2, 1)], [1, 3]):
        x = net.input((1, 4, 7, groups * depth))
        y = net.conv(x, groups * filters, kernel, 1 + depth % 2, groups=groups, activation="RELU")
        y.zero_point = -60
    for kernel, multiplier in ((3, 5), ((6, 9), 1)):
        net.depthwise(net.input((1, 4, 9, 4)), kernel, multiplier=multiplier)
    add_transposed(net, (1, 3, 1, 8), (1, 3, 1, 4), 1, (1, 2))  # its one phase is not dense
    return net


def add_transposed(net, shape, result_shape, size, strides):
    x, y = layers.new_input(net, shape, "int8"), layers.activation(net, result_shape, "int8")
    weights = layers.weights(net, (y.shape[3], size, size, x.shape[3]), "int8", 8)
    options = {"StrideH": strides[0], "StrideW": strides[1]}
    inputs = [net.integers(y.shape), weights, x]
    net.operator("TRANSPOSE_CONV", inputs, [y], "TransposeConvOptions", **options)


def transposed(size, stride):
    net = Network()
    add_transposed(net, (1, 6, 6, 8), (1, 6 * stride, 6 * stride, 8), size, (stride, stride))
    return net


@pytest.mark.parametrize("cpu", CORES)
def test_as_plain_c(cpu, tmp_path):
    assert_matches_tflm(odd_layers(), tmp_path, cpu=cpu)


@pytest.mark.slow
@pytest.mark.needs_arm
@pytest.mark.parametrize("cpu", CORES)
def test_on_the_core(cpu, tmp_path):
    net = odd_layers()
    path = net.save(tmp_path / "model.tflite", unread_results(net))
    verification = snugfit.verify(path, cpu=cpu, optimize="speed", runs=1)
    assert verification.ok, verification.summary()


@pytest.mark.parametrize("cpu", CORES)
def test_scratch_is_only_for_speed(cpu):
    for each in lowered(odd_layers(), cpu)[1]:
        lean = (
            x
            for candidate in each.candidates
            if not candidate.spends_ram
            for x in candidate.operands
        )
        assert all(operand.buffer.kind is not BufferKind.SCRATCH for operand in lean)


@pytest.mark.parametrize(("size", "stride", "parts"), [(3, 1, 1), (2, 2, 2), (3, 2, 4), (8, 4, 8)])
def test_phases_with_the_same_inputs_are_one_convolution(size, stride, parts):
    assert len(lower_last(transposed(size, stride)).launches) == parts


def test_too_many_phases_get_the_general_kernel():
    (launch,) = lower_last(transposed(3, 70)).launches
    assert "general" in launch.kernel.name


def test_the_pixels_of_narrow_layers_are_joined(tmp_path):
    net = Network(13)
    for channels, kernel, stride in ((1, 3, 1), (2, 1, 1), (3, (2, 5), 2), (1, (3, 1), 1)):
        net.conv(net.input((1, 3, 8, 5)), channels, kernel, stride)
    assert_matches_tflm(net, tmp_path)
    for each in lowered(net)[1]:
        weights = {x.launches[0].operands[1].extent for x in each.candidates}
        assert len(weights) > 1


@pytest.mark.parametrize("cpu", ["portable", *CORES])
def test_transposed_convolutions_in_groups(cpu, tmp_path):
    """TFLite has no groups there, so the reference has weights of zero between them."""
    net, shapes = Network(14), [(21, 1, 1), (5, 1, 2), (2, 4, 5)]
    for groups, depth, filters in shapes:
        add_transposed(net, (1, 3, 4, groups * depth), (1, 6, 12, groups * filters), 4, (2, 3))
        own = np.kron(np.eye(groups, dtype=np.int8), np.ones((filters, depth), np.int8))
        net.operators[-1].inputs[1].data *= own[:, None, None]
    model = net.to_bytes(unread_results(net))
    graph, operators = lowered(net)[0], []
    for operator, (groups, depth, _) in zip(graph.operators, shapes, strict=True):
        values, weights, bias = operator.inputs
        data = weights.data.reshape(*weights.shape[:3], groups, depth).sum(3, np.int8)
        inputs = values, replace(weights, shape=data.shape, data=data), bias
        operation = replace(operator.operation, groups=groups)
        operators.append(replace(operator, operation=operation, inputs=inputs))
    graph, inputs = replace(graph, operators=tuple(operators)), random_inputs(model)
    assert_graph_computes(graph, lower_all(graph, cpu), tmp_path, inputs, run_tflm(model, inputs))
