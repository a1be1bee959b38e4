"""Kernels without weights in a library: under the sanitizers, and on each emulated core."""

import pytest

import snugfit
from tests.backends.any_schedule import unread_results
from tests.backends.test_copies import add_copies
from tests.backends.test_elementwise import UNEVEN, add_arithmetic, add_binary, add_conversions
from tests.backends.test_pooling import add_means, add_pools
from tests.backends.test_softmax import add_softmaxes
from tests.support.tflite_builder import Network

pytestmark = pytest.mark.needs_tflm
CORES = [pytest.param(core, marks=pytest.mark.needs_arm) for core in ("cortex-m4", "cortex-m55")]


@pytest.mark.parametrize("cpu", ["portable", *CORES])
def test_random_operators(cpu, tmp_path):
    net = Network(5)
    for dtype, count in (("int8", 8), ("float32", 2)):
        add_pools(net, dtype, 3 * count)
        add_means(net, dtype, count)
        add_arithmetic(net, dtype, 2 * count)
        add_softmaxes(net, dtype, count // 2)
        add_copies(net, dtype, count // 2)
    add_conversions(net, 1)
    add_binary(net, "ADD", UNEVEN, zero_point=0, shape=(5, 99))
    add_binary(net, "MUL", (1, 1, 64), shape=(5, 499))  # with many ties
    path = net.save(tmp_path / "model.tflite", unread_results(net))
    verification = snugfit.verify(path, cpu=cpu, optimize="speed", runs=2)
    assert verification.ok, verification.summary()
