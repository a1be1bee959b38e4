"""CIRCULAR_BUFFER, by which TFLite Micro streams a strided convolution."""

import subprocess

import numpy as np
import pytest
from flatbuffers import flexbuffers

import snugfit
from snugfit.errors import InputError
from tests.models.graphs import verified
from tests.support.builds import on_cores
from tests.support.firmware import COMPILERS, STRICT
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


def test_steps_must_fit_the_window(tmp_path):
    net = Network()
    add_buffer(net, net.input((1, 2, 1, 4)), 3)
    with pytest.raises(InputError, match="cannot keep steps of"):
        snugfit.plan(net.save(tmp_path / "m.tflite"))
