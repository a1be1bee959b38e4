"""Reductions, scans, normalizations and pools of every type, against TFLite and NumPy."""

import itertools

import numpy as np
import pytest

from snugfit.ir.operations import ArgExtreme, Margin, Pooling, Reduce, Statistic, Window
from snugfit.ir.tensor import Quantization
from tests.backends.any_schedule import refusal
from tests.backends.side_by_side import QUANTIZED, Bench, Operations, random_values

EXTREMES = ["REDUCE_MAX", "REDUCE_MIN"]
SCANS = ["ARG_MAX", "ARG_MIN"]
POOLS = ["AVERAGE_POOL_2D", "MAX_POOL_2D"]
NORMALIZING = ["LOG_SOFTMAX", "L2_NORMALIZATION"]
IN_TFLM = {
    "float32": ["SUM", *EXTREMES, *SCANS, "CUMSUM", *NORMALIZING, "L2_POOL_2D"],
    "int8": ["SUM", *EXTREMES, *SCANS, "CUMSUM", *NORMALIZING],
    "int16": ["MEAN", "SUM", "SOFTMAX", *POOLS],
    "bool": ["REDUCE_ALL"],
}
ONLY_IN_LITERT = {
    "float32": ["REDUCE_PROD"],
    "uint8": ["MEAN", "SUM", *EXTREMES, *SCANS, *POOLS, "SOFTMAX", *NORMALIZING],
    "int16": EXTREMES,
    "int32": ["MEAN", "SUM", "REDUCE_PROD", *EXTREMES, *SCANS, "CUMSUM"],
    "int64": ["SUM", *EXTREMES, "CUMSUM"],
    "bool": ["REDUCE_ANY", *SCANS],
}
OUTPUTS = {
    ("SOFTMAX", "uint8"): {"scale": 2**-8, "zero_point": 0},
    ("SOFTMAX", "int16"): {"scale": 2**-15},
    ("LOG_SOFTMAX", "int8"): {"scale": 2**-4, "zero_point": 127},
    ("LOG_SOFTMAX", "uint8"): {"scale": 2**-4, "zero_point": 255},
    ("L2_NORMALIZATION", "int8"): {"scale": 2**-7, "zero_point": 0},
    ("L2_NORMALIZATION", "uint8"): {"scale": 2**-7, "zero_point": 128},
}


def add_reduction(bench, code, x):
    random, rank = bench.random, len(x.shape)
    axes = random.permutation(rank)[: random.integers(rank) + 1].tolist()
    keeps = bool(random.integers(2))
    shape = np.zeros(x.shape).sum(tuple(axes), keepdims=keeps).shape
    y = bench.described(shape, x.dtype, 40 if code == "SUM" else 4, x if code in EXTREMES else None)
    bench.apply(code, [x, bench.integers(axes)], y, KeepDims=keeps)


def add_scan(bench, code, x, index_type):
    axis = int(bench.random.integers(len(x.shape)))
    if code == "CUMSUM":
        flags = {flag: bool(bench.random.integers(2)) for flag in ("Exclusive", "Reverse")}
        bench.apply(code, [x, bench.integers(axis)], bench.described(x.shape, x.dtype, 20), **flags)
    else:
        y = bench.described(x.shape[:axis] + x.shape[axis + 1 :], index_type)
        bench.apply(
            code, [x, bench.integers([axis])], y, OutputType={"int32": 2, "int64": 4}[index_type]
        )


