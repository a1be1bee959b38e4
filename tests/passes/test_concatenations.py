"""Nested concatenations."""

import pytest

import snugfit
from snugfit.ir import operations as op
from snugfit.passes.concatenations import flatten_concatenations
from tests.passes.literal import TANH, Literal, rewritten
from tests.support.tflite_builder import Network


def nested(inner_axis, outer_axis, parts=3):
    g = Literal()
    x = g.input((1, 4, 4, 2))
    inner = g.add(op.Concatenate(inner_axis), *[x] * parts, device="cpu")
    return g.graph(g.add(op.Concatenate(outer_axis), inner, g.add(TANH, inner), device="cpu"))


def test_the_outer_one_reads_the_inner_ones_parts():
    graph = rewritten(flatten_concatenations, nested(3, 3), "cpu", set())
    assert graph.operators[-1].inputs == (*graph.inputs * 3, graph.operators[1].output)


@pytest.mark.parametrize(
    ("axes", "device"), [((2, 3), "cpu"), ((1, 1), "cpu"), ((3, 3), "npu"), ((3, 3, 2), "cpu")]
)
def test_other_axes_views_other_devices_and_few_parts_give_the_same_graph(axes, device):
    graph = nested(*axes)
    assert flatten_concatenations(graph, device, set()) is graph


@pytest.mark.slow
@pytest.mark.needs_tflm
def test_a_dense_block_needs_less_and_gives_the_same_bits(tmp_path, monkeypatch):
    net = Network()
    x = net.conv(net.input((1, 24, 6, 1)), 16)
    for _ in range(5):
        x = net.concatenate([x, net.conv(net.conv(x, 4, 1), 4, like=x)])
    net.mean(x)
    path = net.save(tmp_path / "m.tflite")
    result = snugfit.verify(path, target="host", runs=1, stream_input=True)
    assert result.ok, result.summary()
    flat = snugfit.plan(path, stream_input=True).ram
    monkeypatch.setattr("snugfit.passes.concatenations._MOST_PARTS", 0)
    assert flat < snugfit.plan(path, stream_input=True).ram
