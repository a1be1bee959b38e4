"""Every attribute, input and version of a node is obeyed, or refused by name."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import snugfit
from snugfit.errors import InputError
from snugfit.frontends import Request, read_model
from snugfit.frontends.imported import BoundAxis
from snugfit.frontends.onnx import RULES, versions
from tests.onnx_frontend.running import (
    agree,
    parse,
    random_inputs,
    run_compiled,
    run_reference,
    saved,
)
from tests.support.reading import read_graph

CONSTANTS = {
    "w": [[[1.0]]],
    "w3": [[[1.0, 2.0, 4.0]]],
    "axis": [1],
    "s": 0.1,
    "z": np.uint8(0),
    "chance": 1 / 256,
}


def model(body, opset=19, x="float[1, 1, 8]", y="float[]", **constants):
    return parse(f"net ({x} x) => ({y} y) {{ {body} }}", opset, **CONSTANTS, **constants)


@pytest.mark.parametrize(
    ("opset", "body", "message"),
    [
        (1, "y = Reshape <shape = [8]> (x)", "is of opset 1, and is supported from opset 5"),
        (6, "y = Add <broadcast = 1, axis = 0> (x, w)", "is of opset 6"),
        (6, "y = PRelu (x, w)", "is of opset 6"),
        (99, "y = Relu (x)", "has opset 99"),
        (19, "y = Relu <novel = 1> (x)", "the attribute 'novel'"),
        (13, "y = Clip <min = 0.0> (x, s)", "'min', which it lacks in opset 13"),
        (18, "y = ReduceMax <axes = [2]> (x, axis)", "'axes', which it lacks in opset 18"),
        (13, "y = ReduceMax (x, axis)", "takes at most 1 in opset 13"),
        (19, "y = Softmax <axis = 1, axis = 2> (x)", "the attribute 'axis' twice"),
        (19, "w = Neg (x) y = Neg (w)", "'w' is defined twice"),
        (19, "y = LpNormalization <p = 3> (x)", "has p 3"),
        (
            19,
            """q = QuantizeLinear (x, s, z) r = com.microsoft.QLinearSigmoid (q, s, z, s, z, w)
            y = DequantizeLinear (r, s, z)""",
            "input 5, 'w'",
        ),
        (19, 'y = Conv <auto_pad = "VALID", pads = [1, 1]> (x, w3)', "pads that contradict"),
        (
            19,
            "y = MaxPool <kernel_shape = [3], strides = [2], ceil_mode = 1, "
            'auto_pad = "VALID"> (x)',
            "ceil_mode under auto_pad VALID",
        ),
        (
            19,
            'y = ConvTranspose <strides = [3], auto_pad = "SAME_UPPER"> (x, w)',
            "an output of 24 where its filter covers 22",
        ),
        (
            19,
            "y = ConvTranspose <strides = [3], output_shape = [24]> (x, w)",
            "an output of 24 where its filter covers 22",
        ),
        (10, "y = ConvTranspose <strides = [2], output_shape = [16]> (x, w3)", "opset 10"),
    ],
)
def test_what_is_not_followed_is_refused_by_name(opset, body, message, tmp_path):
    with pytest.raises(InputError, match=message):
        snugfit.compile(saved(model(body, opset), tmp_path))


def test_an_unknown_ir_version_or_contrib_opset_is_named(tmp_path):
    newer = model("y = com.microsoft.QuantizeLinear (x, s, z)", y="uint8[1, 1, 8]")
    newer.opset_import[1].version = 2
    with pytest.raises(InputError, match=r"opset 2 of com\.microsoft"):
        snugfit.compile(saved(newer, tmp_path))
    newer.ir_version = 99
    with pytest.raises(InputError, match="IR version 99"):
        read_graph(saved(newer, tmp_path))


def test_an_operator_that_changed_after_the_newest_known_opset_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(versions, "NEWEST_OPSET", 13)
    assert read_graph(saved(model("y = Neg (x)", 14), tmp_path)).operators
    with pytest.raises(InputError, match="Relu with the meaning that it has from opset 14"):
        snugfit.compile(saved(model("y = Relu (x)", 14), tmp_path))


def test_a_call_gives_only_attributes_that_its_function_has(tmp_path):
    text = """net (float[4] x) => (float[4] y) { y = local.F <slope = 0.5> (x) }
    <domain: "local", opset_import: ["" : 19]>
    F <alpha> (x) => (y) { y = LeakyRelu <alpha: float = @alpha> (x) }"""
    with pytest.raises(InputError, match="the attribute 'slope'"):
        snugfit.compile(saved(parse(text), tmp_path))


def test_every_standard_rule_has_a_schema_to_check_nodes_against():
    known = {schema.name for schema in onnx.defs.get_all_schemas_with_history()}
    assert {name for name in RULES if "." not in name} <= known


def by_the_text(path, inputs):
    return ReferenceEvaluator(str(path)).run(None, {"x": inputs[0]})


FOLLOWED = {
    "same_lower_past_the_filter": (
        by_the_text,
        model('y = ConvTranspose <strides = [2], auto_pad = "SAME_LOWER"> (x, w)'),
    ),
    "same_upper_cropped": (
        run_reference,
        model('y = ConvTranspose <strides = [2], auto_pad = "SAME_UPPER"> (x, w3)'),
    ),
    "odd_output_shape": (
        run_reference,
        model("y = ConvTranspose <strides = [2], output_shape = [16]> (x, w3)", 11),
    ),
    "einsum_broadcasts_its_sum": (
        by_the_text,
        model('y = Einsum <equation = "aij,ijb->ab"> (x, k)', k=np.arange(24.0).reshape(8, 1, 3)),
    ),
    "farthest_diagonal": (
        lambda path, inputs: [np.zeros_like(inputs[0])],
        model("y = Trilu (x, k)", x="float[3, 4]", k=2**63 - 1),
    ),
    "contrib_softmax_axis": (
        run_reference,
        model(
            "y = com.microsoft.QLinearSoftmax <opset = 11> (x, s, z, chance, z)",
            x="uint8[1, 3, 4]",
            y="uint8[]",
        ),
    ),
}


def test_fields_are_followed(tmp_path):
    paths = {name: saved(each, tmp_path, name) for name, (_, each) in FOLLOWED.items()}
    cases = {path: random_inputs(read_graph(path)) for path in paths.values()}
    results = run_compiled(cases, tmp_path, name="all")
    wrong = [
        name
        for name, path in paths.items()
        if not agree(results[path][0], FOLLOWED[name][0](path, cases[path])[0], steps=1)
    ]
    assert not wrong


@pytest.mark.parametrize(("opset", "expected"), [(9, [0, 0, 0]), (11, [0, 0, 1])])
def test_one_hot_counts_from_the_end_since_opset_11(opset, expected, tmp_path):
    constants = {"index": [-1], "depth": 3, "pair": [0.0, 1.0]}
    each = model(
        "h = OneHot (index, depth, pair) y = Add (x, h)", opset, "float[1, 3]", **constants
    )
    (add,) = read_graph(saved(each, tmp_path)).operators
    assert add.inputs[1].data.ravel().tolist() == expected


def test_the_axes_that_reading_binds_are_recorded(tmp_path):
    text = "net (float[n, 3] x, float[2, n, 3] state) => (float[] y) { y = Add (x, state) }"
    path = saved(parse(text), tmp_path)
    assert read_model(path).bound_axes == (BoundAxis("x", 0, 1), BoundAxis("state", 1, 1))
    assert read_model(path, Request({"x": (4, 3), "state": (2, 4, 3)})).bound_axes == ()
