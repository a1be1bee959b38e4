"""A gather of overlapping frames."""

import numpy as np
import pytest

import snugfit
from snugfit.ir import operations as op
from snugfit.ir.tensor import constant
from snugfit.passes.framing import fold_framing
from tests.passes.literal import Literal, changes, rewritten
from tests.support.tflite_builder import Network

FRAMES = [[0, 1, 2], [2, 3, 4], [4, 5, 6]]


def gathered(indices, shape=(1, 8, 5)):
    g = Literal()
    return g.graph(g.add(op.Gather(1), g.input(shape), constant("indices", np.array(indices))))


def test_even_frames_lose_their_table():
    _, frames = rewritten(fold_framing, gathered(FRAMES), None).operators
    assert (frames.operation, frames.output.shape) == (op.Frames(op.Window(3, 2)), (1, 3, 3, 5))


@pytest.mark.parametrize(
    "graph",
    [
        gathered([[0, 1, 2], [2, 3, 4], [5, 6, 7]]),
        gathered([[1, 2], [3, 4]]),
        gathered([[0, 1], [0, 1]]),
        gathered(FRAMES, (1, 6, 5)),
        gathered(FRAMES, (1, 9, 5)),
        gathered(FRAMES, (2, 8, 5)),
    ],
)
def test_any_other_gather_stays(graph):
    assert not changes(fold_framing, graph, None)


@pytest.mark.slow
def test_the_frames_then_move_with_a_hop(tmp_path):
    net = Network()
    frames, bent = (net.tensor((1, 50, 8), "float32") for _ in range(2))
    indices = net.integers(4 * np.arange(50)[:, None] + np.arange(8))
    net.operator(
        "GATHER", [net.input((1, 204), "float32"), indices], [frames], "GatherOptions", Axis=1
    )
    net.operator("TANH", [frames], [bent])
    path, options = net.save(tmp_path / "m.tflite"), {"optimize": "speed", "cpu": "cortex-m4"}
    assert snugfit.plan(path, hop=4, **options).cycles < snugfit.plan(path, **options).cycles / 5
    assert snugfit.verify(path, hop=4, target="host", **options).ok
