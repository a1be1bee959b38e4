"""State's initial values cost what they hold, not what they fill."""

import numpy as np
import pytest

import snugfit
from tests.models.graphs import assign, initialize, plain_input, read
from tests.support.builds import run_built
from tests.support.tflite_builder import Network


def accumulator(path, shape, initial=None):
    net = Network()
    x, total = plain_input(net, (1,), "float32"), net.tensor(shape, "float32")
    if initial is not None:
        initialize(net, sum=initial)
    net.operator("ADD", [read(net, "sum", total), x], [total], "AddOptions")
    assign(net, "sum", total)
    return net.save(path, [total])


def test_a_huge_variable_takes_no_memory_to_compile(tmp_path, peak_memory):
    library = snugfit.compile(accumulator(tmp_path / "m.tflite", (4000, 4000)))
    assert peak_memory() < library.plan._planned.layout.state / 4


@pytest.mark.parametrize("values", [[0] * 64, [1.5] * 64, [1.5] * 63 + [2], range(300_000)])
def test_the_first_run_starts_from_the_initial_values(tmp_path, values):
    initial, one = np.float32(values), np.ones(1, np.float32)
    library = snugfit.compile(accumulator(tmp_path / "m.tflite", initial.shape, initial))
    results = run_built(library, [[one], [one]], "gcc host -O2 -Wall -Werror", tmp_path)
    assert results == (initial + 1).tobytes() + (initial + 2).tobytes()
