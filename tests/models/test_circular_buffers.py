"""CIRCULAR_BUFFER, by which TFLite Micro streams a strided convolution."""

import subprocess

import numpy as np
import pytest
from flatbuffers import flexbuffers

import snugfit
from snugfit.errors import InputError
from snugfit.frontends.tflite.rules import circular
from snugfit.verification.expectation import Expectation
from snugfit.verification.judgement import judge
from tests.models.graphs import plain_input, verified
from tests.support.builds import on_cores
from tests.support.firmware import COMPILERS, STRICT
from tests.support.internals import plan_models
from tests.support.tflite_builder import Network

MAIN = """
#include <stdio.h>
#include "m.h"
int main(void) {
  m_reset();
  for (int8_t step = 1; step <= 6; ++step) {
    *(int8_t *)m_map_inputs().x = step;
    const int32_t status = m_run();
    const int8_t *y = m_map_outputs().y;
    status == M_NOT_READY ? printf("%d,", (int)status) : printf("%d %d %d,", y[0], y[1], y[2]);
  }
  return 0;
}
"""


def add_buffer(net, x, slots, period=None, told=False, name=None):
    samples = np.concatenate([np.roll(x.samples, n, axis=0) for n in range(slots)], axis=2)
    window = net.tensor(samples.shape[1:], x.dtype, name=name, samples=samples, scale=x.scale,
                        zero_point=x.zero_point, variable=True)  # fmt: skip
    operator = net.operator("CIRCULAR_BUFFER", [x], [window] + [net.tensor((1,), "bool")] * told)
    if period is not None:
        operator.custom_options = bytes(flexbuffers.Dumps({"cycles_max": period}))
    return operator.outputs


def streaming(periods, told=False):
    net = Network(2)
    x, flags = net.input((1, 1, 2, 4)), []
    for slots, period in periods:
        window, *flag = add_buffer(net, x, slots, period, told)
        x, flags = net.conv(window, 4, (slots, 1), padding="VALID"), flags + flag
    return net, [x, *flags]


def test_a_run_returns_15_until_the_next_result_is_due(tmp_path):
    net = Network()
    x = net.input((1, 1, 1, 1), name="x")
    x.zero_point = -7
    add_buffer(net, x, 3, period=2, name="y")
    snugfit.compile(net.save(tmp_path / "m.tflite")).write(tmp_path / "m")
    (tmp_path / "main.c").write_text(MAIN)
    sources = [tmp_path / "main.c", *tmp_path.glob("m/*.c"), f"-I{tmp_path / 'm'}"]
    subprocess.run([*COMPILERS["c"], *STRICT, *sources, "-o", tmp_path / "run"], check=True)
    assert subprocess.check_output(tmp_path / "run", text=True) == "15,-7 1 2,15,2 3 4,15,4 5 6,"


@pytest.mark.slow
@pytest.mark.needs_tflm
@pytest.mark.parametrize("cpu", on_cores("cortex-m4"))
@pytest.mark.parametrize(
    ("periods", "told"),
    [
        ([(3, 2), (1, 1), (4, 3)], False),
        ([(3, None), (4, 0), (5, None)], False),
        ([(3, 3), (2, 1)], True),
    ],
)
def test_streams_match_tflm(periods, told, cpu, tmp_path):
    net, outputs = streaming(periods, told)
    result = verified(net.save(tmp_path / "m.tflite", outputs), cpu=cpu, runs=24)
    assert result.references[0] == "TFLite Micro"
    assert not result.notes
    # The run that is measured reaches the last layer.
    assert sum(layer.type == "CONV_2D" for layer in result.cycles_by_layer) == len(periods)


@pytest.mark.slow
def test_verify_needs_a_run_with_a_result(tmp_path):
    with pytest.raises(InputError, match="only every 4 runs"):
        snugfit.verify(streaming([(3, 4)])[0].save(tmp_path / "m.tflite"), runs=3)


def strided(path):
    net = Network(2)
    (window,) = add_buffer(net, net.input((1, 1, 1, 4)), 3, period=2)
    net.conv(window, 4, (3, 1), padding="VALID")
    return net.save(path)


def run_function(path, **options):
    source = snugfit.compile(path, name="m", **options).files["m.c"]
    return source[source.index("int32_t m_run") :]


