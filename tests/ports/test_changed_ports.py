"""--quantized-io and --channels-last: which ports change, and that the results do not."""

import json

import numpy as np
import pytest

import snugfit
from snugfit.errors import InputError
from tests.onnx_frontend.running import run_compiled, run_reference
from tests.ports.models import convolved, image_to_image, planar_tflite, qdq, rounded, widening
from tests.support.corpus import corpus_file
from tests.support.tflite_builder import Network

BOTH = {"quantized_io": True, "channels_last": True}
IMAGE = "float[1,3,10,6]"
NCHW, NHWC = [1, 3, 10, 6], [1, 10, 6, 3]
FLOATS, PIXELS, PLANES = ("float32", NCHW), ("int8", NHWC), ("int8", NCHW)
QUANTIZED = rounded("x", "a")
ONE_TO_ONE = f"({IMAGE} x) => ({IMAGE} y)"
TWO_TO_TWO = f"({IMAGE} x, {IMAGE} h) => ({IMAGE} y, {IMAGE} g)"
RECURRENT = (
    QUANTIZED
    + rounded("h", "b")
    + "t = Add (a, b) "
    + rounded("t", "c")
    + convolved("c", "y")
    + convolved("y", "g", "{0}")
)

# A model's operators and signature, and its ports under both options.
CASES = {
    "two quantizers": (
        QUANTIZED + rounded("x", "b") + convolved("b", "c") + "t = Add (a, c) " + rounded("t", "y"),
        ONE_TO_ONE,
        [PIXELS, PIXELS],
    ),
    "two scales": (
        QUANTIZED + rounded("x", "b", "s2") + convolved("a", "y") + convolved("b", "g"),
        f"({IMAGE} x) => ({IMAGE} y, {IMAGE} g)",
        [("float32", NHWC), PIXELS, PIXELS],
    ),
    "normalized first": (
        "n = Sub (x, mean) " + rounded("n", "a") + convolved("a", "y"),
        ONE_TO_ONE,
        [("float32", NHWC), PIXELS],
    ),
    "also read as planes": (
        QUANTIZED + convolved("a", "y") + "g = Flatten (a)",
        f"({IMAGE} x) => ({IMAGE} y, float[1,180] g)",
        [PLANES, PIXELS, ("int8", [1, 180])],
    ),
    "also read as floats": (
        QUANTIZED + convolved("a", "y") + "g = ReduceMax (x)",
        f"({IMAGE} x) => ({IMAGE} y, float[1,1,1,1] g)",
        [FLOATS, PIXELS, ("float32", [1, 1, 1, 1])],
    ),
    "reshaped at both ends": (
        "r = Reshape (x, image) " + rounded("r", "a") + convolved("a", "c") + "y = Flatten (c)",
        "(float[180] x) => (float[1,180] y)",
        [("int8", [180]), ("int8", [1, 180])],
    ),
    "transposed already": (
        "r = Transpose <perm = [0,3,1,2]> (x) " + rounded("r", "a") + convolved("a", "y"),
        f"(float[1,10,6,3] x) => ({IMAGE} y)",
        [PIXELS, PIXELS],
    ),
    "joined": (
        "j = Concat <axis = 1> (x, h) " + rounded("j", "a") + convolved("a", "y"),
        f"(float[1,2,10,6] x, float[1,1,10,6] h) => ({IMAGE} y)",
        [("int8", [1, 10, 6, 2]), ("int8", [1, 10, 6, 1]), PIXELS],
    ),
    "no layer": (rounded("x", "y"), ONE_TO_ONE, [PLANES, PLANES]),
    "several": (RECURRENT.format("s"), TWO_TO_TWO, [PIXELS] * 4),
}


def model_of(case, folder):
    body, signature, _ = CASES[case]
    mean = np.float32([0.1, 0.2, 0.3]).reshape(1, 3, 1, 1)
    return qdq(folder, body, signature, mean=mean, image=np.int64(NCHW))


def ports(plan):
    (model,) = json.loads(plan.to_json())["models"]
    return model["inputs"] + model["outputs"]


def forms(plan):
    return [(port["dtype"], port["shape"]) for port in ports(plan)]


def verified(path, **options):
    result = snugfit.verify(path, **options)
    assert result.ok, result.summary()
    return result


@pytest.mark.parametrize("case", CASES)
def test_only_a_port_whose_conversion_or_transpose_vanishes_changes(case, tmp_path):
    assert forms(snugfit.plan(model_of(case, tmp_path), **BOTH)) == CASES[case][2]


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_the_results_are_the_files(case, tmp_path):
    verified(model_of(case, tmp_path), **BOTH)


def test_firmware_that_follows_the_documents_gets_onnxruntimes_results(tmp_path):
    """Several models in one library, and nothing of `verify` in between."""
    shapes = {"int8": "1,3,10,6", "uint8": "1,3,9", "int16": "1,3,3,3"}
    paths = [image_to_image(tmp_path, dtype, shape, dtype) for dtype, shape in shapes.items()]
    described = json.loads(snugfit.plan(*paths, **BOTH).to_json())["models"]
    cases, expected = {}, {}
    for path, model in zip(paths, described, strict=True):
        (x,), (y,) = model["inputs"], model["outputs"]
        assert x["dtype"] == y["dtype"] == path.stem
        assert x["channels_last"]
        assert x["original"]["dtype"] == "float32"
        steps = np.random.default_rng(0).integers(-100, 100, x["shape"])
        cases[path] = [(steps + x["zero_point"]).astype(x["dtype"])]
        (real,) = run_reference(path, [np.moveaxis(np.float32(steps * x["scale"]), -1, 1)])
        expected[path] = np.moveaxis(real, 1, -1) / y["scale"] + y["zero_point"]
    for path, (actual,) in run_compiled(cases, tmp_path, **BOTH).items():
        assert np.abs(actual - expected[path]).max() <= 1 < np.ptp(expected[path])


