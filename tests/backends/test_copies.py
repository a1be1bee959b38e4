"""Operators that move bytes, against TFLite Micro, and against NumPy where it has no kernel."""

import itertools
import math

import numpy as np
import pytest

from snugfit.errors import InputError
from snugfit.ir.buffer import Access, Reach
from tests.backends.any_schedule import (
    assert_computes,
    assert_matches_tflm,
    lower_last,
    refusal,
)
from tests.support.tflite_builder import Network

pytestmark = pytest.mark.needs_tflm
TYPES = ["int8", "float32"]


def shape_for(net):
    random = net.random
    shape = [random.choice([1, 1, 3]), *random.integers(1, 8, 2), random.choice([1, 2, 4, 19])]
    return [int(n) for n in shape[random.choice([0, 0, 0, 1, 2, 3]) :]]


def transpose(net, dtype):
    x = net.input(shape_for(net), dtype)
    net.transpose(x, net.random.permutation(len(x.shape)).tolist())


def reshape(net, dtype):
    x = net.input(shape_for(net), dtype)
    kept = x.shape[: net.random.integers(len(x.shape))]
    net.reshape(x, (*kept, math.prod(x.shape[len(kept) :])))


def pad(net, dtype):
    x = net.input(shape_for(net), dtype)
    net.pad(x, net.random.choice([0, 0, 1, 3], (len(x.shape), 2)).tolist())


def cut(net, dtype):
    x = net.input(shape_for(net), dtype)
    begin = [int(net.random.integers(n)) for n in x.shape]
    size = [int(net.random.integers(n - b)) + 1 for n, b in zip(x.shape, begin, strict=True)]
    net.slice(x, begin, size)


def strided_cut(net, dtype):
    random = net.random
    x = net.input(shape_for(net), dtype)
    starts = [int(random.integers(n)) for n in x.shape]
    index = [slice(start, None, int(random.choice([1, 1, 2, 3, -1, -2]))) for start in starts]
    if len(index) > 1 and random.integers(2):
        dropped = random.integers(len(index))
        index[dropped] = starts[dropped]
    net.strided_slice(x, index)


def concatenate(net, dtype):
    shape = shape_for(net)
    axis = int(net.random.integers(len(shape)))
    parts = [net.input(shape, dtype)]
    for make in net.random.choice([net.input, net.constant], net.random.integers(1, 4)):
        shape[axis] = int(net.random.integers(1, 5))
        parts.append(make(shape, dtype, like=parts[0]))
    net.concatenate(parts, axis)


def resize(net, dtype):
    random = net.random
    shape = [random.choice([1, 1, 2]), *random.integers(1, 15, 2), random.choice([1, 3, 4, 20])]
    flag = random.choice(["align_corners", "half_pixel_centers"])
    x = net.input([int(n) for n in shape], dtype)
    net.resize_nearest(x, random.integers(1, 24, 2).tolist(), **{flag: bool(random.integers(3))})


LAYERS = [transpose, reshape, pad, cut, strided_cut, concatenate, resize]


def add_copies(net, dtype, repeats, layers=LAYERS):
    for layer in layers * repeats:
        layer(net, dtype)
    return net


@pytest.mark.parametrize("layer", LAYERS)
def test_random_copies(layer, tmp_path):
    net = Network(1)
    for dtype in TYPES:
        add_copies(net, dtype, 30, [layer])
    assert_matches_tflm(net, tmp_path)


def test_resize_breaks_ties_as_float32_does(tmp_path):
    net = Network(2)
    for old, new in itertools.product([2, 14, 26], [23, 41, 46, 82]):
        x = net.input((1, old, new, 1))
        for flags in ({}, {"align_corners": True}, {"half_pixel_centers": True}):
            net.resize_nearest(x, (new, old), **flags)
    assert_matches_tflm(net, tmp_path)


def test_any_element_size_and_rank(tmp_path):
    net = Network(3)
    shape, amounts = (2, 3, 2, 2, 3, 2, 2, 2), [(1, 0), (0, 1)] * 4
    inputs, outputs = [], []
    for dtype in ("uint8", "int16", "int32", "int64"):
        x, values = net.input(shape, dtype), net.random.integers(0, 256, shape).astype(dtype)
        zero = 0
        if dtype == "int16":
            x.scale, x.zero_point = 1.0, (zero := -300)
        net.transpose(x, range(7, -1, -1))
        net.strided_slice(x, [slice(None, None, -1)] * 8)
        y = net.pad(x, amounts)
        y.scale, y.zero_point = x.scale, x.zero_point
        inputs.append(values)
        outputs += [values.T, np.flip(values), np.pad(values, amounts, constant_values=zero)]
    assert_computes(net, tmp_path, inputs, outputs)


@pytest.mark.parametrize(
    ("layer", "reach"),
    [
        (lambda net, x: net.pad(x, [(0, 0), (2, 1), (1, 1), (0, 3)]), Reach(offset=-2)),
        (lambda net, x: net.strided_slice(x, np.s_[:, 1::3, ::-1, 1:]), Reach(stride=3, offset=1)),
        (lambda net, x: net.transpose(x, (0, 1, 3, 2)), Reach()),
        (lambda net, x: net.concatenate([x, x], 3), Reach()),
        (lambda net, x: net.concatenate([x, x], 1), Reach(offset=-8)),
        (lambda net, x: net.resize_nearest(x, (16, 9)), Reach(divisor=2)),
        (lambda net, x: net.resize_nearest(x, (24, 9), half_pixel_centers=True), Reach(divisor=3)),
    ],
)
def test_an_output_row_needs_one_input_row(layer, reach):
    net = Network()
    layer(net, net.input((1, 8, 5, 3)))
    assert lower_last(net).launches[-1].operands[0].rows.reach == reach


def test_transpose_to_channels_first_can_take_a_row_at_a_time():
    net = Network()
    net.transpose(net.input((1, 8, 5, 3)), (0, 3, 1, 2))
    (launch,) = lower_last(net).candidates[1].launches
    source, output = launch.operands
    assert (launch.height, source.rows.reach) == (8, Reach())
    assert (output.access, output.rows) == (Access.UPDATE, None)


def test_slice_to_another_shape_is_refused():
    net = Network()
    net.slice(net.input((4, 6)), (0, 0), (2, 3)).shape = (3, 2)
    with pytest.raises(InputError, match=r"gives shape \[2, 3\]"):
        lower_last(net)


def test_resize_past_the_limit_is_refused():
    net = Network()
    x = net.input((64, 1, 1, 1))
    y = net.tensor((64, 2**24, 1, 1), "int8", scale=x.scale, zero_point=x.zero_point)
    net.operator("RESIZE_NEAREST_NEIGHBOR", [x, net.integers([2**24, 1])], [y])
    assert "the limit is 1,048,576" in refusal(net)
