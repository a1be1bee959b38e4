"""Where a runtime that rounds differently has no say."""

import numpy as np
import pytest

from snugfit.ir import operations as op
from snugfit.ir.graph import Operator, Source
from snugfit.ir.tensor import constant
from snugfit.verification.exemptions import tied_classes


@pytest.mark.parametrize(
    ("own", "ours", "theirs", "excused"),
    [
        ([0.9, 0.5, 0.5], [0, 1], [0, 2], [False, True]),
        ([0.9, 0.5, 0.1], [0, 2], [0, 1], [False, False]),  # they tie only at the other anchor
        ([0.9, 0.9, 0.1], [0, 1], [1, 0], [True, True]),
        ([0.9, 0.9, 0.1], [0, 0], [0, 1], [False, False]),  # a class is listed twice
    ],
)
def test_classes_may_swap_only_if_they_tie_at_the_boxs_own_anchor(own, ours, theirs, excused):
    def tensors(*arrays):
        return tuple(constant(f"t{n}", np.float32(each)) for n, each in enumerate(arrays))

    anchors = [[1, 1, 2, 2], [5, 5, 2, 2]]
    inputs = tensors(np.zeros((1, 2, 4)), [[[0.6, 0.5, 0.5], own]], anchors)
    outputs = tensors([[[4, 4, 6, 6]] * 2], [ours], [own[:2]], [1])
    detect = op.DetectBoxes(3, 1, 0.0, 0.5, (1.0,) * 4, listings=2)
    operator = Operator(detect, inputs, outputs, Source("DETECT", "boxes", 0))
    tied = tied_classes(operator, outputs[1], lambda t: t.data, *np.float32([ours, theirs]))
    assert tied.tolist() == excused
