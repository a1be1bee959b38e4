"""Whatever a TFLite file sets is followed, or else refused by name."""

import re

import numpy as np
import pytest
import tflite

import snugfit
from examples.demo.tflite_writer import write_subgraphs
from snugfit.errors import InputError
from snugfit.frontends import read_model
from snugfit.frontends.imported import BoundAxis
from snugfit.frontends.tflite.schema import NEWEST_VERSIONS, TABLES
from tests.backends import weighted_layers as layers
from tests.backends.any_schedule import assert_computes, assert_matches_tflm
from tests.frontends.editing import change, packed, schema, table, unpacked
from tests.models.graphs import apply, branch, constant, plain_input, verified
from tests.support.firmware import run_library
from tests.support.internals import plan_models
from tests.support.tflite_builder import Network

LAYERS = {
    "CONV_2D": lambda net, x: net.conv(x, 4, kernel=4),
    "DEPTHWISE_CONV_2D": lambda net, x: net.depthwise(x, kernel=4),
    "FULLY_CONNECTED": lambda net, x: net.fully_connected(x, 4, per_channel=True),
}


class Layer:
    """A sound model of one layer, whose weights have four of everything."""

    def __init__(self, code="FULLY_CONNECTED"):
        net = Network()
        LAYERS[code](net, net.input((1, 4, 4, 4), name="x"))
        self.model = unpacked(net.to_bytes())
        (self.code,), (graph,) = self.model.operatorCodes, self.model.subgraphs
        (self.operator,) = graph.operators
        self.options = self.operator.builtinOptions
        self.x, self.weights, self.bias, self.y = graph.tensors


@pytest.fixture
def refusal(command, tmp_path):
    def refusal(content):
        (tmp_path / "m.tflite").write_bytes(content)
        status, printed = command("compile", "m.tflite", "-o", "out")
        assert status == 2
        assert not (tmp_path / "out").exists()
        return " ".join(printed.err.split())

    return refusal


def details(kind):
    number = getattr(schema.QuantizationDetails, kind)
    return lambda m: change(m.weights.quantization, detailsType=number, details=table(kind))


def typed(name):
    return lambda m: change(m.weights, type=getattr(schema.TensorType, name))


def other_options(m):
    options = table("SoftmaxOptions", beta=1.0)
    kind = schema.BuiltinOptions.SoftmaxOptions
    change(m.operator, builtinOptionsType=kind, builtinOptions=options)


def later_options(m):
    options = table("DilateOptions")
    kind = schema.BuiltinOptions2.DilateOptions
    change(m.operator, builtinOptions2Type=kind, builtinOptions2=options)


UNKNOWN = {
    "version 99": lambda m: change(m.code, version=99),
    "version 18": lambda m: change(m.code, version=18),
    "version -1": lambda m: change(m.code, version=-1),
    "BUILTIN_999": lambda m: change(m.code, builtinCode=999),
    **{kind: details(kind) for kind in ("BlockwiseQuantization", "MultiAxisQuantization")},
    "CustomQuantization": details("CustomQuantization"),
    "unknown details_type 9": lambda m: change(m.weights.quantization, detailsType=9),
    **{f"{name} tensors": typed(name) for name in ("UINT4", "FLOAT8_E5M2")},
    "INT4 tensors": lambda m: change(m.x, type=schema.TensorType.INT4),
    "unknown type 99": lambda m: change(m.weights, type=99),
    "sparsity": lambda m: change(m.weights, sparsity=table("SparsityParameters")),
    "external_buffer": lambda m: change(m.weights, externalBuffer=1, buffer=0),
    "quant_spec": lambda m: change(m.options, quantSpec=[1, 2, 3]),
    "shuffled weights": lambda m: change(m.options, weightsFormat=1),
    "fused activation TANH": lambda m: change(m.options, fusedActivationFunction=4),
    "unknown fused_activation_function 9": lambda m: change(m.options, fusedActivationFunction=9),
    "quantized_bias_type INT8": lambda m: change(m.options, quantizedBiasType=9),
    "quantized_bias_type INT64, but bias": lambda m: change(m.options, quantizedBiasType=4),
    "SoftmaxOptions, but needs FullyConnectedOptions": other_options,
    "builtin_options_2": later_options,
    "custom_options": lambda m: change(m.operator, customOptions=[1]),
    "mutating_variable_inputs": lambda m: change(m.operator, mutatingVariableInputs=[True] * 3),
    "a scale but no zero point on 'x'": lambda m: change(m.x.quantization, zeroPoint=None),
    "a zero point but no scale on 'x'": lambda m: change(m.x.quantization, scale=[], zeroPoint=[3]),
    "a zero point of 200 on 'x'": lambda m: change(m.x.quantization, zeroPoint=[200]),
}


