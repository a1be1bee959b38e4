"""Moving operators earlier."""

from dataclasses import replace

import pytest

from snugfit.ir import operations as op
from snugfit.ir.graph import Operator
from snugfit.passes.hoisting import hoist_distant_readers, hoist_reductions
from tests.passes.literal import ADD, MULTIPLY, TANH, Literal, kinds, rewritten

MEAN = op.Reduce(op.Statistic.MEAN, (1, 2))


def detector(depth=20, stride=2):
    """A feature map's head comes after all of the backbone."""
    g = Literal()
    features = x = g.add(TANH, g.input((1, 8, 8, 2)), device="cpu")
    for _ in range(depth):
        x = g.add(TANH, x, device="cpu")
    window = op.Window(stride, stride)
    squared = g.add(MULTIPLY, features, features, device="cpu")
    head = g.add(op.Pooling(op.Statistic.MEAN, window, window), squared, device="cpu")
    return g.graph(x, head)


def test_a_branch_that_shrinks_runs_before_the_last_near_reader():
    graph = rewritten(hoist_distant_readers, detector(), "cpu", set(), set())
    assert kinds(graph)[:4] == ["Unary", "Elementwise", "Pooling", "Unary"]


@pytest.mark.parametrize(
    ("graph", "device"),
    [(detector(depth=5), "cpu"), (detector(stride=1), "cpu"), (detector(), "npu")],
)
def test_a_branch_stays_if_it_is_near_or_frees_nothing_or_is_not_the_hosts(graph, device):
    assert hoist_distant_readers(graph, device, set(), set()) is graph


def test_a_branch_stays_behind_its_other_inputs():
    g = Literal()
    features = x = g.input((1, 8, 8, 2))
    for _ in range(20):
        x = g.add(TANH, x, device="cpu")
    graph = g.graph(g.add(MEAN, g.add(ADD, features, x, device="cpu"), device="cpu"))
    assert hoist_distant_readers(graph, "cpu", set(), set()) is graph


def test_reductions_come_together_and_then_what_follows_from_them():
    g = Literal()
    image = g.add(TANH, g.input((1, 8, 8, 2)), device="cpu")
    squared = g.add(MULTIPLY, image, image, device="cpu")
    gates = [g.add(TANH, g.add(MEAN, image, device="cpu"), device="cpu") for _ in range(2)]
    graph = rewritten(hoist_reductions, g.graph(squared, *gates), "cpu", set())
    assert kinds(graph) == ["Unary", "Reduce", "Reduce", "Unary", "Unary", "Elementwise"]
    assert hoist_reductions(graph, "cpu", set()) is graph


def test_nothing_moves_above_a_halt():
    graph = detector()
    *backbone, square, pooling = graph.operators
    halt = Operator(op.Halt(2), (), (), square.source, "cpu")
    graph = replace(graph, operators=(*backbone, halt, square, pooling))
    assert hoist_distant_readers(graph, "cpu", set(), set()) is graph

    g = Literal()
    graph = g.graph(g.add(MEAN, g.add(TANH, g.input((1, 8, 8, 2)), device="cpu"), device="cpu"))
    graph = replace(graph, operators=(graph.operators[0], halt, graph.operators[1]))
    assert hoist_reductions(graph, "cpu", set()) is graph