@pytest.mark.needs_tflm
def test_a_tflite_model_that_transposes(tmp_path):
    path = planar_tflite(tmp_path)
    library = snugfit.compile(path, **BOTH)
    assert forms(library.plan) == [PIXELS, ("int8", [1, 10, 6, 2])]
    assert [
        step["operator"]["type"] for step in json.loads(library.files["plan.json"])["steps"]
    ] == ["CONV_2D"] * 2
    for text in (
        "channels last; the file has float32 [1, 3, 10, 6]",
        "M_X_SCALE",
        "M_Y_ZERO_POINT",
    ):
        assert text in library.files["m.h"]
    summary = library.plan.summary()
    assert "  x  int8 [1, 10, 6, 3]  scale 0.0" in summary
    assert "; channels last; the file has float32 [1, 3, 10, 6]\n" in summary
    assert verified(path, runs=1, **BOTH).notes[0].startswith("Input 'x' is int8")


@pytest.mark.slow
@pytest.mark.parametrize(("dtype", "zero"), [("uint8", 120), ("int16", 0)])
def test_other_integers_in_tflite(dtype, zero, tmp_path):
    net = Network(0)
    x = net.input((1, 4, 4, 2), "float32")
    steps, turned = (net.tensor(x.shape, dtype, scale=2**-7, zero_point=zero) for _ in range(2))
    net.operator("QUANTIZE", [x], [steps])
    net.operator("TRANSPOSE", [steps, net.integers([0, 2, 1, 3])], [turned])
    net.operator("DEQUANTIZE", [turned], [net.tensor(x.shape, "float32")])
    path = net.save(tmp_path / "m.tflite")
    assert forms(snugfit.plan(path, **BOTH)) == [(dtype, [1, 4, 4, 2])] * 2
    verified(path, **BOTH)


def test_each_option_alone_leaves_the_rest(tmp_path):
    path = image_to_image(tmp_path)
    assert forms(snugfit.plan(path, quantized_io=True)) == [PLANES] * 2
    assert forms(snugfit.plan(path, channels_last=True)) == [("float32", NHWC)] * 2


def test_a_pinned_port_is_pinned_in_its_new_form(tmp_path):
    options = {"pools": {"a": None, "b": None}, "pins": {"x": "b", "y": "b"}, "keep_inputs": ["x"]}
    assert snugfit.plan(image_to_image(tmp_path), **options, **BOTH).pools["b"] == 2 * 180


@pytest.mark.parametrize("scale", ["s", "s2"])
@pytest.mark.slow
def test_state_is_kept_as_integers(scale, tmp_path):
    """It keeps its layout, and so does the input that is added to it."""
    path = qdq(tmp_path, RECURRENT.format(scale), TWO_TO_TWO)
    plan = snugfit.plan(path, state={"g": "h"}, **BOTH)
    assert (plan._planned.layout.state, forms(plan)) == (180 + 1, [PLANES, PIXELS])
    verified(path, state={"g": "h"}, runs=4, **BOTH)


def test_the_summary_warns_of_feedback_that_is_no_longer_a_copy(tmp_path):
    for scale, names in (("s", "'y'."), ("s2", "'y', 'g'.")):
        plan = snugfit.plan(qdq(tmp_path, RECURRENT.format(scale), TWO_TO_TWO), **BOTH)
        assert f"No longer in the form of an input: {names}" in plan.summary()


def test_the_summary_says_what_did_not_change(tmp_path):
    plain = snugfit.plan(widening(tmp_path), **BOTH)
    assert "--quantized-io changes nothing: no input or output is float32." in plain.summary()
    assert "--channels-last changes nothing" in plain.summary()
    assert plain.to_json() == snugfit.plan(widening(tmp_path)).to_json()
    mixed = snugfit.plan(model_of("two scales", tmp_path), **BOTH)
    assert "--quantized-io leaves 'x': " in mixed.summary()


@pytest.mark.slow
def test_verify_takes_inputs_as_the_file_or_the_library_has_them(tmp_path):
    path = image_to_image(tmp_path)
    for shape, dtype in ((NCHW, np.float32), (NHWC, np.int8), (NHWC[1:], np.float32)):
        verified(path, inputs={"x": np.ones(shape, dtype)}, **BOTH)
    with pytest.raises(InputError, match=r"float32 \[1, 10, 6, 3\]\) is given an array of shape"):
        snugfit.verify(path, inputs={"x": np.ones(5)}, **BOTH)


@pytest.mark.slow
def test_verify_notices_an_output_in_the_wrong_layout(tmp_path, monkeypatch):
    monkeypatch.setattr("snugfit.verification.ports.channels_to_front", lambda _: (0, 3, 2, 1))
    result = snugfit.verify(image_to_image(tmp_path, shape="1,3,3,3"), **BOTH)
    assert result.mismatch.tensor.name == "y"


@pytest.mark.slow
@pytest.mark.needs_arm
def test_a_detector_in_under_a_third_of_the_ram():
    path = corpus_file("exports/yolo_qdq.onnx")
    result = snugfit.verify(path, cpu="cortex-m4", runs=1, **BOTH)
    assert result.ok, result.summary()
    assert result.ram <= 38_000
