"""Exchanging height and width."""

import random

import numpy as np
import pytest

import snugfit
from snugfit.ir import operations as op
from snugfit.passes.swap_axes import swap_height_and_width, sweep_along_width
from tests.passes.literal import (
    TANH,
    Literal,
    changes,
    floats,
    kinds,
    rewritten,
)
from tests.support.random_networks import random_network
from tests.support.tflite_builder import Network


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


def electrodes(first_height=1, *, channels_first=False):
    """A filter along time, and then one that spans every row."""
    g = Literal()
    x = g.input((1, 2, 12, 64) if channels_first else (1, 12, 64, 1))
    if channels_first:
        x = g.add(op.Transpose((0, 2, 3, 1)), x, device="cpu")
    weights, bias = floats(np.ones((16, first_height, 5, x.shape[3]))), floats(np.zeros(16))
    along = op.Convolution(op.Window(first_height), op.Window(5))
    wide = g.add(along, x, weights, bias, device="cpu")
    return g.graph(g.convolve(wide, wide.shape[1], 1, device="cpu"))


def swept(graph, *, has_vectors=False):
    def sweep(graph):
        return sweep_along_width(graph, "cpu", set(), set(), has_vectors=has_vectors)

    return rewritten(sweep, graph)


def test_a_filter_that_spans_every_row_is_swept_along_the_width():
    graph = swept(electrodes())
    assert kinds(graph) == ["Transpose", "Convolution", "Convolution", "Reshape"]
    wide = graph.operators[1].output
    assert wide.shape == (1, 60, 12, 16)
    assert wide.excerpt.positions[16] == 60 * 16
    assert wide.taking({1: [1]}).excerpt.positions[[0, 16]].tolist() == [16, 61 * 16]


def test_the_swap_joins_a_transpose_before_it():
    graph = swept(electrodes(channels_first=True))
    assert kinds(graph).count("Transpose") == 1
    assert graph.operators[0].operation.permutation == (0, 3, 2, 1)


def test_floats_keep_the_order_of_their_terms():
    square, thin = electrodes(first_height=2), electrodes()
    assert swept(square) is square
    assert swept(thin, has_vectors=True) is thin


@pytest.mark.needs_tflm
@pytest.mark.parametrize("dtype", ["float32", pytest.param("int8", marks=pytest.mark.slow)])
def test_such_a_model_needs_little_more_than_twice_its_input(dtype, tmp_path):
    net = Network()
    x = net.input((1, 12, 96, 1), dtype)
    net.depthwise(net.conv(x, 8, (1, 24)), (12, 1), padding="VALID")
    path = net.save(tmp_path / "m.tflite")
    smallest = snugfit.trade_off(path, cpu="cortex-m4")[-1].ram
    assert smallest <= 2.5 * 12 * 96 * np.dtype(dtype).itemsize
    result = snugfit.verify(path, cpu="cortex-m4", target="host", ram=smallest, runs=1)
    assert result.ok, result.summary()
    assert result.layers == 2


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    "seeds",
    [
        pytest.param(range(6), marks=pytest.mark.slow),
        pytest.param(range(6, 40), marks=pytest.mark.exhaustive),
    ],
)
def test_any_choice_of_operators_to_swap_gives_the_same_bits(seeds, tmp_path, monkeypatch):
    def some(graph, swappable, resident):
        return {x for x in graph.operators if x in swappable and choose.random() < 0.85}

    monkeypatch.setattr("snugfit.passes.swap_axes.better_by_columns", some)
    monkeypatch.setattr(
        "snugfit.forms.Forms.graphs", lambda forms, _: [(forms.unfolded, *forms.by_rows)[-1]]
    )
    for seed in seeds:
        choose, dtype = random.Random(seed), "float32" if seed % 2 else "int8"
        path = random_network(seed, dtype=dtype, most_blocks=6).save(tmp_path / "m.tflite")
        result = snugfit.verify(path, target="host", runs=2, stream_input=seed % 3 == 0)
        assert result.ok, f"seed {seed}: {result.summary()}"