@pytest.mark.parametrize("goal", ["ram", "speed"])
def test_a_layer_after_the_buffer_waits_until_a_result_is_due(goal, tmp_path):
    code = run_function(strided(tmp_path / "m.tflite"), optimize=goal)
    assert code.index("snugfit_halt") < code.index("convolution")


def with_state(path, early):
    """The old state is read after the buffer. The new one is computed before it if `early`."""
    net = Network(2)
    x, old = net.input((1, 1, 1, 4), name="x"), net.input((1, 1, 1, 4), name="old")
    new = net.add(x, old, name="new") if early else None
    (window,) = add_buffer(net, x, 3, period=2)
    y = net.add(net.conv(window, 4, (3, 1), padding="VALID"), old)
    return net.save(path, [y, new or net.add(y, x, name="new")])


@pytest.mark.slow
@pytest.mark.needs_tflm
@pytest.mark.parametrize("early", [False, True])
def test_state_moves_on_whenever_its_new_value_is_computed(early, tmp_path):
    verified(with_state(tmp_path / "m.tflite", early), state={"new": "old"}, runs=8)


@pytest.mark.slow
@pytest.mark.needs_tflm
def test_a_run_that_halts_takes_its_hop(tmp_path):
    net = Network(2)
    x = net.input((1, 9, 1, 4))
    (window,) = add_buffer(net, net.conv(x, 4, (9, 1), padding="VALID"), 3, period=2)
    beside = net.conv(net.conv(x, 16, (3, 1), padding="VALID"), 4, (7, 1), padding="VALID")
    net.add(net.conv(window, 4, (3, 1), padding="VALID"), beside)
    verified(net.save(tmp_path / "m.tflite"), hop=1, runs=24)


@pytest.mark.needs_tflm
@pytest.mark.parametrize("count", [2, pytest.param(3, marks=pytest.mark.slow)])
def test_a_chain_goes_on_only_with_a_result(count, tmp_path):
    net = Network(3)
    x = net.conv(net.input((1, 6, 1, 4)), 4, (3, 1), padding="VALID")
    net.conv(x, 4, (4, 1), padding="VALID")
    paths = [strided(tmp_path / "a.tflite"), net.save(tmp_path / "b.tflite")]
    paths += [strided(tmp_path / "c.tflite")] * (count - 2)
    assert verified(*paths, chain=True, runs=17).runs == 17


def test_state_behind_a_halt_in_a_chain_must_be_computed(tmp_path):
    net = Network()
    x, one, two = (net.input((1, 1, 1, 4), name=name) for name in ("x", "one", "two"))
    second = net.save(tmp_path / "b.tflite", [net.add(x, two), net.add(x, x, name="new"), one])
    state = {"new": "one", "one": "two"}
    with pytest.raises(InputError, match="which no operator computes"):
        snugfit.plan(strided(tmp_path / "a.tflite"), second, chain=True, state=state)


@pytest.mark.needs_tflm
def test_another_period_than_tflms_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(circular, "_stated_period", lambda node: 3)
    failure = snugfit.verify(strided(tmp_path / "m.tflite"), runs=4).failure
    assert failure.endswith("returns early on run 2, where TFLite Micro gives a result")


def test_to_return_early_is_not_to_return_an_error(tmp_path):
    net = Network()
    x, divisor = (plain_input(net, (1, 1, 1, 1), "int32") for _ in range(2))
    window, quotient = net.tensor((1, 1, 1, 1), "int32"), net.tensor((1, 1, 1, 1), "int32")
    buffer = net.operator("CIRCULAR_BUFFER", [x], [window])
    buffer.custom_options = bytes(flexbuffers.Dumps({"cycles_max": 2}))
    net.operator("FLOOR_DIV", [window, divisor], [quotient])
    plan = plan_models(net.save(tmp_path / "m.tflite"))
    # The first run halts, and so never divides.
    run = (np.ones(x.shape, np.int32), np.zeros(x.shape, np.int32))
    failure = judge(plan, [Expectation((run,), erring=((run,),))]).failure
    assert failure == "where the references return an error, the program returned 15"


def test_steps_must_fit_the_window(tmp_path):
    net = Network()
    add_buffer(net, net.input((1, 2, 1, 4)), 3)
    with pytest.raises(InputError, match="cannot keep steps of"):
        snugfit.plan(net.save(tmp_path / "m.tflite"))
