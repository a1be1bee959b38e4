"""Tensors with no elements are planned, and refused by name where they would need a kernel."""

import numpy as np
import pytest

import snugfit
from snugfit.errors import InputError
from tests.support.tflite_builder import Network


@pytest.mark.parametrize(
    ("code", "arguments", "options"),
    [("TILE", [[0, 1]], None), ("SLICE", [[0, 0], [0, 3]], "SliceOptions")],
)
def test_an_empty_output(code, arguments, options, tmp_path):
    net = Network()
    inputs = [net.input((2, 3), "float32"), *map(net.integers, arguments)]
    net.operator(code, inputs, [net.tensor((0, 3), "float32", name="nothing")], options)
    path = net.save(tmp_path / "m.tflite")
    assert snugfit.plan(path).ram == 24
    with pytest.raises(InputError, match=r"with empty tensors: .*'nothing'"):
        snugfit.compile(path)


def test_an_empty_part_must_fit_the_others(tmp_path):
    net = Network()
    parts = [
        net.input((2, 3), "float32"),
        net.tensor((0, 7), "float32", data=np.zeros((0, 7), "f4")),
    ]
    net.operator("CONCATENATION", parts, [net.tensor((2, 3), "float32")], "ConcatenationOptions")
    with pytest.raises(InputError, match="differ in more than axis 0"):
        snugfit.plan(net.save(tmp_path / "m.tflite"))


def test_a_window_longer_than_its_input(tmp_path):
    net = Network()
    image, result = net.input((1, 2, 2, 1), "float32"), net.tensor((1, 1, 1, 1), "float32")
    window = {"Padding": 1, "StrideH": 1, "StrideW": 1, "FilterHeight": 5, "FilterWidth": 5}
    net.operator("L2_POOL_2D", [image], [result], "Pool2DOptions", **window)
    with pytest.raises(InputError, match="has a window of 5, too long for an input of 2"):
        snugfit.plan(net.save(tmp_path / "m.tflite"))
