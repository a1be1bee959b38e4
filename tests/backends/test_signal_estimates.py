"""The work that the signal kernels state, against the modelled cycles of their builds."""

import numpy as np
import pytest

import snugfit
from tests.backends.any_schedule import unread_results
from tests.support import signal_operators as ops
from tests.support.tflite_builder import Network


def add_filter_bank(net, n):
    weights, widths = net.random.integers(1, 4096, (2, 40 * n)), np.arange(20 * n) % 3 + n
    starts = np.cumsum(widths) - widths
    ops.filter_bank(
        net, net.input((100 * n,), "uint32"), *np.tile(weights, 3), starts, starts, widths
    )


def add_pcan(net, n):
    channels, noise = (net.input((20 * n,), "uint32") for _ in range(2))
    ops.pcan(net, channels, noise, ops.table(net, np.arange(125)), 4 + n)


def add_window(net, n):
    ops.window(net, net.input((160 * n,), "int16"), ops.table(net, np.arange(160 * n)), 10 + n)


def add_root(net, n):
    ops.square_root(net, net.input((20 * n,), "uint64"), ops.table(net, n, "int32"))


# Each adds an operator of size n.
CASES = {
    "delay": lambda net, n: ops.delay(net, net.input((80 * n,), "int16"), 500),
    "framer": lambda net, n: ops.framer(net, net.input((80 * n,), "int16"), 200, 80, True),
    "int16 sums": lambda net, n: ops.overlap_add(net, net.input((n, 400), "int16"), 160),
    "float sums": lambda net, n: ops.overlap_add(net, net.input((n, 400), "float32"), 160),
    "window": add_window,
    "auto scale": lambda net, n: ops.auto_scale(net, net.input((160 * n,), "int16")),
    "rfft": lambda net, n: ops.rfft(net, net.input((50 << n,), "int16"), 64 << n),
    "mixed rfft": lambda net, n: ops.rfft(net, net.input((100 * n,), "int16"), 100 * n),
    "irfft": lambda net, n: ops.irfft(net, net.input((2 + (64 << n),), "int16")),
    "int32 rfft": lambda net, n: ops.rfft(net, net.input((50 << n,), "int32"), 64 << n),
    "mixed int32 irfft": lambda net, n: ops.irfft(net, net.input((2 + 100 * n,), "int32")),
    "energy": lambda net, n: ops.energy(net, net.input((200 * n,), "int16"), n, 90 * n),
    "filter bank": add_filter_bank,
    "root": add_root,
    "noise": lambda net, n: ops.spectral_subtraction(net, net.input((20 * n,), "uint32")),
    "pcan": add_pcan,
    "logarithm": lambda net, n: ops.logarithm(net, net.input((20 * n,), "uint32"), n, 32 * n),
}


@pytest.mark.slow
@pytest.mark.needs_arm
@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m55"])
@pytest.mark.parametrize("case", CASES)
def test_estimates_are_within_a_fifth_of_the_modelled_cycles(case, cpu, tmp_path):
    net = Network(1)
    for size in (2,) if case == "noise" else (2, 3):
        CASES[case](net, size)
    path = net.save(tmp_path / "model.tflite", unread_results(net))
    modelled = snugfit.verify(path, cpu=cpu, runs=1, reference=False).cycles
    assert snugfit.plan(path, cpu=cpu).cycles == pytest.approx(modelled, rel=0.2)
