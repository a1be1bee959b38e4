"""Operators that TFLite Micro gets wrong: Snugfit gives the real values, and lists the operator."""

from contextlib import suppress

import numpy as np
import pytest

import snugfit
from snugfit.frontends.request import Request
from snugfit.frontends.tflite import read_tflite
from snugfit.tflm.faults import tflm_faults
from tests.backends.any_schedule import unread_results
from tests.backends.side_by_side import Bench
from tests.support.builds import run_built
from tests.support.reference import run_tflm

RELU = 1


def given(bench, values, scale=None, zero=0, dtype="int8"):
    return bench.given(np.array(values, dtype), scale=scale, zero_point=zero)


def result(bench, shape, scale=None, zero=0, dtype="int8", **fields):
    return bench.tensor(shape, dtype, scale=scale, zero_point=zero, **fields)


def relu6(bench):
    x = given(bench, [-10, 0, 31, 100], 0.1)
    bench.apply("RELU6", [x], result(bench, [4], 6 / 255, -128))
    return [-128, -128, 4, 127]


def relu6_after_concat(bench):
    """A clamp that the layers before it could take, if it did not rescale."""
    x, like = given(bench, [[-50, -14]], 1 / 16, -30), {"scale": 1 / 16, "zero": -30}
    doubled = bench.apply("ADD", [x, x], result(bench, [1, 2], **like))
    joined = result(bench, [1, 4], **like)
    bench.operator("CONCATENATION", [x, doubled], [joined], "ConcatenationOptions", Axis=1)
    bench.apply("RELU6", [joined], result(bench, [1, 4], 1 / 40, -128))
    return [-128, -88, -128, -48]


def add_int32_relu(bench):
    terms = [given(bench, values, dtype="int32") for values in ([-5, 3], [1, 1])]
    bench.apply("ADD", terms, result(bench, [2], dtype="int32"), FusedActivationFunction=RELU)
    return [0, 4]


def add_n(bench):
    terms = [given(bench, [-128, -108], 0.1, -128) for _ in range(2)]
    bench.apply("ADD_N", terms, result(bench, [2], 0.2, -128))
    return [-128, -108]


def cumsum(bench):
    x = given(bench, [-127, -127, -127], 0.1, -128)
    bench.apply("CUMSUM", [x, bench.integers(0)], result(bench, [3], 0.1, -128))
    return [-127, -126, -125]


def long_cumsum(bench):
    x = given(bench, [100] * 50, 0.01)
    bench.apply("CUMSUM", [x, bench.integers(0)], result(bench, [50], 1))
    return range(1, 51)


def greater_fine_scale(bench):
    sides = [given(bench, values, 2**-10) for values in ([1, 5, 9], [0, 3, 7])]
    bench.apply("GREATER", sides, result(bench, [3], dtype="bool"))
    return [1, 1, 1]


def svdf(bench, value, history_type, history_zero, **options):
    def weights(value, shape, dtype):
        return result(bench, shape, 1, 0, dtype, data=np.full(shape, value, dtype))

    inputs = [
        given(bench, [[value]], 1),
        weights(1, [1, 1], "int8"),
        weights(1, [1, 1], history_type),
        weights(0, [1], "int32"),
        result(bench, [1, 1], 1, history_zero, history_type, variable=True),
    ]
    bench.operator("SVDF", inputs, [result(bench, [1, 1], 1)], "SVDFOptions", Rank=1, **options)


def svdf_relu(bench):
    svdf(bench, -7, "int16", 0, FusedActivationFunction=RELU)
    return [0]


def svdf_full_state(bench):
    svdf(bench, 120, "int8", 20)
    return [107]


def maximum_two_scales(bench):
    sides = [given(bench, [20, 0], 0.1), given(bench, [100, 50], 0.01)]
    bench.apply("MAXIMUM", sides, result(bench, [2], 0.1))
    return [20, 5]


def average_pool_two_scales(bench):
    x = given(bench, [[[[10], [30]]]], 0.1)
    window = {"FilterHeight": 1, "FilterWidth": 2, "StrideH": 1, "StrideW": 2}
    bench.apply("AVERAGE_POOL_2D", [x], result(bench, [1, 1, 1, 1], 0.05), **window)
    return [40]


def pad_two_scales(bench):
    inputs = [given(bench, [[10, 30]], 0.1), bench.integers([(0, 0), (1, 0)])]
    bench.apply("PAD", inputs, result(bench, [1, 3], 0.05))
    return [0, 20, 60]


