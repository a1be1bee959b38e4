"""Functions of one element and casts, against TFLite Micro, LiteRT and NumPy."""

import itertools
import math

import numpy as np
import pytest

import snugfit
from snugfit.ir.operations import Cast, Clamp, Convert, Unary, UnaryFunction
from snugfit.ir.tensor import Quantization
from tests.backends.any_schedule import refusal
from tests.backends.meanings import UNARY
from tests.backends.side_by_side import QUANTIZED, Bench, Operations, every_value, random_values
from tests.support.builds import SANITIZED, run_built
from tests.support.reference import run_litert

SLOPED = ["RELU", "RELU6", "LEAKY_RELU", "ABS"]
SIGMOIDS = ["LOGISTIC", "TANH"]
ONLY_REAL = ["NEG", "SIN", "COS", "EXP", "LOG", "SQRT", "SQUARE", "FLOOR", "CEIL", "ROUND"]
IN_TFLM = {
    "float32": [*SLOPED, *SIGMOIDS, "RSQRT", "ELU", "HARD_SWISH", *ONLY_REAL],
    "int8": [*SLOPED, *SIGMOIDS, "RSQRT", "ELU", "HARD_SWISH"],
    "int16": [*SLOPED, *SIGMOIDS, "RSQRT"],
    "bool": ["LOGICAL_NOT"],
}
OTHER_RELUS = ["RELU_N1_TO_1", "RELU_0_TO_1"]
ONLY_IN_LITERT = {
    "float32": [*OTHER_RELUS, "SIGN", "GELU"],
    "int8": [*OTHER_RELUS, "EXP", "LOG", "GELU"],
    "uint8": [*OTHER_RELUS, "RELU", "RELU6", "LEAKY_RELU", *SIGMOIDS, "HARD_SWISH", "GELU"],
    "int16": ["EXP", "LOG", "GELU"],
    "int32": ["ABS", "NEG", "SIGN"],
}
SIGMOID_OUTPUTS = {
    ("LOGISTIC", "int8"): {"scale": 2**-8, "zero_point": -128},
    ("LOGISTIC", "uint8"): {"scale": 2**-8, "zero_point": 0},
    ("TANH", "int8"): {"scale": 2**-7, "zero_point": 0},
    ("TANH", "uint8"): {"scale": 2**-7, "zero_point": 128},
    **{(code, "int16"): {"scale": 2**-15} for code in SIGMOIDS},
}


