"""Folding a pad into the window that slides over it."""

from dataclasses import replace

import numpy as np
import pytest

from snugfit.ir import operations as op
from snugfit.passes.padding import fold_padding, recognize_padding
from tests.passes.literal import Literal, changes, floats, rewritten


def padded(g, before=(0, 1, 2, 0), after=(0, 3, 4, 0), **options):
    return g.add(op.Pad(before=before, after=after, **options), g.input((1, 4, 4, 1)))


def test_a_convolution_takes_over_the_margins():
    g = Literal()
    (layer,) = rewritten(fold_padding, g.graph(g.convolve(padded(g), 3, 3))).operators
    assert layer.operation.vertical == op.Window(3, pad=1, pad_after=3)
    assert layer.operation.horizontal == op.Window(3, pad=2, pad_after=4)


def test_a_pool_goes_on_counting_the_zeros():
    g = Literal()
    y = g.add(op.Pooling(op.Statistic.MEAN, op.Window(2), op.Window(2)), padded(g))
    (pool,) = rewritten(fold_padding, g.graph(y)).operators
    assert pool.operation.zeros == op.Margin(top=1, bottom=3, left=2, right=4)


@pytest.mark.parametrize("pad", [{"value": 1.0}, {"after": (0, 1, 1, 1)}, {"after": (1, 0, 0, 0)}])
def test_a_pad_that_is_more_than_a_margin_of_zeros_stays(pad):
    g = Literal()
    assert not changes(fold_padding, g.graph(g.convolve(padded(g, **pad))))


@pytest.mark.parametrize(("image", "sizes"), [((1, 1, 10, 3), (1, 3)), ((1, 10, 1, 3), (3, 1))])
def test_a_causal_pad_folds_through_the_reshape_that_makes_an_image(image, sizes):
    g = Literal()
    sequence = g.add(op.Pad(before=(0, 2, 0), after=(0, 0, 0)), g.input((1, 8, 3)))
    graph = g.graph(g.convolve(g.add(op.Reshape(), sequence, shape=image), *sizes))
    reshape, layer = rewritten(fold_padding, graph).operators
    assert reshape.output.shape == tuple(8 if n == 10 else n for n in image)
    assert {layer.operation.vertical, layer.operation.horizontal} == {
        op.Window(1),
        op.Window(3, pad=2),
    }
    assert not changes(fold_padding, graph, {sequence})


@pytest.mark.parametrize("image", [(1, 5, 2, 3), (10, 1, 1, 3)])
def test_a_pad_stays_if_a_reshape_takes_its_zeros_from_the_margins(image):
    g = Literal()
    sequence = g.add(op.Pad(before=(0, 2, 0), after=(0, 0, 0)), g.input((1, 8, 3)))
    assert not changes(
        fold_padding, g.graph(g.convolve(g.add(op.Reshape(), sequence, shape=image)))
    )


def test_a_texture_is_not_reshaped():
    g = Literal()
    x = g.input((1, 8, 1, 3))
    column = g.add(op.Pad(before=(0, 2, 0, 0), after=(0, 0, 0, 0)), x)
    graph = g.graph(g.convolve(g.add(op.Reshape(), column, shape=(1, 1, 10, 3)), 1, 3))
    assert changes(fold_padding, graph)
    assert not changes(fold_padding, graph.substituted({x: replace(x, scope="global.texture")}))


def test_a_pad_that_is_kept_or_on_another_device_stays():
    g = Literal()
    kept = padded(g)
    graph = g.graph(g.convolve(kept), g.convolve(padded(g), device="npu"))
    assert not changes(fold_padding, graph, {kept})


def test_only_concatenated_zeros_are_a_pad():
    def joined(before):
        g = Literal()
        parts = floats(np.full((1, 2, 3), before)), g.input((1, 5, 3)), floats(np.zeros((1, 1, 3)))
        return g.graph(g.add(op.Concatenate(1), *parts))

    (pad,) = rewritten(recognize_padding, joined(0.0), None).operators
    assert pad.operation == op.Pad((0, 2, 0), after=(0, 1, 0))
    assert not changes(recognize_padding, joined(1.0), None)
    assert not changes(recognize_padding, joined(-0.0), None)
