"""Transposed and grouped convolutions on the kernels of ordinary ones, against TFLite Micro."""

from itertools import product

import pytest

import snugfit
from snugfit.ir.buffer import BufferKind
from tests.backends import weighted_layers as layers
from tests.backends.any_schedule import assert_matches_tflm, lower_last, lowered, unread_results
from tests.backends.weighted_layers import FLOAT, INT8, INT16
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
    return net


def transposed(size, stride, dtype="int8"):
    net = Network()
    x = layers.new_input(net, (1, 6, 6, 8), dtype)
    y = layers.activation(net, (1, 6 * stride, 6 * stride, 8), dtype)
    inputs = [net.integers(y.shape), layers.weights(net, (8, size, size, 8), dtype, 8), x]
    options = {"StrideH": stride, "StrideW": stride}
    net.operator("TRANSPOSE_CONV", inputs, [y], "TransposeConvOptions", **options)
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
