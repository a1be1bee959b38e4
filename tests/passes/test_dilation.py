import numpy as np
import pytest

from snugfit.ir import operations as op
from snugfit.passes.dilation import fold_dilation
from tests.passes.literal import Literal, changes, floats, kinds, rewritten

THREE = op.Window(3)


def dilated(net, *, pads=(2, 4), crops=(0, 2), window=THREE, rank=4):
    """Ten columns, in blocks of two."""
    lengths = (1, 10) if rank == 4 else (10,)

    def blocks(before, after):
        return [each[-len(lengths) :] for each in ((1, 2), (0, before), (0, after))]

    split = net.add(op.SpaceToBatch(*blocks(*pads)), net.input((1, *lengths, 3)))
    if rank == 3:
        split = net.add(op.Reshape(), split, shape=(2, 1, *split.shape[1:]))
    weights = floats(np.ones((2, 1, 3, 3)))
    result = net.add(op.Convolution(op.Window(1), window), split, weights, floats([0, 0]))
    if rank == 3:
        result = net.add(op.Reshape(), result, shape=(2, *result.shape[2:]))
    return net.add(op.BatchToSpace(*blocks(*crops)), result)


@pytest.mark.parametrize(
    ("rank", "expected"), [(4, ["Convolution"]), (3, ["Reshape", "Convolution", "Reshape"])]
)
def test_the_blocks_become_the_dilation(rank, expected):
    net = Literal()
    graph = rewritten(fold_dilation, net.graph(dilated(net, rank=rank)), None)
    assert kinds(graph) == expected
    convolution = graph.operators[expected.index("Convolution")].operation
    assert convolution.horizontal == op.Window(3, dilation=2, pad=2, pad_after=2)


@pytest.mark.parametrize(
    "options",
    [{"window": op.Window(3, stride=2)}, {"window": op.Window(3, pad=1)}, {"crops": (3, 0)}],
)
def test_other_windows_and_crops_stay(options):
    net = Literal()
    assert not changes(fold_dilation, net.graph(dilated(net, **options)), None)


def test_tensors_that_are_needed_go_on_being_computed():
    net = Literal()
    result = dilated(net, rank=3)
    for inner in (operator.output for operator in net.operators[:-1]):
        assert not changes(fold_dilation, net.graph(result, inner), None)
        assert not changes(fold_dilation, net.graph(result), None, {inner})
    assert not changes(fold_dilation, net.graph(result), "another")
