"""What firmware may do with pooled inputs and outputs between two runs."""

import itertools
import random

import pytest

import snugfit
from snugfit.board import Board, Pool
from snugfit.errors import DoesNotFitError
from snugfit.verification.targets import build_and_run
from tests.support.tflite_builder import Network


def overlapping(plan):
    """The names of the outputs and inputs that share bytes, in pairs."""
    (model,) = plan._planned.models

    def spans(tensors, buffers):
        for tensor, buffer in zip(tensors, buffers, strict=True):
            start = plan._planned.layout.program.addresses[buffer].offset
            yield tensor.name, set(range(start, start + tensor.size))

    pairs = itertools.product(
        spans(model.outputs, model.entry.outputs), spans(model.inputs, model.entry.inputs)
    )
    return {(output, input) for (output, ours), (input, theirs) in pairs if ours & theirs}


def recurrent(path):
    """Takes a sample and two states, and gives a score and the next states."""
    net = Network(0)
    x = net.input((1, 40), "float32", name="x")
    h, c = (net.input((1, 16), "float32", name=name) for name in "hc")
    mixed = net.add(net.fully_connected(x, 16), net.mul(h, c))
    next_h = net.fully_connected(mixed, 16, activation="RELU_N1_TO_1", name="next_h")
    next_c = net.fully_connected(mixed, 16, activation="RELU_N1_TO_1", name="next_c")
    return net.save(path, [net.fully_connected(next_h, 1, name="score"), next_h, next_c])


FEEDING_BACK = """
#include <stdio.h>
#include <string.h>
#include "m.h"

int main(void) {
  struct m_inputs in = m_map_inputs();
  struct m_outputs out = m_map_outputs();
  for (int step = 0; step < 6; ++step) {
    for (int i = 0; i < 40; ++i) ((float *)in.x)[i] = (float)((i + 3 * step) % 7) / 8;
#ifdef BY_HAND
    if (step == 0) memset(in.h, 0, M_H_SIZE), memset(in.c, 0, M_C_SIZE);
    if (step > 0) memcpy(in.c, out.next_c, M_C_SIZE); /* after the next sample */
#endif
    if (m_run() != 0) return 1;
#ifdef BY_HAND
    memcpy(in.h, out.next_h, M_H_SIZE); /* before the score is read */
#endif
    printf("%a ", *(float *)out.score);
  }
  return 0;
}
"""


def printed(library, main, folder, *flags):
    library.write(folder)
    (folder / "main.c").write_text(main)
    outcome = build_and_run(list(folder.glob("*.c")), folder / "build", flags=flags)
    assert outcome.status == 0, outcome
    return outcome.output


def test_state_fed_back_by_hand_gives_what_the_option_gives(tmp_path):
    path = recurrent(tmp_path / "m.tflite")
    stateful = snugfit.compile(path, state={"next_h": "h", "next_c": "c"})
    expected = printed(stateful, FEEDING_BACK, tmp_path / "option")
    assert len(set(expected.split())) == 6
    library = snugfit.compile(path)
    assert printed(library, FEEDING_BACK, tmp_path / "hand", "-DBY_HAND") == expected
    assert "\n  --state next_c=c --state next_h=h" in library.plan.summary()
    assert "--state" not in stateful.plan.summary()


@pytest.mark.parametrize("optimize", ["ram", "speed"])
def test_no_technique_puts_an_output_that_could_be_fed_back_on_an_input(tmp_path, optimize):
    for seed in range(12):
        net, choose = Network(seed), random.Random(seed)
        a, b = (net.input((1, 12, 4, 4), name=name) for name in "ab")
        makers = (
            lambda net, x: net.conv(x, 4),
            lambda net, x: net.add(x, x),
            lambda net, x: net.reshape(x, (1, 48, 4)),
            lambda net, x: net.reshape(net.depthwise(x), (1, 192)),
            lambda net, x: net.slice(net.concatenate([x, x], 1), (0, 6, 0, 0), x.shape),
        )
        outputs = [choose.choice(makers)(net, x) for x in (a, b)]
        plan = snugfit.plan(net.save(tmp_path / "m.tflite", outputs), optimize=optimize)
        assert overlapping(plan) == set(), seed


@pytest.mark.parametrize("pool", [Pool("ram", section=".ram"), Pool("ram", external=True)])
def test_the_limit_on_ram_counts_the_pool_that_is_added_for_state(tmp_path, pool):
    path = recurrent(tmp_path / "m.tflite")
    options = {"board": Board(workspace_pools=(pool,)), "state": {"next_h": "h", "next_c": "c"}}
    free = snugfit.plan(path, **options)
    assert free.pools["snugfit_state"] > 0
    assert snugfit.plan(path, ram=free.ram, **options).ram == free.ram
    with pytest.raises(DoesNotFitError):
        snugfit.plan(path, ram=free.ram - 1, **options)


def test_an_output_that_fits_no_input_may_take_their_bytes(tmp_path):
    net = Network(0)
    a, b = (net.input((1, 100), name=name) for name in "ab")
    net.fully_connected(net.fully_connected(net.add(a, b), 8), 150, name="y")
    assert overlapping(snugfit.plan(net.save(tmp_path / "m.tflite")))


TAKING_TURNS = """
#include <stdio.h>
#include <string.h>
#include "first.h"
#include "second.h"

static void run_first(void) {
  const int8_t *y = first_map_outputs().y;
  if (first_run() == 0) printf("%d,%d,%d,%d ", y[0], y[1], y[2], y[3]);
}

int main(void) {
  for (int i = 0; i < FIRST_KEPT_SIZE; ++i) ((int8_t *)first_map_inputs().kept)[i] = (int8_t)i;
  run_first();
  memset(second_map_inputs().x, 0x55, SECOND_X_SIZE);
  if (second_run() != 0) return 1;
  run_first();
  return 0;
}
"""


def test_a_kept_input_survives_the_other_models_of_its_workspace(tmp_path):
    first, second = Network(0), Network(1)
    first.fully_connected(first.input((1, 100), name="kept"), 4, name="y")
    second.fully_connected(second.input((1, 300), name="x"), 200)
    paths = first.save(tmp_path / "first.tflite"), second.save(tmp_path / "second.tflite")
    library = snugfit.compile(*paths, keep_inputs=["kept"])
    before, after = printed(library, TAKING_TURNS, tmp_path / "library").split()
    assert before == after
