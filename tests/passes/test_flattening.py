"""Letting a fully connected layer read the image itself."""

import numpy as np

from snugfit.ir import operations as op
from snugfit.passes.flattening import fold_flattening
from tests.passes.literal import (
    Literal,
    changes,
    rewritten,
)


def flattened(shape):
    g = Literal()
    vector = g.add(op.Reshape(), g.input((1, 2, 3, 2)), shape=shape)
    return g.graph(g.dense(vector, np.ones((1, shape[-1])), [0])), vector


def test_the_reshape_goes():
    graph, _ = flattened((1, 12))
    (layer,) = rewritten(fold_flattening, graph).operators
    assert layer.inputs[0] is graph.inputs[0]


def test_a_reshape_that_is_kept_or_gives_several_rows_stays():
    graph, vector = flattened((1, 12))
    assert not changes(fold_flattening, graph, {vector})
    assert not changes(fold_flattening, flattened((2, 6))[0])
