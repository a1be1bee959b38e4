"""TFLite_Detection_PostProcess, against TFLite Micro, and LiteRT where that is wrong."""

from itertools import product

import numpy as np
import pytest
from flatbuffers import flexbuffers

import snugfit
from snugfit.errors import InputError
from tests.models.graphs import constant, plain_input, verified
from tests.onnx_frontend.running import run_compiled
from tests.support.builds import on_cores
from tests.support.reference import run_litert, run_tflm
from tests.support.tflite_builder import Network

OPTIONS = {
    "max_detections": 10,
    "max_classes_per_detection": 1,
    "num_classes": 4,
    "nms_score_threshold": 0.25,
    "nms_iou_threshold": 0.3,
    "y_scale": 10.0,
    "x_scale": 9.0,
    "h_scale": 5.0,
    "w_scale": 4.0,
}
REGULAR = {"use_regular_nms": True, "detections_per_class": 4}


def grid(count):
    """Anchors that overlap their neighbours."""
    n = np.arange(count)
    return np.stack([n // 3 % 7 / 7, n // 21 % 9 / 9, 0.2 + n % 3 / 8, 0.45 - n % 3 / 8], axis=1)


def add_detection(net, offsets, scores, anchors=None, shaped=True, **changes):
    options = {name: x for name, x in (OPTIONS | changes).items() if x is not None}
    slots = max(1, options.get("max_detections", 1) * options["max_classes_per_detection"])
    shapes = [(1, slots, 4), (1, slots), (1, slots), (1,)] if shaped else [()] * 4
    inputs = [offsets, scores, anchors or constant(net, grid(scores.shape[1]))]
    outputs = [net.tensor(shape, "float32") for shape in shapes]
    operator = net.operator("TFLite_Detection_PostProcess", inputs, outputs)
    operator.custom_options = bytes(flexbuffers.Dumps(options))
    return operator


def stored(net, shape, dtype, scale, zero_point):
    net.inputs.append(net.tensor(shape, dtype, scale=scale, zero_point=zero_point))
    return net.inputs[-1]


def float_detector(anchors=150, columns=5, width=4, **changes):
    """With inputs whose scores often tie."""
    net = Network(anchors)
    shapes = (1, anchors, width), (1, anchors, columns)
    add_detection(net, *(plain_input(net, shape, "float32") for shape in shapes), **changes)
    offsets, scores = net.random.normal(size=shapes[0]), net.random.integers(0, 17, shapes[1]) / 16
    return net, [offsets.astype(np.float32), scores.astype(np.float32)]


def zeroed(outputs, written):
    """The interpreters leave the rest as it was."""
    for output in outputs[:3]:
        output[0, ~written] = 0
    return outputs


def assert_all_give(cases, folder):
    """Each case has a network, its inputs and its outputs. One library runs them all."""
    paths = [net.save(folder / f"m{n}.tflite") for n, (net, _, _) in enumerate(cases)]
    given = {path: inputs for path, (_, inputs, _) in zip(paths, cases, strict=True)}
    results = run_compiled(given, folder, name="all")
    for path, (_, _, expected) in zip(paths, cases, strict=True):
        for ours, theirs in zip(results[path], expected, strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True, err_msg=path.stem)


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    "variants",
    [
        [{}],
        pytest.param(
            [
                {"columns": 4, "width": 6},
                {"anchors": 700, "nms_iou_threshold": 0.01, "max_detections": 20},
                {"anchors": 700, "nms_iou_threshold": 1.0, "max_detections": 70},
                {"anchors": 3},
                {"nms_score_threshold": 1.0, "max_detections": 100},
                {"nms_score_threshold": 2.0},
                {"columns": 1, "num_classes": 1, "max_classes_per_detection": 2},
            ],
            marks=pytest.mark.slow,
        ),
    ],
)
def test_floats_give_the_bits_of_tflm(variants, tmp_path):
    cases = []
    for mode, each in product([{}, REGULAR, REGULAR | {"detections_per_class": None}], variants):
        net, inputs = float_detector(**mode | each)
        expected = run_tflm(net.to_bytes(), inputs)
        cases.append((net, inputs, zeroed(expected, np.arange(expected[1].size) < expected[3])))
    assert_all_give(cases, tmp_path)


def test_several_classes_for_a_box_are_laid_out_as_in_litert(tmp_path):
    cases = []
    for listings in (2, 6):
        changes = {"max_classes_per_detection": listings, "max_detections": 90}
        net, (offsets, scores) = float_detector(**changes)
        inputs = [offsets, net.random.random(scores.shape, np.float32)]
        expected = run_litert(net.to_bytes(), inputs)
        box, listing = np.divmod(np.arange(90 * listings), listings)
        assert 5 < expected[3] < 90
        cases.append((net, inputs, zeroed(expected, (box < expected[3]) & (listing < 4))))
    assert_all_give(cases, tmp_path)


def quantized_detector(dtype, anchors=150, columns=5, dequantized=False, **changes):
    """As uint8 files have it, or with the DEQUANTIZE of int8 ones."""
    net, span = Network(), np.iinfo(dtype)
    unit, middle = 1 / (span.max - span.min + 1), (span.min + span.max + 1) // 2
    levels = (grid(anchors) / unit + span.min).astype(dtype)
    inputs = [
        stored(net, (1, anchors, 4), dtype, 6 * unit, middle + 3),
        stored(net, (1, anchors, columns), dtype, unit, span.min),
        net.tensor(levels.shape, dtype, data=levels, scale=unit, zero_point=span.min),
    ]
    if dequantized:
        for position, tensor in enumerate(inputs):
            inputs[position] = net.tensor(tensor.shape, "float32")
            net.operator("DEQUANTIZE", [tensor], [inputs[position]])
    add_detection(net, *inputs, shaped=False, num_classes=columns - 1, **changes)
    return net


@pytest.mark.slow
@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    ("dtype", "changes", "cpu", "reference"),
    [
        ("uint8", {"nms_score_threshold": 0.99}, "portable", "TFLite Micro"),
        ("uint8", REGULAR, "portable", "TFLite Micro"),
        ("int16", {"nms_score_threshold": -1.0}, "portable", "TFLite Micro"),
        ("uint8", {"max_classes_per_detection": 3, "columns": 91}, "portable", "LiteRT"),
        pytest.param(
            *("int8", {"dequantized": True, "columns": 91}, "cortex-m4", "TFLite Micro"),
            marks=pytest.mark.needs_core("cortex-m4"),
        ),
    ],
    ids=str,
)
def test_quantized_detectors_verify(dtype, changes, cpu, reference, tmp_path):
    path = quantized_detector(dtype, **changes).save(tmp_path / "m.tflite")
    assert verified(path, cpu=cpu).references[0].startswith(reference)


