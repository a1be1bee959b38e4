"""What each operation infers from its inputs, and what it refuses."""

import itertools

import numpy as np
import pytest

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph
from snugfit.ir.tensor import DType, Tensor


def tensor(*shape, dtype="float32"):
    return Tensor("x", shape, DType(dtype))


def integers(*shape):
    return tensor(*shape, dtype="int32")


def giving(*outputs):
    return Graph((), outputs, ())


IMAGE, FLAG = tensor(1, 8, 6, 4), tensor(dtype="bool")
ADD, LESS = op.Elementwise(op.Arithmetic.ADD), op.Elementwise(op.Arithmetic.LESS)
SUM, ARG_MAX = op.Reduce(op.Statistic.SUM, (1, 2)), op.ArgExtreme(op.Statistic.MAX, 3)
SAME, HALVING = op.Window(3, pad=1, pad_after=1), op.Window(2, stride=2)
FILTERS = (tensor(10, 3, 2, 2), tensor(10))
DENSE = (tensor(5, 4), tensor(5))
LSTM = op.Recurrent(op.Cell.LSTM)
LSTM_INPUTS = [tensor(*x) for x in [(7, 2, 3), (20, 3), (20, 5), (20,), (20,), (2, 5), (2, 5)]]


def name(value):
    return type(value).__name__ if isinstance(value, op.Operation) else ""


@pytest.mark.parametrize(
    ("operation", "inputs", "shape"),
    [
        (op.Softmax(), [IMAGE], (1, 8, 6, 4)),
        (ADD, [tensor(3, 1, 2), tensor(4, 1)], (3, 4, 2)),
        (ADD, [tensor(1), tensor(0)], (0,)),
        (op.Select(), [tensor(3, 1, dtype="bool"), tensor(), tensor(2)], (3, 2)),
        (SUM, [IMAGE], (1, 1, 1, 4)),
        (ARG_MAX, [IMAGE], (1, 8, 6, 1)),
        (op.Convolution(SAME, HALVING, groups=2), [IMAGE, *FILTERS], (1, 8, 3, 10)),
        (op.TransposedConvolution(SAME, HALVING, groups=2), [IMAGE, *FILTERS], (1, 8, 12, 10)),
        (op.Pooling(op.Statistic.MAX, HALVING, SAME), [IMAGE], (1, 4, 6, 4)),
        (op.FullyConnected(), [IMAGE, *DENSE], (1, 8, 6, 5)),
        (op.FullyConnected(), [tensor(2, 6), *DENSE], (3, 5)),
        (op.MatrixProduct(), [tensor(5, 1, 2, 3), tensor(7, 3, 4)], (5, 7, 2, 4)),
        (op.MatrixProduct(True, True), [tensor(3, 2), tensor(4, 3)], (2, 4)),
        (LSTM, LSTM_INPUTS, (7, 2, 5)),
        (op.Svdf(rank=2), [tensor(3, 4), tensor(10, 4), tensor(10, 6)], (3, 5)),
        (op.Transpose((0, 3, 1, 2)), [IMAGE], (1, 4, 8, 6)),
        (op.Pad((1, 0), after=(2, 3)), [tensor(4, 5)], (7, 8)),
        (op.MirrorPad((4,), repeats_edge=True, after=(1,)), [tensor(4)], (9,)),
        (op.Gather(2, batch_axes=1), [IMAGE, integers(1, 7, 9)], (1, 8, 7, 9, 4)),
        (op.GatherNd(), [IMAGE, integers(5, 2)], (5, 6, 4)),
        (op.ScatterNd(), [IMAGE, integers(5, 2), tensor(5, 6, 4)], (1, 8, 6, 4)),
        (op.UpdateSlice(), [tensor(4, 5), tensor(2, 5), integers(2)], (4, 5)),
        (op.Slice.of([range(3, -1, -2), range(1, 2)]), [tensor(4, 5)], (2, 1)),
        (op.Concatenate(1), [tensor(2, 3), tensor(2, 4)], (2, 7)),
        (op.SpaceToBatch((2, 4), (0, 1), (0, 1)), [IMAGE], (8, 4, 2, 4)),
        (op.BatchToSpace((2, 4), (0, 1), (0, 1)), [tensor(8, 4, 2, 4)], (1, 8, 6, 4)),
    ],
    ids=name,
)
def test_the_shape_follows_from_the_inputs(operation, inputs, shape):
    inferred, dtype = operation.infer(inputs)
    assert inferred == shape
    operation.check(inputs, [Tensor("y", shape, dtype)])
    with pytest.raises(op.InferenceError, match="cannot make"):
        operation.check(inputs, [Tensor("y", (*shape[:-1], shape[-1] + 2), dtype)])


@pytest.mark.parametrize(
    ("operation", "inputs", "allowed", "refused"),
    [
        (op.Reshape(), [IMAGE], (48, 4), (48, 5)),
        (op.Broadcast(), [tensor(3, 1)], (2, 3, 4), (4,)),
        (op.TakeSlice(), [tensor(4, 5), integers(2)], (2, 5), (2, 6)),
        (op.ResizeLinear(), [IMAGE], (1, 3, 20, 4), (1, 3, 20, 5)),
        (op.FullyConnected(), [IMAGE, *DENSE], (48, 5), (5, 48)),
        (SUM, [IMAGE], (4,), (2, 2)),
        (op.Slice.of([range(2), range(1), range(3)]), [tensor(4, 4, 4)], (1, 2, 3), (3, 2)),
    ],
    ids=name,
)
def test_the_output_chooses_among_possible_shapes(operation, inputs, allowed, refused):
    assert operation.infer(inputs, allowed) == (allowed, DType.FLOAT32)
    with pytest.raises(op.InferenceError, match="cannot make"):
        operation.infer(inputs, refused)


