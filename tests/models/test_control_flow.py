"""Branches and loops, in the shapes that have led other planners to overwrite live values."""

import numpy as np
import pytest

import snugfit
from snugfit.errors import InputError
from snugfit.verification import library, trial
from tests.models.graphs import apply, branch, constant, less, like, loop, plain_input, verified
from tests.support.tflite_builder import Network

ALL_FOUR = {"first": [False, False, True, True], "second": [False, True, False, True]}


def dense(net, x, *_):
    return [net.fully_connected(net.fully_connected(x, 24, activation="RELU"), x.shape[-1])]


def squared(net, x, *_):
    return [net.add(net.mul(x, x), x)]


def unchanged(net, x, *_):
    return [x]


def refolded(net, x, *_):
    """Views of an argument and of a result."""
    return [net.reshape(apply(net, "NEG", net.reshape(x, (2, 4))), x.shape)]


def two_conditions():
    net = Network(1)
    x = net.input((1, 8), "float32")
    return net, x, *(plain_input(net, (1,), "bool", name) for name in ALL_FOUR)


def two_ifs(net, x, first, second):
    (a,) = branch(net, first, [x], dense, squared)
    (b,) = branch(net, second, [x], refolded, dense)
    return [net.add(a, b)]


def test_two_ifs_in_a_row_whose_results_are_added(tmp_path):
    net, *inputs = two_conditions()
    two_ifs(net, *inputs)
    assert verified(net.save(tmp_path / "m.tflite"), inputs=ALL_FOUR).runs == 4


@pytest.mark.parametrize(
    "options", [{}, pytest.param({"io": "caller", "cpu": "cortex-m4"}, marks=pytest.mark.needs_arm)]
)
def test_the_same_nested(tmp_path, options):
    net, x, first, second = two_conditions()
    outer = plain_input(net, (1,), "bool", "outer")
    (a,) = branch(net, outer, [x, first, second], two_ifs, unchanged)
    (b,) = branch(net, outer, [x, second, first], refolded, two_ifs)
    net.add(net.add(a, b), x)
    inputs = ALL_FOUR | {"outer": [False] * 4 + [True] * 4}
    assert verified(net.save(tmp_path / "m.tflite"), inputs=inputs, **options).runs == 8


def test_exclusive_branches_share_memory(tmp_path):
    def wide(net, x):
        return [net.fully_connected(net.fully_connected(x, 1000), 8)]

    net, x, first, _ = two_conditions()
    branch(net, first, [x], wide, wide)
    assert 4000 < snugfit.plan(net.save(tmp_path / "m.tflite")).ram < 4000 + 256


def counting(net, count, limit, *_):
    return [less(net, count, limit)]


def step(net, count):
    return apply(net, "ADD", count, constant(net, [1], "int32"))


def counted_loop(body, *shapes):
    """It runs as often as an input says."""
    net = Network(2)
    limit = plain_input(net, (1,), "int32", "limit")
    values = [net.input(shape, "float32") for shape in shapes]

    def iteration(net, count, limit, *values):
        return [step(net, count), limit, *body(net, *values)]

    return (
        net,
        values,
        loop(net, [constant(net, [0], "int32"), limit, *values], counting, iteration),
    )


@pytest.mark.parametrize("turns", [0, 1, 37])
def test_a_counted_loop_is_estimated_for_all_its_turns(turns, tmp_path):
    def plan(limit):
        net = Network(2)
        limit = (
            plain_input(net, (1,), "int32") if limit is None else constant(net, [limit], "int32")
        )
        values = [constant(net, [0], "int32"), limit, net.input((1, 8), "float32")]
        loop(net, values, counting, lambda net, i, n, x: [step(net, i), n, *dense(net, x)])
        return snugfit.plan(net.save(tmp_path / "m.tflite"))

    unknown, one, two = map(plan, (None, 1, 2))
    assert plan(turns).cycles == pytest.approx(
        one.cycles + (turns - 1) * (two.cycles - one.cycles), abs=40
    )
    assert two.cycles > 1.5 * one.cycles
    assert unknown.cycles == one.cycles
    assert "one turn" in unknown.summary()
    assert "one turn" not in two.summary()


def test_a_while_whose_condition_ignores_a_carried_tensor(tmp_path):
    net, (x,), (*_, y) = counted_loop(dense, (1, 8))
    net.add(x, y)
    verified(net.save(tmp_path / "m.tflite"), inputs={"limit": [3, 0, 1, 2]})


def test_carried_values_that_trade_places_around_a_branch_and_an_inner_loop(tmp_path):
    def inner(net, count, limit, x):
        return [step(net, count), limit, *refolded(net, x)]

    def body(net, a, b, switch):
        (c,) = branch(net, less(net, switch, constant(net, [0])), [a], dense, unchanged)
        bounds = [constant(net, [n], "int32") for n in (0, 3)]
        return [b, loop(net, [*bounds, c], counting, inner)[-1], apply(net, "NEG", switch)]

    net, _, (_, _, a, b, _) = counted_loop(body, (1, 8), (1, 8), (1,))
    # Random inputs must give the loop a count that lets it end.
    verified(net.save(tmp_path / "m.tflite", outputs=[a, b]))


def test_layers_inside_a_branch_are_streamed(tmp_path):
    def layers(net, x):
        return [net.conv(net.conv(net.conv(x, 16), 16), 2, like=x)]

    net = Network(3)
    x, condition = net.input((1, 32, 8, 2)), plain_input(net, (1,), "bool", "condition")
    branch(net, condition, [x], layers, lambda net, x: [net.add(x, x, like=x)])
    result = verified(net.save(tmp_path / "m.tflite"), inputs={"condition": [True, False]})
    assert result.ram < 32 * 8 * 16


def test_loops_that_go_on_for_too_long(tmp_path, monkeypatch):
    for module in (library, trial):
        monkeypatch.setattr(module, "MOST_DECISIONS", 50)
    net, _, results = counted_loop(unchanged, (1,))
    path = net.save(tmp_path / "m.tflite", outputs=results[:1])
    with pytest.raises(InputError, match=r"tested 50 times.*--input"):
        snugfit.verify(path, inputs={"limit": np.int32([60])}, reference=False)


def test_a_reshape_read_by_a_mean_of_squares_and_by_a_later_multiply(tmp_path):
    net = Network(4)
    x = net.reshape(net.fully_connected(net.input((1, 6), "float32"), 24), (1, 3, 8))
    scale = net.mean(net.mul(x, x), (2,), keep_dims=True)
    net.mul(x, apply(net, "RSQRT", scale))
    verified(net.save(tmp_path / "m.tflite"))


def test_reshape_relu_reshape_with_a_later_reader_of_the_source(tmp_path):
    net = Network(5)
    source = net.fully_connected(net.input((1, 6)), 24)
    folded = net.reshape(source, (4, 6))
    net.operator("RELU", [folded], [positive := like(net, folded)])
    net.add(net.reshape(positive, (1, 24)), source)
    verified(net.save(tmp_path / "m.tflite"))
