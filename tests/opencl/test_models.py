"""Public models: their plans, and their results on the OpenCL device present."""

from dataclasses import replace

import pytest

import snugfit
from benchmarks.opencl import measure
from tests.opencl.application import assert_matches_litert
from tests.opencl.boards import MODELS, SMALL_LIMIT, present, variants
from tests.support.tflite_builder import Network

QUICK_FIRST = [
    MODELS[0],
    *(pytest.param(name, marks=pytest.mark.exhaustive) for name in MODELS[1:]),
]


def convolution_inputs(plan):
    """Their scopes. A fully connected layer, which reads no texture, is not among them."""
    steps = (step.statement for step in plan._planned.layout.steps)
    convolutions = (each for each in steps if "CONV" in each.source.type)
    return {launch.operands[0].buffer.scope for launch in convolutions}


@pytest.mark.parametrize("name", QUICK_FIRST)
def test_convolutions_read_textures(name, corpus, device, tmp_path):
    plan = assert_matches_litert(corpus / "models" / f"{name}.tflite", tmp_path, board=present())
    assert "global" not in convolution_inputs(plan)
    assert plan._planned.devices["gpu"]["properties"]["images_over_buffers"] == bool(
        device.pitch_alignment
    )


@pytest.mark.parametrize("name", QUICK_FIRST)
def test_a_small_limit_mixes_scopes(name, corpus, device, tmp_path):
    board = present(texture_spatial_limit=SMALL_LIMIT)
    plan = assert_matches_litert(corpus / "models" / f"{name}.tflite", tmp_path, board=board)
    assert convolution_inputs(plan) > {"global"}


@pytest.mark.parametrize("name", QUICK_FIRST)
def test_verify_plans_for_the_device_present(name, corpus, device, command):
    model = corpus / "models" / f"{name}.tflite"
    status, printed = command("verify", model, "--board", "adreno", "--runs", 1)
    assert status == 0, printed
    assert device.name in printed.out


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("change", [{"texture_spatial_limit": SMALL_LIMIT}, {"storage": "float16"}])
def test_verify_keeps_what_the_board_asks_for(name, change, corpus, device):
    result = snugfit.verify(corpus / "models" / f"{name}.tflite", board=present(**change))
    assert result.ok, result.summary()


@pytest.mark.exhaustive
@pytest.mark.parametrize("file", ["dtln_1_float.tflite", "fastestdet.onnx"])
def test_models_that_go_back_and_forth_between_the_devices(file, corpus, device):
    result = snugfit.verify(corpus / "models" / file, board="adreno", runs=2)
    assert result.ok, result.summary()


@pytest.mark.parametrize("name", MODELS[1:])
def test_device_memory_is_a_third_of_one_allocation_for_each_tensor(name, corpus):
    for form, most in (("pooled", 1.1), ("image objects", 2)):
        _, _, _, _, share, _, over_bound, before, after = measure(name, form)
        assert share <= 1 / 3
        assert 1 <= over_bound <= most
        assert after < before


def test_a_quantized_model_stays_on_the_cpu(corpus):
    library = snugfit.compile(corpus / "models" / "kws.tflite", board="adreno")
    assert not variants(library.plan)
    assert "it takes float32, not int8" in library.plan.summary()
    assert "OpenCL" not in "".join(library.files[name] for name in ("kws.c", "kws.h"))


@pytest.mark.slow
def test_the_cpus_weights_may_be_external_beside_the_gpus(device, tmp_path):
    net = Network(0)
    net.conv(net.conv(net.input((1, 8, 8, 4), "float32"), 8, name="first"), 4)
    model, board = net.save(tmp_path / "m.tflite"), present()
    own, gpus = board.constant_pools
    board = replace(board, constant_pools=(replace(own, external=True), gpus))
    options = {"board": board, "place": {"first": "cpu"}}
    library = snugfit.compile(model, **options)
    assert list(library.weights) == ["m_constants.bin"]
    assert library.plan.pools["gpu_constants"]
    assert snugfit.verify(model, runs=1, **options).ok
