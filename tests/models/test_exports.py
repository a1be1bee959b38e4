"""Open shapes, several signatures, data outside the flatbuffer, and users' own exports."""

import re

import pytest

import snugfit
from examples.demo.tflite_writer import write_subgraphs
from snugfit.errors import InputError
from tests.models.graphs import verified
from tests.support.corpus import corpus_file
from tests.support.internals import plan_models
from tests.support.tflite_builder import Network


def test_open_axes_are_bound(tmp_path):
    net = Network(1)
    image = net.input((1, 4, 4, 3), name="image")
    image.open_axes = (0, 1, 2)
    net.max_pool(net.conv(image, 4))
    path = net.save(tmp_path / "m.tflite")
    with pytest.raises(InputError, match=r"axis 1 .* axis 2 .*--shape"):
        snugfit.plan(path)
    shapes = {"image": "2x10x6x3"}
    assert plan_models(path, shapes=shapes).models[0].outputs[0].shape == (2, 5, 3, 4)
    result = verified(path, shapes=shapes)
    assert (result.references[0], result.layers) == ("LiteRT", 2)


@pytest.mark.slow
def test_a_second_signature_with_its_weights_outside_the_flatbuffer(tmp_path):
    # The two are alike but for their weights, so running the wrong one would go unnoticed.
    nets = [Network(seed) for seed in (2, 3)]
    graphs = [net.subgraph(net.fully_connected(net.input((1, 9), "float32"), 5)) for net in nets]
    paths = {outside: tmp_path / str(outside) / "m.tflite" for outside in (False, True)}
    for outside, path in paths.items():
        path.parent.mkdir()
        path.write_bytes(write_subgraphs(graphs, ["encode", "decode"], outside=outside))

    def constants(outside, **options):
        return snugfit.compile(paths[outside], **options).files["m_constants.c"]

    assert constants(True, signature="decode") == constants(False, signature="decode")
    assert constants(True, signature="decode") != constants(True, signature="encode")
    assert constants(True) == constants(False, signature="encode")
    for outside, signature in ((False, "decode"), (True, "encode")):
        assert verified(paths[outside], signature=signature).layers == 1
    with pytest.raises(InputError, match="try 'decode'"):
        snugfit.plan(paths[True], signature="decoder")


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "centernet_topk_int8_floatio.tflite",
        "dense_int4.tflite",
        "linear_classifier.onnx",
        "ssd_postprocess.tflite",
        "yolo_topk_qdq.onnx",
    ],
)
def test_an_export_compiles_and_verifies(name):
    verified(corpus_file(f"exports/{name}"))


def test_an_exported_c_array_gives_the_library_of_its_model():
    array, model = (
        dict(snugfit.compile(corpus_file(f"exports/{name}"), name="m").files)
        for name in ("model_data.cc", "accel_int8.tflite")
    )
    array["plan.json"] = array["plan.json"].replace("model_data.cc", "accel_int8.tflite")
    assert array == model


@pytest.mark.slow
def test_the_state_that_the_summary_offers_for_a_keras_export_verifies():
    path = corpus_file("exports/kws_step_int8.tflite")
    state = dict(re.findall(r"--state (\w+)=(\w+)", snugfit.plan(path).summary()))
    assert state == {f"next_state{n}": f"state{n}" for n in range(5)}
    assert verified(path, state=state).stateful
