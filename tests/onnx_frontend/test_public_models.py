"""The public ONNX models."""

import pytest

import snugfit
from snugfit.frontends import Request
from snugfit.ir.operations import Transpose
from tests.onnx_frontend.running import agree, random_inputs, run_compiled, run_reference
from tests.support.reading import read_graph

pytestmark = pytest.mark.slow

SHAPES = {"silero_vad_16k": {"input": (1, 576)}, "yunet_s_dynamic": {"input": (1, 3, 64, 96)}}


@pytest.mark.parametrize("name", ["dtln_1", "espdl_tcn", "fastestdet", *SHAPES])
def test_float_models_agree_with_onnxruntime(name, corpus, tmp_path):
    path, shapes = corpus / "models" / f"{name}.onnx", SHAPES.get(name, {})
    inputs = random_inputs(read_graph(path, Request(shapes)))
    outputs = run_compiled({path: inputs}, tmp_path, shapes=shapes)[path]
    assert all(map(agree, outputs, run_reference(path, inputs)))


@pytest.mark.parametrize("name", ["fastestdet", "light_densenet121", "light_inception_v1"])
def test_only_inputs_and_outputs_are_transposed(name, corpus):
    graph = read_graph(corpus / "models" / f"{name}.onnx")
    transposes = [x for x in graph.operators if isinstance(x.operation, Transpose)]
    assert all(x.inputs[0] in graph.inputs or x.output in graph.outputs for x in transposes)


@pytest.mark.parametrize("form", ["qdq", "qoperator"])
def test_quantized_twins_need_the_ram_of_the_tflite_model(form, corpus):
    paths = [corpus / "models" / f"micro_kws_m_{x}" for x in (f"{form}.onnx", "int8.tflite")]
    # A twin takes floats. Its ring for their quantized rows is a tenth of what tiles leave.
    for options in ({"without": ["tiles"]}, {"quantized_io": True}):
        twin, original = (snugfit.plan(path, io="caller", **options) for path in paths)
        assert twin.ram <= 1.1 * original.ram
    assert snugfit.verify(corpus / "models" / f"micro_kws_m_{form}.onnx").ok
