"""Every public model verifies, in no more RAM than TFLite Micro's tensors take.

The cases marked `exhaustive` run only when asked for: `pytest -m exhaustive tests/models`.
"""

import re
from pathlib import Path

import pytest

import snugfit
from snugfit.ir.tensor import DType
from snugfit.options import settle
from snugfit.planner.tflm_arena import tflm_arena
from snugfit.verification.references import TFLM
from tests.models.graphs import verified
from tests.support.reading import read_canonical

pytestmark = pytest.mark.slow

GRACE = 256
EXAMPLE = Path(__file__).parents[2] / "examples" / "custom_operator" / "transpose_bias.c"

# tests/verification/test_corpus.py has these on every core.
BENCHMARKS = [
    *("kws", "resnet", "vww", "ad01", "str_ww", "person_detect", "micro_speech", "resnet_large"),
    *("mobilenet_v2", "resnet_float", "vww_float"),
]
BY_TFLM = [
    *BENCHMARKS,
    *("coral_lstm_mnist", "dtln_1_float", "dtln_int8", "keyword_svdf", "litert_nested_while"),
    *("litert_while", "mcunet_vww", "micro_kws_m_int8", "mp_two_signatures", "mww_okay_nabu"),
    *("litert_conformer", "seanet_conv_int16", "tinymaix_mbnet96"),
]
BY_LITERT = [
    *("arm_kws_lstm_s", "coral_deeplabv3_dm05", "litert_a16w8_einsum"),
    *("mp_blazeface", "mp_selfie_segmentation", "toy_llm_kv_cache"),
]
PARTLY_BY_TFLM = {"litert_a16w8_einsum"} if TFLM.installed else set()
BY_ONNXRUNTIME = [
    *("dtln_1", "espdl_tcn", "fastestdet", "light_densenet121", "light_inception_v1"),
    *("micro_kws_m_qdq", "micro_kws_m_qoperator", "silero_vad_16k", "yunet_s_dynamic"),
]
FOR_AN_NPU = ["person_detect_vela"]

LARGE = {
    *("coral_deeplabv3_dm05", "litert_conformer", "mp_selfie_segmentation", "fastestdet"),
    *("light_densenet121", "light_inception_v1"),
}
EXHAUSTIVE = {
    *BENCHMARKS,
    *LARGE,
    *("arm_kws_lstm_s", "dtln_1", "dtln_1_float", "mcunet_vww", "micro_kws_m_int8"),
    *("micro_kws_m_qoperator", "mp_blazeface", "tinymaix_mbnet96", "toy_llm_kv_cache"),
    "yunet_s_dynamic",
}
OPTIONS = {
    "dtln_1": {"state": {"tf_op_layer_stack_2": "input_3"}},
    "dtln_1_float": {"state": {"Identity_1": "input_3"}},
    "mp_selfie_segmentation": {"name": "selfie", "sources": [EXAMPLE]},
    "silero_vad_16k": {
        "shapes": {"input": "1x576", "state": "2x1x128"},
        "state": {"stateN": "state"},
    },
    "yunet_s_dynamic": {"shapes": {"input": "1x3x160x160"}},
}


def cases(names, reference):
    marks = [pytest.mark.needs_tflm] * (reference == TFLM.name)
    return [
        pytest.param(
            name, reference, marks=marks + [pytest.mark.exhaustive] * (name in EXHAUSTIVE), id=name
        )
        for name in names
    ]


def measured_head(path, capfd):
    from tflite_micro.python.tflite_micro.runtime import Interpreter

    Interpreter.from_file(path, arena_size=64 << 20).print_allocations()
    return int(re.search(r"allocation head (\d+) bytes", capfd.readouterr().err)[1])


def test_no_model_is_left_out(corpus):
    files = {
        path.stem for path in (corpus / "models").iterdir() if path.suffix in (".tflite", ".onnx")
    }
    assert files == {*BY_TFLM, *BY_LITERT, *BY_ONNXRUNTIME, *FOR_AN_NPU}


@pytest.mark.parametrize(
    ("name", "reference"),
    cases(BY_TFLM, TFLM.name) + cases(BY_LITERT, "LiteRT") + cases(BY_ONNXRUNTIME, "onnxruntime"),
)
def test_it_verifies_within_tflms_memory(corpus, capfd, name, reference):
    (path,) = (corpus / "models").glob(f"{name}.*")
    options = OPTIONS.get(name, {})
    result = verified(path, runs=1 if name in LARGE else None, **options)
    assert result.references[0].startswith(TFLM.name if name in PARTLY_BY_TFLM else reference)
    assert name not in PARTLY_BY_TFLM or result.references[1].startswith(reference)
    assert result.runs == 100 or not result.stateful

    model = read_canonical(path, settle({"shapes": options.get("shapes", {})}).request)
    graph = model.graph
    # Where TFLite Micro cannot run the model, its planner is imitated.
    head = measured_head(path, capfd) if reference == TFLM.name else tflm_arena(model)
    fed = [tensor for tensor in graph.inputs if tensor.name in options.get("state", {}).values()]
    state = sum(tensor.size for tensor in graph.tensors if tensor.variable or tensor in fed)
    assert result.ram <= head + state + GRACE


@pytest.mark.parametrize(
    ("name", "signature", "reference"),
    [
        ("mp_two_signatures", "model_two", TFLM.name if TFLM.installed else "LiteRT"),
        pytest.param("toy_llm_kv_cache", "signature_2", "LiteRT", marks=pytest.mark.exhaustive),
    ],
)
def test_a_second_signature(corpus, name, signature, reference):
    result = verified(corpus / "models" / f"{name}.tflite", signature=signature)
    assert result.references[0] == reference


@pytest.mark.exhaustive
def test_the_nested_loops_that_only_one_input_enters(corpus):
    verified(corpus / "models" / "litert_nested_while.tflite", inputs={"arg0": [1, 3]})


@pytest.mark.parametrize("form", ["qdq", "qoperator"])
def test_quantized_onnx_comes_close_to_its_tflite_twin(corpus, form):
    plan = snugfit.plan(corpus / "models" / f"micro_kws_m_{form}.onnx")
    (model,) = plan._planned.models
    floats = sum(t.size for t in (*model.inputs, *model.outputs) if t.dtype is DType.FLOAT32)
    assert (
        plan.ram - floats <= 1.1 * snugfit.plan(corpus / "models" / "micro_kws_m_int8.tflite").ram
    )