def add_pool(bench, code, x):
    random, (batch, height, width, channels) = bench.random, x.shape
    sizes, stride = random.integers(1, 6, 2).tolist(), int(random.choice([1, 2, 7]))
    y = bench.described(
        (batch, -(-height // stride), -(-width // stride), channels), x.dtype, like=x
    )
    window = {
        "FilterHeight": sizes[0],
        "FilterWidth": sizes[1],
        "StrideH": stride,
        "StrideW": stride,
    }
    bench.apply(code, [x], y, FusedActivationFunction=int(random.choice([0, 1, 2])), **window)


def add_normalization(bench, code, x):
    y = bench.described(x.shape, x.dtype, **OUTPUTS.get((code, x.dtype), {}))
    bench.apply(
        code, [x], y, **({"Beta": bench.random.uniform(0.5, 2)} if code == "SOFTMAX" else {})
    )


def add_statistics(bench, types, repeats, index_type="int32"):
    random = bench.random
    for dtype, codes in types.items():
        for code in codes * repeats:
            shape = (int(random.choice([1, 1, 2])), *random.integers(1, 8, 3).tolist())
            values = random_values(
                random, shape[0 if "POOL" in code else random.integers(4) :], dtype
            )
            if dtype in ("int32", "int64") or (code in SCANS and dtype == "float32"):
                values = (values // 1 % 7 - 3).astype(dtype)
            x = bench.given(values / 3 if (code, dtype) == ("REDUCE_PROD", "float32") else values)
            if code == "CUMSUM" and dtype == "int8":
                x.zero_point = 0  # TFLite Micro adds any other to each sum
            if "POOL" in code:
                add_pool(bench, code, x)
            elif code in (*SCANS, "CUMSUM"):
                add_scan(bench, code, x, index_type)
            elif code in (*NORMALIZING, "SOFTMAX"):
                add_normalization(bench, code, x)
            else:
                add_reduction(bench, code, x)
    return bench


@pytest.mark.needs_tflm
def test_statistics_match_tflite_micro(tmp_path):
    add_statistics(Bench(1), IN_TFLM, 8).assert_matches_tflm(tmp_path)


def test_other_statistics_match_litert(tmp_path):
    add_statistics(Bench(2), ONLY_IN_LITERT, 5, "int64").assert_matches_litert(tmp_path)


@pytest.mark.needs_tflm
def test_quantized_normalizations_at_many_scales(tmp_path):
    bench = Bench(3)
    cases = [("SOFTMAX", "int16"), *((code, "int8") for code in NORMALIZING)]
    for (code, dtype), reach, depth in itertools.product(cases, [0.1, 3, 20, 150], [1, 2, 9, 400]):
        add_normalization(
            bench, code, bench.arbitrary((2, 2000 // depth, depth), dtype, reach=reach)
        )
    bench.assert_matches_tflm(tmp_path)


def pooled(image, pool, shape):
    """By the definition, a window at a time."""
    zeros, results = pool.zeros, np.empty(shape)
    padded = np.pad(image, [(0, 0), (zeros.top, zeros.bottom), (zeros.left, zeros.right), (0, 0)])

    def taps(window, position, before, length):
        cells = (
            position * window.stride
            - window.pad
            + before
            + window.dilation * np.arange(window.size)
        )
        return cells[(cells >= 0) & (cells < length)]

    function = getattr(np, pool.statistic.value.replace("product", "prod"))
    for y, x in np.ndindex(shape[1:3]):
        rows = padded[:, taps(pool.vertical, y, zeros.top, padded.shape[1])]
        columns = taps(pool.horizontal, x, zeros.left, padded.shape[2])
        results[:, y, x] = function(rows[:, :, columns].astype(float), (1, 2))
    return results


def test_dilated_and_overhanging_windows(tmp_path):
    operations, random = Operations(), np.random.default_rng(4)
    extremes = [Statistic.MAX, Statistic.MIN]
    cases = [
        *itertools.product(["float32"], Statistic),
        *itertools.product(QUANTIZED, [*extremes, Statistic.MEAN]),
    ]
    for dtype, statistic in cases * 5:
        image = random_values(random, (1, *random.integers(5, 10, 2), 3), dtype)
        windows, counts, margins = [], [], []
        for length in image.shape[1:3]:
            window = Window(*random.integers(1, [4, 4, 3]).tolist())
            pad = int(random.integers(window.extent))
            windows.append(Window(window.size, window.stride, window.dilation, pad))
            # The last window begins inside the image, and may end beyond it and its zeros.
            counts.append((length - 1 + pad) // window.stride + 1)
            margins += [pad, 1] if random.integers(2) else [0, 0]
        pool = Pooling(statistic, *windows, zeros=Margin(*margins))
        results = pooled(image, pool, (1, *counts, 3))
        if dtype == "float32":
            operations.add(pool, [image], results.astype(dtype))
        else:
            rounded = np.trunc(results + np.copysign(0.5, results)).astype(dtype)
            operations.add(pool, [image], rounded, Quantization((0.1,), (0,)))
    operations.assert_as_expected(tmp_path)


def test_extremes_of_wide_types_and_of_no_axes(tmp_path):
    operations, random = Operations(), np.random.default_rng(5)
    for dtype in ("int16", "uint32", "int64", "uint64"):
        values = random_values(random, (3, 20), dtype)
        operations.add(ArgExtreme(Statistic.MAX, 1), [values], values.argmax(1))
        operations.add(ArgExtreme(Statistic.MIN, 0), [values], values.argmin(0))
    zeros = np.array([-1, -0.0, 0, -np.inf], np.float32)
    operations.add(ArgExtreme(Statistic.MAX, 0), [zeros], np.int64(1))
    operations.add(Reduce(Statistic.SUM, ()), [zeros], zeros)
    operations.assert_as_expected(tmp_path)


@pytest.mark.parametrize(
    ("code", "dtype", "length", "reason"),
    [
        ("REDUCE_PROD", "int8", 4, "int8 input and int8 output"),
        ("SUM", "int16", 2**16 + 1, "65,537 elements to a result; the limit is 65,536"),
    ],
)
def test_refusals(code, dtype, length, reason):
    bench = Bench()
    x = bench.arbitrary((length,), dtype)
    bench.apply(code, [x, bench.integers([0])], bench.described((), dtype))
    assert refusal(bench) == f"{code} with {reason}"
