"""Whatever TFLite Micro runs, Snugfit compiles, or its manual says why not."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest

import snugfit
from snugfit.errors import InputError
from snugfit.frontends.tflite.rules import RULES
from snugfit.frontends.tflite.schema import ENUMS
from tests.backends.any_schedule import assert_matches_tflm
from tests.models.graphs import plain_input
from tests.onnx_frontend.running import parse, saved
from tests.support.tflite_builder import Network

MANUAL = Path(__file__).parents[2] / "docs" / "operators.md"
# The functions that register kernels are named after their operators, except these.
CUSTOM_NAMES = {
    "BASIC_CLASSIFIER": "BasicClassifier",
    "CIRCULAR_BUFFER": "CIRCULAR_BUFFER",
    "DECODE": "TFLM_DECODE",
    "DETECTION_POSTPROCESS": "TFLite_Detection_PostProcess",
    "ETHOSU": "ethos-u",
    "L2NORM": "L2_NORMALIZATION",
    "PCAN": "SignalPCAN",
}


def registered_in_tflm():
    """From the symbols of the installed runtime, whose resolver registers every kernel."""
    (folder,) = find_spec("tflite_micro").submodule_search_locations
    (library,) = Path(folder).rglob("_runtime*.so")
    names = set()
    for symbol in re.findall(
        rb"_ZN6tflite\w*?\dRegister_([A-Z][A-Z0-9_]*?)Ev\0", library.read_bytes()
    ):
        name = re.sub(r"_(REF|FLOAT|INT\d+)$", "", symbol.decode())
        is_built_in = name in ENUMS["BuiltinOperator"]
        signal = f"Signal{name.title().replace('_', '')}"
        names.add(name if is_built_in else CUSTOM_NAMES.get(name, signal))
    return names


@pytest.mark.needs_tflm
def test_every_operator_of_tflm_has_a_rule_or_a_reason():
    registered = registered_in_tflm()
    assert len(registered) > 110
    assert {"CONV_2D", "SignalRfft"} < registered
    section = MANUAL.read_text().partition("\n## What is left out")[2].partition("\n## ")[0]
    table = section.partition("| Operator of TFLM | Why |")[2].partition("\n\n")[0]
    assert registered - RULES.keys() == set(re.findall(r"^\| `([\w-]+)` \| \w", table, re.M))


def padded_by_an_input(net):
    x = net.input((1, 3, 2, 2))
    y = net.tensor((1, 6, 3, 2), "int8", scale=x.scale, zero_point=x.zero_point)
    amounts = net.integers([[0, 0], [1, 2], [1, 0], [0, 0]])
    net.operator("PADV2", [x, amounts, net.input((1,), like=x)], [y])


def quantized_to_booleans(net):
    net.operator("CAST", [net.input((2000,))], [net.tensor((2000,), "bool")])


def larger_of_shifted_int16(net):
    *net.inputs, y = (net.tensor((3, 5), "int16", scale=0.01, zero_point=900) for _ in range(3))
    net.operator("MAXIMUM", net.inputs, [y])


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    "add", [padded_by_an_input, quantized_to_booleans, larger_of_shifted_int16]
)
def test_rare_forms_match_tflm(add, tmp_path):
    add(net := Network())
    assert_matches_tflm(net, tmp_path)


def test_a_result_of_unknown_size_gets_advice(tmp_path):
    net = Network()
    found = net.tensor((1, 1), "int64", name="found", open_axes=(0,))
    net.operator("WHERE", [plain_input(net, (8,), "bool")], [found])
    with pytest.raises(InputError, match=r"For WHERE: .*where\(condition, x, y\)"):
        snugfit.compile(net.save(tmp_path / "m.tflite"))
    model = parse("net (bool[8] x) => (int64[1, ?] y) { y = NonZero (x) }")
    with pytest.raises(InputError, match=r"For NonZero: .*where\(condition, x, y\)"):
        snugfit.compile(saved(model, tmp_path))


def test_each_missing_kernel_gets_advice(tmp_path):
    net = Network()
    boxes, scores = (plain_input(net, shape, "float32") for shape in ((8, 4), (8,)))
    picks = [net.tensor(shape, "int32", has_rank=True) for shape in ((3,), ())]
    net.operator("NON_MAX_SUPPRESSION_V4", [boxes, scores, net.integers(3)], picks)
    net.operator("BITWISE_XOR", [picks[0], picks[0]], [net.tensor((3,), "int32")])
    with pytest.raises(InputError, match=r"For NON_MAX_SUPPRESSION_V4: .*\nReplace .*snugfit ops"):
        snugfit.compile(net.save(tmp_path / "m.tflite"))
