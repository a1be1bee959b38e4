"""A result that no rule shapes never gets the size of the file's placeholder."""

import pytest
from flatbuffers import flexbuffers

import snugfit
from snugfit.errors import InputError
from tests.models.graphs import apply, constant, less, loop
from tests.support.internals import plan_models
from tests.support.reference import random_inputs, run_litert
from tests.support.tflite_builder import Network

PLACEHOLDERS = {
    "found=NxN": {"shape": (), "has_rank": False},
    "found=Nx4": {"shape": (1, 4), "open_axes": (0,)},
    "found=1xN": {"shape": (1, 1), "open_axes": (1,)},
}


def finder(folder, code="Find", **fields):
    """An operator without a rule, and one with a rule after it. Their results are alike."""
    net = Network()
    found, negated = (net.tensor(dtype="float32", name=n, **fields) for n in ("found", "negated"))
    x = net.input((1, 4), "float32", name="x")
    x.open_axes = (0,)
    net.operator(code, [x], [found])
    net.operator("NEG", [found], [negated])
    return net.save(folder / "m.tflite")


def output_shapes(path, **options):
    return [tensor.shape for tensor in plan_models(path, **options).models[0].outputs]


@pytest.mark.parametrize("code", ["Find", "WHERE"])
@pytest.mark.parametrize("form", PLACEHOLDERS)
def test_the_user_gives_what_the_file_leaves_open(code, form, tmp_path):
    path = finder(tmp_path, code, **PLACEHOLDERS[form])
    with pytest.raises(InputError, match=f"{code}.*--shape '{form}'"):
        snugfit.plan(path)
    shape = (1, 6) if form == "found=1xN" else (6, 4)
    assert output_shapes(path, shapes={"found": shape}) == [shape]


def test_a_declared_scalar_is_one_unless_the_user_says_otherwise(tmp_path):
    path = finder(tmp_path, shape=())
    assert output_shapes(path) == [()]
    assert output_shapes(path, shapes={"found": "2x3"}) == [(2, 3)]


def test_a_shape_may_not_contradict_the_file_or_a_rule(tmp_path):
    path = finder(tmp_path, shape=(1, 4), open_axes=(0,))
    with pytest.raises(InputError, match=r"'found' \[2, 5\], but the model has -1x4"):
        snugfit.plan(path, shapes={"found": "2x5"})
    with pytest.raises(InputError, match="named 'negated'"):
        snugfit.plan(path, shapes={"found": "2x4", "negated": "3x4"})


def test_a_built_in_operator_keeps_its_inputs_recorded_batch(tmp_path):
    path = finder(tmp_path, "LOCAL_RESPONSE_NORMALIZATION", shape=(1, 4), open_axes=(0,))
    assert output_shapes(path) == [(1, 4)]
    with pytest.raises(InputError, match="--shape 'found=Nx4'"):
        snugfit.plan(path, shapes={"x": "2x4"})


def test_a_custom_operator_in_a_loop(tmp_path):
    def body(net, total):
        step = net.tensor((), "float32", name="step", has_rank=False)
        net.operator("Step", [total], [step])
        return [apply(net, "ADD", total, step)]

    net = Network()
    loop(net, [net.input((1,), "float32")], lambda net, x: [less(net, x, constant(net, [9]))], body)
    path = net.save(tmp_path / "m.tflite")
    with pytest.raises(InputError, match="--shape 'step="):
        snugfit.plan(path)
    assert "m_custom_Step" in snugfit.plan(path, shapes={"step": "1"}).summary()


def detector(folder, shapes=((),) * 4, has_rank=False, **changes):
    net = Network()
    boxes, scores = net.input((1, 6, 4), "float32"), net.input((1, 6, 3), "float32")
    anchors = constant(net, [[0.5, 0.5, 1, 1]] * 6)
    outputs = [
        net.tensor(shape, "float32", name=f"y{n}", has_rank=has_rank)
        for n, shape in enumerate(shapes)
    ]
    options = {"max_detections": 2, "max_classes_per_detection": 1, "num_classes": 2}
    options |= {"nms_score_threshold": 0.0, "nms_iou_threshold": 0.5}
    options |= {f"{axis}_scale": 5.0 for axis in "xywh"} | changes
    operator = net.operator("TFLite_Detection_PostProcess", [boxes, scores, anchors], outputs)
    operator.custom_options = bytes(flexbuffers.Dumps(options))
    return net, net.save(folder / "m.tflite")


@pytest.mark.parametrize(
    "filed",
    [
        {},
        {"has_rank": True},
        {"shapes": ((1, 1, 4), (1, 1), (1, 1), (1,))},
        {"max_detections": 3, "max_classes_per_detection": 2},
    ],
)
def test_detections_have_the_shapes_that_litert_gives_them(filed, tmp_path):
    _, path = detector(tmp_path, **filed)
    assert output_shapes(path) == [each.shape for each in run_litert(path, random_inputs(path))]
    with pytest.raises(InputError, match="TFLite Micro would leave too little room"):
        snugfit.plan_for_tflm(path)


@pytest.mark.parametrize("options", [None, b"\xff" * 9, bytes(flexbuffers.Dumps({"other": 1}))])
def test_detections_without_readable_options(options, tmp_path):
    net, path = detector(tmp_path, has_rank=True)
    net.operators[0].custom_options = options
    with pytest.raises(InputError, match=r"damaged options|needs a number as its option"):
        snugfit.plan(net.save(path))


def test_tflm_is_not_planned_for_without_shapes(tmp_path):
    with pytest.raises(InputError, match="export the model with their shapes"):
        snugfit.plan_for_tflm(finder(tmp_path, shape=(), has_rank=False))


def test_flex_operators_are_all_named(tmp_path):
    net = Network()
    items, y = net.tensor((), "variant"), net.tensor((1, 4), "float32")
    net.operator("FlexTensorListFromTensor", [net.input((1, 4), "float32")], [items])
    net.operator("FlexTensorListStack", [items], [y])
    cause = "'FlexTensorListFromTensor', 'FlexTensorListStack'.*SELECT_TF_OPS.*fixed batch"
    with pytest.raises(InputError, match=cause):
        snugfit.compile(net.save(tmp_path / "m.tflite"))
