"""Arithmetic, comparisons and selection, against TFLite Micro, LiteRT and NumPy."""

import itertools

import numpy as np
import pytest

from snugfit.errors import InputError
from snugfit.ir.operations import Arithmetic, Elementwise, Select
from snugfit.ir.tensor import Quantization
from tests.backends.any_schedule import refusal
from tests.backends.side_by_side import (
    QUANTIZED,
    Bench,
    Operations,
    broadcast_shapes,
    every_value,
    random_values,
)

COMPARISONS = ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]
FUSING = ["ADD", "SUB", "MUL", "DIV"]
EXTREMES = ["MAXIMUM", "MINIMUM"]
IN_TFLM = {
    "float32": [
        *FUSING,
        *EXTREMES,
        *COMPARISONS,
        "SQUARED_DIFFERENCE",
        "PRELU",
        "FLOOR_DIV",
        "FLOOR_MOD",
    ],
    "int8": [*FUSING, *EXTREMES, *COMPARISONS, "SQUARED_DIFFERENCE", "PRELU"],
    "int16": ["ADD", "SUB", "MUL", *EXTREMES, "SQUARED_DIFFERENCE"],
    "int32": [*FUSING, *EXTREMES, *COMPARISONS, "SQUARED_DIFFERENCE"],
    "int64": [*EXTREMES, *COMPARISONS],
    "bool": ["LOGICAL_AND", "LOGICAL_OR", "EQUAL", "NOT_EQUAL"],
}
ONLY_IN_LITERT = {
    "float32": ["POW"],
    "uint8": [*FUSING, *EXTREMES, *COMPARISONS, "PRELU"],
    "int16": ["LESS", "GREATER", "GREATER_EQUAL"],
    "int32": ["FLOOR_DIV", "FLOOR_MOD"],
    "int64": ["ADD", "SUB", "MUL"],
}


def add_pair(bench, code, left, right):
    shape, dtype = np.broadcast_shapes(left.shape, right.shape), left.dtype.name
    a = bench.given(left)
    like = a if code in EXTREMES else None
    b = bench.given(right, like=a if code in COMPARISONS and dtype == "int16" else like)
    if code == "DIV":
        right[right == b.zero_point] += 1 if b.zero_point < 100 else np.array(-1).astype(dtype)
    y = bench.described(shape, "bool" if code in COMPARISONS else dtype, reach=8, like=like)
    if code == "DIV" and dtype in QUANTIZED:
        # With a coarser output, the references shift small quotients by more than 31 bits.
        y.scale = float(np.float32(a.scale / b.scale / bench.random.uniform(64, 128)))
    options = (
        {"FusedActivationFunction": int(bench.random.choice([0, 0, 1, 3]))}
        if code in FUSING and (code, dtype) != ("ADD", "int32")
        else {}
    )
    bench.apply(code, [a, b], y, **options)


