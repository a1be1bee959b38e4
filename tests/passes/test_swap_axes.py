"""Turning an image of one row into one of one column."""

import pytest

from snugfit.passes.swap_axes import swap_height_and_width
from tests.passes.literal import (
    TANH,
    Literal,
    changes,
    kinds,
    rewritten,
)


def sequence(shape=(1, 1, 8, 1)):
    g = Literal()
    y = g.convolve(g.input(shape), 1, 3, device="cpu")
    return g.graph(g.add(TANH, y, device="cpu"))


def test_a_chain_is_reshaped_only_at_its_ends():
    graph = rewritten(swap_height_and_width, sequence(), "cpu")
    assert kinds(graph) == ["Reshape", "Convolution", "Unary", "Reshape"]
    layer = graph.operators[1]
    assert (layer.operation.vertical.size, layer.operation.horizontal.size) == (3, 1)
    assert (layer.output.shape, graph.outputs[0].shape) == ((1, 6, 1, 2), (1, 1, 6, 2))


@pytest.mark.parametrize(("shape", "device"), [((1, 2, 8, 1), "cpu"), ((1, 1, 8, 1), "npu")])
def test_several_rows_and_other_devices_give_the_same_graph(shape, device):
    graph = sequence(shape)
    assert swap_height_and_width(graph, device) is graph


def test_a_kept_tensor_keeps_its_shape():
    graph = sequence()
    assert not changes(swap_height_and_width, graph, "cpu", {graph.operators[0].output})