def add_function(bench, code, dtype, most=None, **description):
    random = bench.random
    values = every_value(dtype) if dtype in QUANTIZED else random_values(random, (3, 40), dtype)
    if dtype == "float32":
        values[0] = np.arange(-10, 10, 0.5)
    if most:
        values = random.choice(values.ravel(), (4, most // 4))
    reach = 4 * 2 ** random.uniform(-3, 3)
    x = bench.given(values, reach=reach, **description)
    if code in ("RSQRT", "LOG") and dtype in QUANTIZED:
        values[values < x.zero_point] = x.zero_point
    options = {
        "LEAKY_RELU": {"Alpha": random.uniform(-0.2, 1.2)},
        "GELU": {"Approximate": bool(random.integers(2))},
    }
    like = x if code == "RELU6" and dtype != "uint8" else None  # the references do not rescale
    y = bench.described(x.shape, dtype, reach, like, **SIGMOID_OUTPUTS.get((code, dtype), {}))
    bench.apply(code, [x], y, **options.get(code, {}))


def add_functions(bench, types, repeats, most=None):
    for dtype, codes in types.items():
        for code in codes * repeats.get(dtype, 1):
            add_function(bench, code, dtype, most)
    return bench


@pytest.mark.needs_tflm
def test_functions_match_tflite_micro(tmp_path):
    bench = add_functions(Bench(1), IN_TFLM, {"int8": 8, "int16": 2})
    for code, scale in itertools.product(
        SIGMOIDS, [2**-13, 2**-12, 1.0005 * 2**-12, 1.0005 * 2**-11]
    ):
        add_function(bench, code, "int16", scale=scale)
    bench.assert_matches_tflm(tmp_path)


@pytest.mark.needs_tflm
def test_hard_swish_matches_tflite_micro_at_an_untrained_networks_scales(tmp_path):
    bench = Bench(0)
    for exponent in np.arange(-42, -18, 0.7):
        x = bench.given(every_value("int8"), scale=2**exponent)
        bench.apply("HARD_SWISH", [x], bench.described(x.shape, "int8", scale=0.998 * x.scale))
    bench.assert_matches_tflm(tmp_path)


def test_other_functions_match_litert(tmp_path):
    repeats = {"float32": 3, "int8": 3, "uint8": 3, "int16": 0}
    add_functions(Bench(2), ONLY_IN_LITERT, repeats).assert_matches_litert(tmp_path)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("code", ONLY_IN_LITERT["int16"])
def test_int16_curves_match_litert_except_at_a_sharp_bend(code, seed, tmp_path):
    add_function(bench := Bench(seed), code, "int16")
    (operator,), (values,) = bench.operators, bench.values
    reals = values * operator.inputs[0].scale
    with np.errstate(divide="ignore"):
        exact = (UNARY[code](reals) / operator.outputs[0].scale).clip(-(2**15), 2**15 - 1)
    path = bench.save(tmp_path / "m.tflite")
    content = run_built(snugfit.compile(path), [[values]], SANITIZED, tmp_path)
    ours, (theirs,) = np.frombuffer(content, np.int16).reshape(4, -1), run_litert(path, [values])
    assert np.abs(ours - exact).max() <= 257
    bend = np.unique(values[np.abs(theirs - exact) > 255])
    away = ~np.isin(values, range(bend[0], bend[-1] + 1) if bend.size else [])
    np.testing.assert_array_equal(ours[away], theirs[away])


@pytest.mark.needs_tflm
def test_conversions_from_and_to_int32(tmp_path):
    bench = Bench(3)
    for dtype, exponent in itertools.product(["int8", "int16"], [-6, 0, 5]):
        wide = {"scale": 0.013 * 2.0**exponent, "zero_point": 7 * exponent}
        x = bench.given(every_value(dtype), scale=0.02)
        bench.apply("QUANTIZE", [x], bench.described(x.shape, "int32", **wide))
        x = bench.given(bench.random.integers(-9999, 9999, (3, 99), np.int32), **wide)
        bench.apply("QUANTIZE", [x], bench.described(x.shape, dtype, scale=0.9))
    bench.assert_matches_tflm(tmp_path)


def test_functions_that_tflite_lacks(tmp_path):
    operations, x = Operations(), np.linspace(-100, 100, 801, dtype=np.float32)
    exact = x.astype(float)
    for unary, expected in [
        (Unary(UnaryFunction.ERF), list(map(math.erf, exact))),
        (Unary(UnaryFunction.SOFTPLUS, clamp=Clamp(high=99)), np.log1p(np.exp(exact)).clip(max=99)),
        (Unary(UnaryFunction.ELU, alpha=0.3), np.where(x < 0, 0.3 * (np.exp(exact) - 1), x)),
    ]:
        operations.add(unary, [x], np.float32(expected))
    for dtype in ("int8", "uint16", "int64"):
        n = np.arange(-11, 12).astype(dtype)
        operations.add(Unary(UnaryFunction.IDENTITY, clamp=Clamp(2, 7)), [n], n.clip(2, 7))
        operations.add(Unary(UnaryFunction.SQUARE), [n], n * n)
        operations.add(Unary(UnaryFunction.SIGN), [n], np.sign(n))
        operations.add(Unary(UnaryFunction.ABS), [n], np.abs(n))
    # A logistic function whose output has another scale than TFLite's.
    steps = every_value("int8")
    expected = np.round(20 / (1 + np.exp(-(steps - 3.0) / 20))) + 3
    operations.add(
        Unary(UnaryFunction.LOGISTIC), [steps], np.int8(expected), Quantization((0.05,), (3,))
    )
    operations.assert_as_expected(tmp_path)


def test_casts_between_all_types(tmp_path):
    operations, random = Operations(), np.random.default_rng(4)
    integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    for source, target in itertools.product(["bool", "float32", *integers], repeat=2):
        values = random_values(random, (2, 9), source)
        values[0, 0] = 0
        if source == "float32" and target in integers:
            values = values * 31 if target.startswith("int") else np.abs(values) * 63
        operations.add(Cast(), [values], values.astype(target))
    most = 2**31 - 1
    wild = np.array([np.nan, np.inf, -np.inf, 1e38, 2.0**32 + 512, -(2.0**31), 1e-45], np.float32)
    operations.add(Cast(), [wild], np.int32([0, most, ~most, most, most, ~most, 0]))
    operations.add(Cast(), [wild], np.uint8([0, 255, 0, 255, 255, 0, 0]))
    operations.add(Cast(), [wild[3:6]], np.int64([2**63 - 1, 2**32 + 512, ~most]))
    operations.assert_as_expected(tmp_path)


def test_every_float16_and_the_ties_between_them(tmp_path):
    operations, halves = Operations(), every_value("uint16").view(np.float16)
    with np.errstate(all="ignore"):
        singles = halves.astype(np.float32)
        operations.add(Convert(), [halves], singles)
        ties = (singles[:, 1:] + singles[:, :-1]) / 2
        beyond = np.float32([65519.996, 65520, 1e9, 1e-30])
        for values in (singles, ties, np.nextafter(ties, 0), np.nextafter(ties, 2 * ties), beyond):
            operations.add(Cast(), [values], values.astype(np.float16))
    operations.assert_as_expected(tmp_path)


@pytest.mark.parametrize(
    ("code", "dtype", "reason"),
    [
        ("SIN", "int16", "int16 input and int16 output"),
        ("EXP", "int32", "a scale on 'tensor2' (int32 [4])"),
        ("TANH", "int16", "an output scale of 0.5, not 1/32768"),
        ("CAST", "float64", "float64 input and float64 output"),
    ],
)
def test_refusals(code, dtype, reason):
    bench = Bench()
    bench.apply(code, [bench.arbitrary((4,), dtype)], bench.described((4,), dtype, scale=0.5))
    assert refusal(bench) == f"{code} with {reason}"
