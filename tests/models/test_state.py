"""Values that live from one run to the next."""

import re

import numpy as np
import pytest

import snugfit
from snugfit import codegen
from snugfit.board import Board, Pool
from snugfit.verification.expectation import expect
from snugfit.verification.judgement import judge
from snugfit.verification.targets import build_and_run
from tests.models.graphs import (
    apply,
    assign,
    branch,
    initialize,
    plain_input,
    read,
    verified,
)
from tests.support.tflite_builder import Network


def test_three_state_outputs_fed_back_to_their_inputs(tmp_path):
    net = Network(1)
    x = net.input((1, 6))
    a, b, c = (net.input((1, 8), name=name) for name in "abc")
    new_a = net.add(net.fully_connected(x, 8), c, name="new_a", like=a)
    new_b = net.add(net.fully_connected(a, 8), b, name="new_b", like=b)
    # This one is quantized unlike its input, and every old value is read after its new one exists.
    new_c = net.mul(new_a, b, name="new_c")
    y = net.add(net.add(a, new_c), net.add(c, new_b))
    path = net.save(tmp_path / "m.tflite", outputs=[new_b, y, new_c, new_a])
    state = {f"new_{name}": name for name in "abc"}
    assert "100 runs and again after reset" in verified(path, state=state).summary()
    header = snugfit.compile(path, state=state).files["m.h"]
    assert len(re.findall(r"void \*\w+;", header)) == 2


def test_a_delay_line_whose_inputs_are_passed_straight_on(tmp_path):
    net = Network(2)
    x, newer, older = (net.input((1, 4), "float32", name=n) for n in ("x", "newer", "older"))
    y = net.add(net.mul(x, newer), older)
    path = net.save(tmp_path / "m.tflite", outputs=[x, newer, y])
    verified(path, state={"x": "newer", "newer": "older"}, runs=5, io="caller")


def accumulator(start):
    """Gives the sum of `start` and all inputs so far."""
    net = Network()
    x = net.input((4,), "float32", name="x")
    initialize(net, total=[start] * 4)
    total = apply(net, "ADD", read(net, "total", x), x)
    assign(net, "total", total)
    return net, [apply(net, "ABS", total, name="y")]


@pytest.fixture(scope="module")
def accumulators(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accumulators")
    nets = {"a": accumulator(100), "b": accumulator(0)}
    return [net.save(folder / f"{name}.tflite", outputs) for name, (net, outputs) in nets.items()]


@pytest.mark.parametrize("target", ["host", pytest.param("cortex-m4", marks=pytest.mark.needs_arm)])
def test_a_variable_that_is_read_before_and_assigned_inside_a_branch(tmp_path, target):
    def update(net, x):
        total = net.add(read(net, "total", x), x)
        assign(net, "total", total)
        return [total]

    net = Network(3)
    x, condition = net.input((4,), "float32"), plain_input(net, (1,), "bool")
    initialize(net, total=[1, 2, 3, 4])
    before = read(net, "total", x)
    (y,) = branch(net, condition, [x], update, lambda net, x: [read(net, "total", x)])
    net.add(net.mul(before, y), read(net, "total", x))
    verified(net.save(tmp_path / "m.tflite"), runs=12, target=target)


@pytest.mark.parametrize(
    ("pattern", "replacement", "after_reset"),
    [
        (r"if \(.*\) a_reset\(\);", "", False),
        (r"void a_reset\(void\) {", r"\g<0> static int done; if (done++) return;", True),
    ],
    ids=["needs a first reset", "resets only once"],
)
def test_verify_notices_a_library_that(
    accumulators, monkeypatch, pattern, replacement, after_reset
):
    def emit(plan, probe=False):
        return {name: re.sub(pattern, replacement, c) for name, c in original(plan, probe).items()}

    plan = snugfit.plan(accumulators[0], optimize="none")
    expected, original = expect(plan._planned, runs=2, reference=False), codegen.emit
    monkeypatch.setattr(codegen, "emit", emit)
    mismatch = judge(plan._planned, expected).mismatch
    assert (mismatch.run, mismatch.after_reset) == (0, after_reset)


TAKING_TURNS = """
#include <stdio.h>
#include <string.h>
#include "a.h"
#include "b.h"

__attribute__((aligned(64))) unsigned char shared[1024];

#define ADD(m, value) do { \\
    const float x[4] = {value, value, value, value}; \\
    float y[4]; \\
    memset(shared, 0x55, sizeof shared); \\
    memcpy(m##_map_inputs(POOLS(m)).x, x, sizeof x); \\
    if (m##_run(POOLS(m)) != 0) return 1; \\
    memcpy(y, m##_map_outputs(POOLS(m)).y, sizeof y); \\
    printf("%g ", y[3]); \\
  } while (0)

int main(void) {
  ADD(a, 1); ADD(b, 20); ADD(a, 2); ADD(b, 30);
  a_reset();
  ADD(b, 40); ADD(a, 4);
  return 0;
}
"""


@pytest.mark.parametrize("external", [False, True], ids=["one workspace", "an external pool"])
def test_state_is_private_and_needs_no_first_reset(accumulators, tmp_path, external):
    if external:
        board = Board(workspace_pools=(Pool("ram", external=True),))
        libraries = [snugfit.compile(path, board=board) for path in accumulators]
    else:
        libraries = [snugfit.compile(*accumulators)]
    for library in libraries:
        library.write(tmp_path)
    pools = "&(struct m##_workspace_pools){shared}" if external else ""
    (tmp_path / "main.c").write_text(f"#define POOLS(m) {pools}\n{TAKING_TURNS}")
    outcome = build_and_run(list(tmp_path.glob("*.c")), tmp_path / "build")
    assert (outcome.status, outcome.output) == (0, "101 20 103 50 90 104 ")


def test_state_is_counted_in_ram(tmp_path):
    net = Network()
    x = net.input((1,), "float32")
    initialize(net, history=np.zeros(1000))
    history = read(net, "history", net.tensor((1000,), "float32"))
    assign(net, "history", total := apply(net, "ADD", history, x))
    net.operator("SUM", [total, net.integers([0])], [net.tensor((), "float32")], "ReducerOptions")
    assert 4000 < snugfit.plan(net.save(tmp_path / "m.tflite")).ram < 8000 + 256
