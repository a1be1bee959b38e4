"""What the merging of float arithmetic must leave apart."""

import numpy as np

from snugfit.ir import operations as op
from snugfit.passes.fusion import fuse_arithmetic
from tests.onnx_frontend.running import parse, run_compiled, saved
from tests.passes.literal import (
    ADD,
    MULTIPLY,
    Literal,
    changes,
    floats,
    rewritten,
)


def test_rounding_by_a_large_shift_survives(tmp_path):
    text = "net (float[4] x) => (float[4] y) { large = Add (x, up) y = Add (large, down) }"
    path = saved(parse(text, up=1.5 * 2**23, down=-1.5 * 2**23), tmp_path)
    (rounded,) = run_compiled({path: [np.float32([0.3, 0.7, -1.6, 2.5])]}, tmp_path)[path]
    assert rounded.tolist() == [0, 1, -2, 2]


def test_a_scale_and_a_shift_go_into_the_weights_and_the_bias():
    g = Literal()
    y = g.dense(g.input((1, 2)), [[1, 2], [3, 4]], [5, 6])
    y = g.add(ADD, g.add(MULTIPLY, y, floats([10, 100])), floats([1, 2]))
    (layer,) = rewritten(fuse_arithmetic, g.graph(y)).operators
    assert [t.data.tolist() for t in layer.inputs[1:]] == [[[10, 20], [300, 400]], [51, 602]]


def test_a_scaling_passes_a_shift_to_join_the_scaling_before_it():
    g = Literal()
    y = g.add(ADD, g.add(MULTIPLY, g.input((2,)), floats(2)), floats(3))
    operators = rewritten(fuse_arithmetic, g.graph(g.add(MULTIPLY, y, floats(5)))).operators
    assert [(x.operation, x.inputs[1].data) for x in operators] == [(MULTIPLY, 10), (ADD, 15)]


def test_a_scaling_passes_a_clamp_without_bounds():
    g = Literal()
    y = g.add(op.Unary(op.UnaryFunction.IDENTITY), g.dense(g.input((1, 1)), [[2]], [3]))
    (layer,) = rewritten(fuse_arithmetic, g.graph(g.add(MULTIPLY, y, floats(10)))).operators
    assert [t.data.tolist() for t in layer.inputs[1:]] == [[[20]], [30]]


def test_nothing_passes_a_clamp():
    g = Literal()
    layer = op.FullyConnected(op.Clamp(low=0))
    y = g.add(layer, g.input((1, 1)), floats([[1]]), floats([0]))
    y = g.add(
        op.Elementwise(op.Arithmetic.ADD, op.Clamp(low=0)), g.add(ADD, y, floats(1)), floats(1)
    )
    assert not changes(fuse_arithmetic, g.graph(g.add(ADD, y, floats(1))))


def test_a_value_that_is_an_output_or_is_shifted_by_rows_stays():
    g = Literal()
    given, other = (g.dense(g.input((2, 2)), np.eye(2), [0, 0]) for _ in range(2))
    results = g.add(ADD, given, floats(1)), g.add(ADD, other, floats([[1], [2]]))
    assert not changes(fuse_arithmetic, g.graph(given, *results))
