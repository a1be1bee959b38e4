"""Kernels without weights in a library: under the sanitizers, and on each emulated core."""

import itertools

import pytest

import snugfit
from tests.backends import test_arithmetic, test_functions, test_statistics
from tests.backends.any_schedule import unread_results
from tests.backends.side_by_side import Bench
from tests.backends.test_copies import add_copies
from tests.backends.test_elementwise import UNEVEN, add_arithmetic, add_binary, add_conversions
from tests.backends.test_pooling import add_means, add_pools
from tests.backends.test_softmax import add_softmaxes
from tests.support.tflite_builder import Network

pytestmark = [pytest.mark.slow, pytest.mark.needs_tflm]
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


@pytest.mark.parametrize("cpu", ["portable", CORES[0]])
def test_no_input_makes_a_kernel_undefined(cpu, tmp_path):
    """Random values overflow, divide by zero and leave the functions' domains."""
    bench = Bench(6)
    for kind in ("IN_TFLM", "ONLY_IN_LITERT"):
        test_arithmetic.add_broadcasts(bench, getattr(test_arithmetic, kind), 1)
        test_functions.add_functions(bench, getattr(test_functions, kind), {}, most=200)
        test_statistics.add_statistics(bench, getattr(test_statistics, kind), 1)
    test_arithmetic.add_selections(bench, "SELECT_V2", ["float32", "int16"])
    for types in itertools.pairwise(["int64", "float32", "float16", "float32", "uint8", "int32"]):
        bench.apply("CAST", [bench.arbitrary((3, 9), types[0])], bench.tensor((3, 9), types[1]))
    path = bench.save(tmp_path / "model.tflite", unread_results(bench))
    verification = snugfit.verify(path, cpu=cpu, optimize="speed", runs=1, reference=False)
    assert verification.ok, verification.summary()
