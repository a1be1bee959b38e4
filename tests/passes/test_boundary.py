"""Where the model meets the firmware."""

import pytest

from snugfit.ir import operations as op
from snugfit.passes.boundary import give_scratch, separate_outputs, stream_input
from tests.passes.literal import ADD, TANH, Literal, changes, floats, rewritten


def test_an_output_that_is_repeated_or_not_computed_gets_a_copy():
    g = Literal()
    x, fixed = g.input((4,)), floats([1])
    y = g.add(TANH, x)
    graph = rewritten(separate_outputs, g.graph(y, y, x, fixed))
    assert [graph.producers[output].inputs[0] for output in graph.outputs] == [x, y, x, fixed]
    assert not changes(separate_outputs, graph)


def test_only_the_named_custom_operator_gets_scratch():
    g = Literal()
    y = g.add(op.Custom("b"), g.add(op.Custom("a"), g.input((4,))))
    graph = rewritten(give_scratch, g.graph(y), {"b": 64})
    assert [each.operation.scratch for each in graph.operators] == [0, 64]


def test_the_largest_input_is_read_first_through_a_callback():
    g = Literal()
    small, frame = g.input((1,)), g.input((4, 4))
    graph = rewritten(stream_input, g.graph(g.add(ADD, small, frame)))
    read = graph.operators[0]
    assert (read.operation, read.output) == (op.ReadRows(), frame)
    assert graph.inputs == (small, *read.inputs)


@pytest.mark.parametrize(("readers", "shape"), [(1, (1, 4, 3, 5)), (2, (1, 3, 4, 5))])
def test_planes_arrive_interleaved_if_they_are_only_made_pixels(readers, shape):
    g = Literal()
    frame = g.input((1, 3, 4, 5))
    pixels = [g.add(op.Transpose((0, 2, 3, 1)), frame) for _ in range(readers)]
    assert rewritten(stream_input, g.graph(*pixels)).operators[0].output.shape == shape
