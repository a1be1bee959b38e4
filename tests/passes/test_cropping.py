import numpy as np
import pytest

import snugfit
from snugfit.ir import operations as op
from snugfit.passes.pruning.boxes import hull, within
from snugfit.passes.pruning.cropping import crop_to_slices
from tests.passes.literal import ADD, Literal, floats, kinds, rewritten
from tests.support.tflite_builder import Network


def causal(net, values, dilation=1):
    window = op.Window(3, dilation=dilation, pad=2 * dilation)
    weights = floats(np.full((2, 3, 1, 2), len(net.operators)))
    return net.add(op.Convolution(window, op.Window(1)), values, weights, floats([0, 0]))


def rows(net, values, indices):
    return net.add(op.Slice.of([range(1), indices, range(1), range(2)]), values)


def kept_rows(graph):
    excerpts = (
        x.output.excerpt for x in graph.operators if isinstance(x.operation, op.Convolution)
    )
    return [excerpt and excerpt.indices[1].tolist() for excerpt in excerpts]


def test_the_last_step_of_dilated_layers_needs_few_of_each():
    net = Literal()
    last = causal(net, causal(net, causal(net, net.input((1, 20, 1, 2))), 2), 4)
    graph = rewritten(crop_to_slices, net.graph(rows(net, last, range(19, 20))), None)
    assert kept_rows(graph) == [list(range(7, 20, 2)), [11, 15, 19], [19]]
    assert kinds(graph) == ["Slice", *["Convolution"] * 3, "Reshape"]


def test_padding_is_kept_only_where_the_rows_reach_it():
    net = Literal()
    first = rows(net, causal(net, net.input((1, 20, 1, 2))), range(1, 4))
    _, convolution, _ = rewritten(crop_to_slices, net.graph(first), None).operators
    assert convolution.operation.vertical == op.Window(3, pad=1)


def test_a_reader_that_needs_less_than_another_gets_a_slice():
    net = Literal()
    hidden = causal(net, net.input((1, 20, 1, 2)))
    last = rows(net, net.add(ADD, hidden, causal(net, hidden)), range(19, 20))
    graph = rewritten(crop_to_slices, net.graph(last), None)
    assert kept_rows(graph) == [[17, 18, 19], [19]]
    assert kinds(graph)[3:] == ["Slice", "Elementwise", "Reshape"]


def test_outputs_kept_tensors_and_other_devices_stop_it():
    net = Literal()
    last = rows(net, hidden := causal(net, net.input((1, 20, 1, 2))), range(19, 20))
    graph, with_output = net.graph(last), net.graph(last, hidden)
    assert crop_to_slices(with_output, None) is with_output
    assert crop_to_slices(graph, None, {hidden}) is graph
    assert crop_to_slices(graph, "another") is graph


def test_rows_that_are_all_padding_stop_it():
    net = Literal()
    padded = net.add(op.Pad((0, 3, 0, 0), after=(0, 0, 0, 0)), net.input((1, 4, 1, 2)))
    graph = net.graph(rows(net, padded, range(2)))
    assert crop_to_slices(graph, None) is graph


@pytest.mark.parametrize(
    ("ranges", "expected"),
    [
        ([range(3, 4), range(11, 12)], range(3, 12, 8)),
        ([range(2, 15, 6), range(4, 13, 4)], range(2, 15, 2)),
        ([range(9, 0, -3)], range(3, 10, 3)),
    ],
)
def test_a_hull_has_the_longest_step_that_meets_every_index(ranges, expected):
    assert hull([(each,) for each in ranges]) == (expected,)
    for each in ranges:
        assert [expected[n] for n in within((each,), (expected,))[0]] == list(each)


def test_a_crop_that_costs_more_than_it_saves_is_not_taken(tmp_path):
    """To save one column of a narrow result, it would copy nearly all of a deep input."""
    net = Network(1)
    narrow = net.conv(net.input((1, 4, 200, 32)), 1, 1)
    net.slice(narrow, (0, 0, 1, 0), (1, 4, 199, 1))
    path = net.save(tmp_path / "m.tflite")
    plan, unpruned = (snugfit.plan(path, cpu="cortex-m4", without=x) for x in ([], ["pruning"]))
    assert (plan.ram, plan.cycles) == (unpruned.ram, unpruned.cycles)