@pytest.mark.slow
@pytest.mark.parametrize("cpu", on_cores("cortex-m55"))
def test_a_float_detector_verifies_with_its_layers(cpu, tmp_path):
    net = Network(3)
    x = net.conv(net.input((1, 7, 9, 3), "float32"), 8)
    heads = (net.reshape(net.conv(x, 3 * n), (1, 189, n)) for n in (4, 5))
    add_detection(net, *heads, max_detections=100, nms_score_threshold=4.0)
    verified(net.save(tmp_path / "m.tflite"), cpu=cpu)


def test_scores_stay_bytes_and_anchors_become_bytes(tmp_path):
    net = quantized_detector("int8", anchors=1917, columns=91, dequantized=True)
    plan = snugfit.plan(net.save(tmp_path / "m.tflite"))
    assert plan.ram < 1917 * (91 + 4 + 1) + 500
    assert plan.constants < 1917 * 4 + 200


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"num_classes": 3}, "needs 3 scores for each"),
        ({"width": 3}, "needs 4 numbers for each"),
        ({"max_detections": 0}, "needs max_detections from 1"),
        ({"nms_iou_threshold": 0.0}, "needs nms_iou_threshold above 0"),
        ({"h_scale": 0.0}, "has 0 as its h_scale"),
        ({"x_scale": None}, "needs a number as its option x_scale"),
        ({"y_scale": "ten"}, "needs a number as its option y_scale"),
    ],
)
def test_options_that_cannot_work_are_named(changes, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        snugfit.plan(float_detector(**changes)[0].save(tmp_path / "m.tflite"))


@pytest.mark.needs_tflm
def test_the_basic_classifier_gives_what_tflm_gives(tmp_path):
    net = Network()
    inputs = [plain_input(net, (1, 6), "int32"), net.integers([4, 0, 2]), net.integers([5, 5, -9])]
    net.operator("BasicClassifier", inputs, [net.tensor((3,), kind) for kind in ("bool", "int32")])
    given = [np.array([[4, 0, 7, 0, 5, 0]], np.int32)]
    assert_all_give([(net, given, run_tflm(net.to_bytes(), given))], tmp_path)