@pytest.mark.parametrize(
    ("operation", "inputs", "dtype", "is_fixed"),
    [
        (op.Convert(), [IMAGE], DType.FLOAT32, False),
        (op.Select(), [FLAG, integers(), integers()], DType.INT32, False),
        (ARG_MAX, [IMAGE], DType.INT64, False),
        (LESS, [IMAGE, IMAGE], DType.BOOL, True),
        (op.Reshape(), [integers(2)], DType.INT32, True),
    ],
    ids=name,
)
def test_only_computed_numbers_may_take_another_type(operation, inputs, dtype, is_fixed):
    assert operation.infer(inputs)[1] is dtype
    if is_fixed:
        with pytest.raises(op.InferenceError, match=f"gives {dtype.value}, but its output is int8"):
            operation.infer(inputs, dtype=DType.INT8)
    else:
        assert operation.infer(inputs, dtype=DType.INT8)[1] is DType.INT8


@pytest.mark.parametrize(
    ("operation", "inputs", "complaint"),
    [
        (ADD, [tensor(2), tensor(3)], r"cannot broadcast \[2\] with \[3\]"),
        (ADD, [FLAG, FLAG], "cannot take"),
        (op.Unary(op.UnaryFunction.NOT), [IMAGE], "cannot take"),
        (op.Select(), [IMAGE] * 3, "needs booleans"),
        (op.Convolution(SAME, HALVING), [IMAGE, *FILTERS], "cannot apply weights"),
        (op.Convolution(SAME, SAME, groups=2), [IMAGE, *FILTERS], "cannot apply weights"),
        (op.Convolution(SAME, HALVING, groups=2), [IMAGE, FILTERS[0], tensor(9)], "but bias"),
        (op.FullyConnected(), [tensor(6), *DENSE], "cannot apply weights"),
        (op.MatrixProduct(), [tensor(2, 3), tensor(2, 3)], "cannot multiply"),
        (op.Svdf(rank=3), [tensor(3, 4), tensor(10, 4), tensor(10, 6)], "cannot divide"),
        (op.Transpose((0, 0)), [tensor(2, 3)], "in the order"),
        (op.MirrorPad((0,), after=(4,)), [tensor(4)], "cannot reflect 4"),
        (op.Gather(0), [IMAGE, tensor(2)], "needs integers"),
        (op.Gather(1, batch_axes=1), [IMAGE, integers(2, 3)], "cannot pair"),
        (op.GatherNd(), [IMAGE, integers(5)], "cannot index"),
        (op.ScatterNd(), [IMAGE, integers(5, 2), tensor(5, 6)], "as its updates"),
        (op.TakeSlice(), [IMAGE, integers(3)], "cannot slice"),
        (op.UpdateSlice(), [tensor(4), tensor(5), integers(1)], "cannot put"),
        (op.Slice.of([range(1, 6, 2)]), [tensor(5)], "out of range"),
        (op.Concatenate(0), [tensor(2, 3), tensor(2, 4)], "differ in more than axis 0"),
        (op.SpaceToBatch((3,), (0,), (0,)), [tensor(1, 4, 2)], "into blocks of"),
        (op.BatchToSpace((2,), (2,), (3,)), [tensor(2, 2, 1)], "crops more"),
    ],
    ids=name,
)
def test_inputs_that_do_not_fit_are_named(operation, inputs, complaint):
    with pytest.raises(op.InferenceError, match=complaint):
        operation.infer(inputs)


@pytest.mark.parametrize(
    ("operation", "inputs", "right", "wrong"),
    [
        (ADD, [IMAGE, IMAGE], [IMAGE], [IMAGE, IMAGE]),
        (LSTM, LSTM_INPUTS, [tensor(7, 2, 5), *LSTM_INPUTS[5:]], [tensor(7, 2, 5), tensor(2, 5)]),
        (op.Assign(), [IMAGE, IMAGE], [], [IMAGE]),
        (op.If(giving(IMAGE), giving(IMAGE)), [FLAG], [IMAGE], [FLAG]),
        (op.While(giving(FLAG), giving(IMAGE)), [IMAGE, FLAG], [IMAGE], [tensor(2)]),
    ],
    ids=name,
)
def test_every_output_is_checked(operation, inputs, right, wrong):
    operation.check(inputs, right)
    with pytest.raises(op.InferenceError):
        operation.check(inputs, wrong)


def test_a_window_counts_the_places_where_it_fits():
    numbers = itertools.product(range(1, 4), range(1, 4), range(1, 3), range(3), range(3))
    for window, length in itertools.product(itertools.starmap(op.Window, numbers), range(5, 9)):
        padded = np.zeros(window.pad + length + window.pad_after)
        places = len(
            np.lib.stride_tricks.sliding_window_view(padded, window.extent)[:: window.stride]
        )
        assert window.positions(length) == places
        assert length - window.stride < window.covered(places) <= length
        bare = op.Window(window.size, window.stride, window.dilation)
        same = bare.padded(0, bare.same_padding(length))
        assert same.positions(length) == -(-length // window.stride)