def concatenate_int16_two_scales(bench):
    parts = [given(bench, [10], scale, dtype="int16") for scale in (0.1, 0.05)]
    joined = result(bench, [2], 0.05, dtype="int16")
    bench.operator("CONCATENATION", parts, [joined], "ConcatenationOptions", Axis=0)
    return [20, 10]


def zeros_like(bench):
    bench.apply("ZEROS_LIKE", [given(bench, [1, 2], 0.1, -9)], result(bench, [2], 0.1, -9))
    return [-9, -9]


def product_far_past_the_range(bench):
    x = given(bench, [127, -128], 1)
    bench.apply("MUL", [x, x], result(bench, [2], 2**-17))
    return [127, 127]


def drifting_resize(bench):
    """Its rounded step would be near enough across, but not down."""
    ramp = 6 * np.arange(20)
    x = given(bench, (ramp[:, None] - ramp).reshape(1, 20, 20, 1), 1)
    bench.apply(
        "RESIZE_BILINEAR", [x, bench.integers([299, 60])], result(bench, [1, 299, 60, 1], 1)
    )
    down, across = (np.minimum(np.arange(n) * 120 / n, 114) for n in (299, 60))
    return (down[:, None] - across).ravel()


def dense_with_zero_points(bench):
    weights = result(bench, [2, 1], [1, 2], 3, data=np.int8([[4], [5]]))
    bench.apply("FULLY_CONNECTED", [given(bench, [[7]], 1), weights, -1], result(bench, [1, 2], 1))
    return [7, 28]


def softmax_of_many(bench):
    x = given(bench, [[20_000] + [-20_000] * 4999], 2**-10, dtype="int16")
    bench.apply("SOFTMAX", [x], result(bench, x.shape, 2**-15, dtype="int16"), Beta=1.0)
    return [32767] + [0] * 4999


def log_softmax_of_many(bench):
    x = given(bench, [[0] * 6000], 0.1)
    bench.apply("LOG_SOFTMAX", [x], result(bench, x.shape, 1 / 16, 127))
    return [round(127 - 16 * np.log(6000))] * 6000


FAULTS = [
    *(relu6, relu6_after_concat, add_int32_relu, add_n, cumsum, long_cumsum, greater_fine_scale),
    *(svdf_relu, svdf_full_state, maximum_two_scales, average_pool_two_scales, pad_two_scales),
    *(concatenate_int16_two_scales, zeros_like, product_far_past_the_range),
    *(softmax_of_many, log_softmax_of_many, dense_with_zero_points),
]


def listed(bench):
    model = read_tflite(bench.to_bytes(unread_results(bench)), Request())
    return [source.type for source in tflm_faults(model)]


@pytest.mark.parametrize("fault", FAULTS)
def test_the_result_is_what_the_file_means(fault, tmp_path):
    expected = list(fault(bench := Bench()))
    library = snugfit.compile(bench.save(tmp_path / "m.tflite"))
    content = run_built(library, [bench.values], "gcc host -O2", tmp_path)
    assert np.frombuffer(content, bench.operators[-1].outputs[0].dtype).tolist() == expected


@pytest.mark.needs_tflm
@pytest.mark.parametrize("fault", FAULTS)
def test_tflm_differs_and_the_operator_is_listed(fault):
    expected = list(fault(bench := Bench()))
    with suppress(RuntimeError):  # it refuses the pool
        assert run_tflm(bench.to_bytes(), bench.values)[0].ravel().tolist() != expected
    assert listed(bench) == [bench.operators[-1].code]


def test_a_resize_that_would_drift_is_exact_along_both_axes(tmp_path):
    expected = drifting_resize(bench := Bench())
    library = snugfit.compile(bench.save(tmp_path / "m.tflite"))
    content = run_built(library, [bench.values], "gcc host -O2", tmp_path)
    assert np.abs(np.frombuffer(content, np.int8) - expected).max() < 0.55
    assert listed(bench) == ["RESIZE_BILINEAR"]


@pytest.mark.needs_tflm
def test_their_harmless_forms_are_not_listed_and_keep_tflms_bits(tmp_path):
    bench = Bench()
    x, noisy = given(bench, range(-128, 128), 0.1), 0.1 * (1 + 1e-6)
    bench.apply("RELU6", [x], result(bench, [256], noisy))
    bench.apply("MAXIMUM", [x, x], result(bench, [256], noisy))
    bench.apply("ADD_N", [x, x, x], result(bench, [256], 0.4, 5))
    bench.apply("GREATER", [x, given(bench, [3], 0.07)], result(bench, [256], dtype="bool"))
    bench.apply("ZEROS_LIKE", [x], result(bench, [256], 0.1))
    assert listed(bench) == []
    bench.assert_matches_tflm(tmp_path)