@pytest.mark.parametrize("name", UNKNOWN)
def test_what_is_not_understood_is_refused_by_name(name, refusal):
    UNKNOWN[name](layer := Layer())
    assert name in refusal(packed(layer.model))


@pytest.mark.parametrize("name", ["version 99", "quant_spec", "BlockwiseQuantization"])
def test_what_is_not_understood_is_not_left_to_an_npu(name, tmp_path):
    pytest.importorskip("ethosu.vela")
    UNKNOWN[name](layer := Layer())
    (tmp_path / "m.tflite").write_bytes(packed(layer.model))
    with pytest.raises(InputError, match=name):
        snugfit.compile(tmp_path / "m.tflite", board="corstone-300")


HARMLESS = {
    "the newest version": lambda m: change(m.code, version=NEWEST_VERSIONS["FULLY_CONNECTED"]),
    "a range": lambda m: change(m.x.quantization, min=[-1.0], max=[1.0]),
    "the bias's own type": lambda m: change(m.options, quantizedBiasType=2),
    "an empty spec": lambda m: change(m.options, quantSpec=[]),
    "a bias without a scale": lambda m: change(m.bias, quantization=None),
    "a bias of scale 0": lambda m: change(m.bias.quantization, scale=[0.0], zeroPoint=[0]),
    "debugging": lambda m: change(m.operator, debugMetadataIndex=3),
    "other metadata": lambda m: change(m.model, metadata=[table("Metadata", name="note")]),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_what_cannot_change_results_changes_nothing(name, tmp_path):
    def compiled(layer):
        (tmp_path / "m.tflite").write_bytes(packed(layer.model))
        return snugfit.compile(tmp_path / "m.tflite").files["m_constants.c"]

    HARMLESS[name](layer := Layer())
    assert compiled(layer) == compiled(Layer())


@pytest.mark.parametrize(
    "kind",
    [
        *("Model", "SubGraph", "SignatureDef", "Buffer", "Tensor", "QuantizationParameters"),
        *("OperatorCode", "Operator", "FullyConnectedOptions", "TransposeOptions"),
    ],
)
def test_a_field_of_a_later_schema_is_refused(kind, refusal, monkeypatch):
    slot = len(TABLES[kind])

    def end(builder):
        builder.PrependInt32Slot(slot, 1, 0)
        return builder.EndObject()

    monkeypatch.setattr(tflite, f"{kind}Start", lambda builder: builder.StartObject(slot + 1))
    monkeypatch.setattr(tflite, f"{kind}End", end)
    net = Network()
    y = net.transpose(net.fully_connected(net.input((2, 4)), 3), (1, 0))
    content = write_subgraphs([net.subgraph(y)], ["main"])
    assert f"unknown field {slot} of {kind}" in refusal(content)


def test_an_unknown_version_is_refused_inside_a_branch(refusal):
    net = Network()
    x, condition = net.input((2,), "float32"), plain_input(net, (), "bool")
    sides = (lambda net, x, code=code: [apply(net, code, x)] for code in ("ABS", "NEG"))
    branch(net, condition, [x], *sides)
    model = unpacked(net.to_bytes())
    model.operatorCodes[-1].version = 7
    assert "NEG with version 7" in refusal(packed(model))


def test_an_unknown_version_is_named_though_the_shapes_are_open(refusal):
    layer = Layer()
    layer.code.version, layer.y.shapeSignature = 99, [-1, -1]
    assert "FULLY_CONNECTED with version 99" in refusal(packed(layer.model))


@pytest.mark.parametrize(
    ("code", "options_table", "options", "name"),
    [
        ("CAST", "CastOptions", {"OutDataType": tflite.TensorType.INT8}, "out_data_type"),
        ("ABS", "AddOptions", {"FusedActivationFunction": 1}, "fused_activation_function"),
    ],
)
def test_an_option_that_the_rule_passes_over_is_refused(
    code, options_table, options, name, refusal
):
    net = Network()
    inputs, outputs = [net.input((2,), "float32")], [net.tensor((2,), "float32")]
    net.operator(code, inputs, outputs, options_table, **options)
    assert f"{code} with the option {name}" in refusal(net.to_bytes())


def test_masks_that_overrule_other_options_do_not_refuse_them(tmp_path):
    net = Network()
    net.strided_slice(net.input((4,), "float32"), np.s_[1:,])
    net.operators[0].options["Offset"] = True
    assert_computes(net, tmp_path, [np.float32([1, 2, 3, 4])], [np.float32([2, 3, 4])])


def test_a_variable_with_data_is_refused(refusal):
    net = Network()
    total = constant(net, [1, 2])
    total.variable = True
    apply(net, "ADD", net.input((2,), "float32"), total)
    assert "initial data in the variable" in refusal(net.to_bytes())


@pytest.mark.parametrize("code", LAYERS)
def test_scales_along_another_axis_than_the_channels_are_refused(code, refusal):
    layer = Layer(code)
    layer.weights.quantization.quantizedDimension = 1
    assert "scales along axis 1" in refusal(packed(layer.model))


@pytest.mark.parametrize("code", LAYERS)
@pytest.mark.parametrize("field", ["scale", "zeroPoint"])
def test_a_bias_that_is_not_in_the_sums_units_is_refused(code, field, refusal):
    layer = Layer(code)
    parameters = layer.bias.quantization
    wrong = {"scale": parameters.scale * np.float32([1, 1, 2, 1]), "zeroPoint": [0, 0, 9000, 0]}
    change(parameters, **{field: wrong[field]})
    assert re.search("bias .* needs its input's scale times", refusal(packed(layer.model)))


@pytest.mark.needs_tflm
@pytest.mark.parametrize("bias_type", ["FLOAT32", "INT32", "INT64"])
@pytest.mark.parametrize(
    ("code", "options_table"),
    [("FULLY_CONNECTED", "FullyConnectedOptions"), ("CONV_2D", "Conv2DOptions")],
)
def test_int16_sums_without_a_bias_round_as_their_type_says(
    code, options_table, bias_type, tmp_path
):
    net = Network(1)
    options = {"QuantizedBiasType": getattr(tflite.TensorType, bias_type)}
    middle = ()
    if code == "CONV_2D":
        middle, options = (1, 1), options | {"StrideH": 1, "StrideW": 1}
    x = layers.new_input(net, (20, *middle, 9), "int16")
    weights = layers.weights(net, (30, *middle, 9), "int8", 9)
    y = layers.activation(net, (20, *middle, 30), "int16", reach=3)
    net.operator(code, [x, weights], [y], options_table, **options)
    assert_matches_tflm(net, tmp_path)


@pytest.fixture
def open_batch(tmp_path):
    net = Network()
    x = net.input((3, 1), "float32", name="x")
    y = apply(net, "NEG", x)
    x.open_axes = y.open_axes = (0,)
    return net.save(tmp_path / "m.tflite")


def test_an_open_first_axis_keeps_its_recorded_length(open_batch, tmp_path):
    assert read_model(open_batch).bound_axes == (BoundAxis("x", 0, 3),)
    snugfit.compile(open_batch).write(tmp_path / "m")
    result = run_library(tmp_path / "m", "m", [np.float32([1, 2, 3])], [12])
    assert result == np.float32([-1, -2, -3]).tobytes()
    verified(open_batch)


def test_the_user_may_give_an_open_first_axis_another_length(open_batch):
    (model,) = plan_models(open_batch, shapes={"x": "5x1"}).models
    assert (model.outputs[0].shape, model.imported.bound_axes) == ((5, 1), ())