def add_broadcasts(bench, types, repeats):
    for dtype, codes in types.items():
        for code in codes * repeats:
            shapes = broadcast_shapes(bench.random, 2)
            if code == "PRELU":
                shapes[0] = np.broadcast_shapes(*shapes)
            left, right = (random_values(bench.random, shape, dtype) for shape in shapes)
            if dtype in ("int32", "int64") or (dtype == "float32" and code in COMPARISONS):
                left, right = ((x // 1 % 9 - 4).astype(dtype) for x in (left, right))
            if code.startswith("FLOOR"):
                right[right == 0] = 3
            add_pair(bench, code, np.abs(left) if code == "POW" else left, right)
    return bench


def add_int32_activations(bench, codes):
    for code in codes:
        a, b = (bench.given(np.int32(x)) for x in ([[-9], [2], [8]], [-3, 1, 2]))
        bench.apply(code, [a, b], bench.described((3, 3), "int32"), FusedActivationFunction=3)


def add_selections(bench, code, types):
    for dtype in types:
        shapes = broadcast_shapes(bench.random, 3)
        if code == "SELECT":
            shapes = [shapes[0][: bench.random.choice([1, 4])], shapes[0], shapes[0]]
        condition, a = bench.arbitrary(shapes[0], "bool"), bench.arbitrary(shapes[1], dtype)
        b = bench.arbitrary(shapes[2], dtype, like=a)
        shape = shapes[1] if code == "SELECT" else np.broadcast_shapes(*shapes)
        bench.apply(code, [condition, a, b], bench.described(shape, dtype, like=a))
    return bench


@pytest.mark.needs_tflm
def test_broadcasts_match_tflite_micro(tmp_path):
    bench = add_broadcasts(Bench(1), IN_TFLM, 3)
    add_int32_activations(bench, ["SUB", "MUL", "DIV"])
    add_selections(bench, "SELECT_V2", ["float32", "int8", "int16"] * 6)
    bench.assert_matches_tflm(tmp_path)


def test_other_broadcasts_match_litert(tmp_path):
    bench = add_broadcasts(Bench(2), ONLY_IN_LITERT, 3)
    add_int32_activations(bench, ["ADD"])
    add_selections(bench, "SELECT", ["float32", "int32", "int64", "bool", "uint8"] * 2)
    bench.assert_matches_litert(tmp_path)


@pytest.mark.needs_tflm
def test_every_pair_of_int8_values_and_many_of_int16(tmp_path):
    bench, column = Bench(3), every_value("int8").reshape(-1, 1)
    for code in ["SUB", "DIV", "SQUARED_DIFFERENCE", "PRELU", "LESS", "EQUAL"] * 2:
        add_pair(bench, code, column.repeat(256, 1), column.ravel().copy())
    for code in ["ADD", "SUB", "MUL", "SQUARED_DIFFERENCE"] * 2:
        add_pair(
            bench, code, every_value("int16"), random_values(bench.random, (4, 2**14), "int16")
        )
    bench.assert_matches_tflm(tmp_path)


@pytest.mark.needs_tflm
def test_ties_round_as_in_tflite_micro(tmp_path):
    bench, values = Bench(), every_value("int8").ravel()
    for code, scale in itertools.product(["SUB", "DIV", "SQUARED_DIFFERENCE"], [0.5, 2]):
        scale /= 64 if code == "DIV" else 1
        a = bench.given(values.reshape(-1, 1), scale=0.25, zero_point=3)
        b = bench.given(values[values != 0], scale=0.125, zero_point=0)
        bench.apply(code, [a, b], bench.described((256, 255), "int8", scale=scale))
    bench.assert_matches_tflm(tmp_path)


def test_small_quotients(tmp_path):
    operations, left = Operations(), every_value("int8").reshape(-1, 1)
    right = left[left != 0]
    quotients = (4 * (left / right)).clip(-128, 127)
    quarters = Quantization((0.25,), (0,))
    operations.add(
        Elementwise(Arithmetic.DIVIDE), [left, right], np.int8(quotients.round()), quarters
    )
    operations.assert_as_expected(tmp_path, steps=1)


@pytest.mark.needs_tflm
def test_floor_division_follows_the_exact_quotient(tmp_path):
    bench = Bench()
    for code in ("FLOOR_DIV", "FLOOR_MOD"):
        tenths = np.array([-0.3, -0.1, 0.1, 0.2, 0.7], np.float32)
        add_pair(bench, code, np.arange(-20, 20, dtype=np.float32).reshape(-1, 1), tenths)
    bench.assert_matches_tflm(tmp_path)


@pytest.mark.needs_tflm
def test_sums_of_several(tmp_path):
    bench = Bench(4)
    for dtype, count in itertools.product(["float32", "int8"], [2, 3, 7]):
        first = bench.arbitrary((3, 50), dtype, zero_point=0)
        others = [bench.arbitrary(first.shape, dtype, like=first) for _ in range(count - 1)]
        bench.apply("ADD_N", [first, *others], bench.described(first.shape, dtype, 5 * count))
    bench.assert_matches_tflm(tmp_path)


def test_nan_is_unequal_and_unordered_and_scalars_select(tmp_path):
    operations, values = Operations(), np.array([np.nan, -np.inf, -0.0, 0, 1], np.float32)
    for name in COMPARISONS:
        pair = [values.reshape(-1, 1), values]
        operations.add(Elementwise(Arithmetic[name]), pair, getattr(np, name.lower())(*pair))
    operations.add(Select(), [np.array(True), np.array(2.5), np.array(1.0)], 2.5)
    operations.assert_as_expected(tmp_path)


@pytest.mark.parametrize(
    ("code", "dtype", "zero_point", "reason"),
    [
        ("POW", "int8", 0, "int8 input and int8 output"),
        ("DIV", "int16", 0, "int16 input and int16 output"),
        ("MUL", "int16", 5, "int16 inputs whose zero points are not 0"),
        ("SUB", "float64", 0, "float64 input and float64 output"),
    ],
)
def test_refusals(code, dtype, zero_point, reason):
    bench = Bench()
    x = bench.arbitrary((4,), dtype, zero_point=zero_point)
    bench.apply(code, [x, x], bench.described((4,), dtype))
    assert refusal(bench) == f"{code} with {reason}"


@pytest.mark.parametrize(
    ("code", "shapes", "complaint"),
    [
        ("SUB", [(2,), (3,)], "cannot broadcast"),
        ("LOGICAL_OR", [(2,), (2,)], "needs booleans"),
        ("SELECT_V2", [(2,), (2,), (2,)], "needs booleans"),
        ("ADD_N", [(2,), (1,)], "cannot add"),
        ("ADD_N", [(2,)], "at least two"),
    ],
)
def test_malformed_operators(code, shapes, complaint):
    bench = Bench()
    inputs = [bench.arbitrary(shape, "float32") for shape in shapes]
    bench.apply(code, inputs, bench.described((2,), "float32"))
    with pytest.raises(InputError, match=complaint):
        refusal(bench)


@pytest.mark.parametrize("code", ["SUB", "FLOOR_MOD", "FLOOR", "GELU"])
def test_constants_that_have_no_such_arithmetic(code):
    def network(dtype):
        bench = Bench()
        x = bench.tensor((2,), dtype, data=np.ones(2, dtype))
        bench.apply(code, [x, x], bench.tensor((2,), dtype))
        return bench

    assert refusal(network("complex64")) == f"{code} with complex64 input and complex64 output"
    with pytest.raises(InputError, match="cannot take"):
        refusal(network("bool"))
