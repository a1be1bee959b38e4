"""QDQ and QOperator models, as onnxruntime's quantizer writes them."""

import numpy as np
import pytest
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

from snugfit.ir.operations import MatrixProduct, Weighted
from snugfit.ir.tensor import DType, Quantization
from tests.onnx_frontend.running import (
    agree,
    kinds,
    parse,
    random_inputs,
    run_compiled,
    run_reference,
    saved,
)
from tests.support.reading import read_graph

GENERATOR = np.random.default_rng(0)
SHAPES = {"w1": (8, 3, 3, 3), "b1": (8,), "w2": (8, 1, 3, 3), "w3": (5, 16), "b3": (5,)}
NETWORK = parse(
    """net (float[1, 3, 12, 10] x) => (float[1, 5] y) {
        c = Conv <pads = [1, 1, 1, 1]> (x, w1, b1) a = Relu (c)
        d = Conv <pads = [1, 1, 1, 1], group = 8> (a, w2) s = Sigmoid (d) m = Mul (d, s)
        r = Add (m, a) l = LeakyRelu (d) j = Concat <axis = 1> (r, l)
        p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (j)
        q = AveragePool <kernel_shape = [2, 2]> (p)
        g = GlobalAveragePool (q) f = Flatten (g) y = Gemm <transB = 1> (f, w3, b3)
    }""",
    **{name: GENERATOR.standard_normal(shape) / 3 for name, shape in SHAPES.items()},
)
FORMS = {
    "qdq_int8": (QuantFormat.QDQ, QuantType.QInt8, QuantType.QInt8, False),
    "qdq_per_channel": (QuantFormat.QDQ, QuantType.QUInt8, QuantType.QInt8, True),
    "qdq_uint8": (QuantFormat.QDQ, QuantType.QUInt8, QuantType.QUInt8, False),
    "qoperator_per_channel": (QuantFormat.QOperator, QuantType.QUInt8, QuantType.QInt8, True),
    "qoperator_uint8": (QuantFormat.QOperator, QuantType.QUInt8, QuantType.QUInt8, False),
}


class Samples(quantization.CalibrationDataReader):
    def __init__(self, graph):
        self.samples = ({"x": random_inputs(graph, seed)[0]} for seed in range(8))

    def get_next(self):
        return next(self.samples, None)


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quantized")
    source = saved(NETWORK, folder)
    for name, (form, activations, weights, per_channel) in FORMS.items():
        quantization.quantize_static(
            source,
            folder / f"{name}.onnx",
            Samples(read_graph(source)),
            quant_format=form,
            activation_type=activations,
            weight_type=weights,
            per_channel=per_channel,
        )
    return {name: folder / f"{name}.onnx" for name in FORMS}


@pytest.mark.parametrize("name", FORMS)
def test_everything_between_the_ends_is_int8(name, paths):
    *inner, last = read_graph(paths[name]).operators
    assert {operator.output.dtype for operator in inner} == {DType.INT8}
    assert last.output.dtype is DType.FLOAT32
    assert kinds(paths[name]).count("Transpose") == 1


def test_results_are_within_two_steps_of_onnxruntime(paths, tmp_path):
    cases = {path: random_inputs(read_graph(path)) for path in paths.values()}
    for path, (actual,) in run_compiled(cases, tmp_path, name="all").items():
        (expected,) = run_reference(path, cases[path])
        (step,) = read_graph(path).operators[-1].inputs[0].quantization.scales
        assert np.abs(actual - expected).max() < 2.5 * step < np.ptp(expected) / 10, path.stem


SCALES = {"s": 0.5, "t": 0.03, "z": np.int8(-3), "u": np.uint8(7)}
EXACT = {
    "halves": "net (int8[256] q) => (int8[256] y) {"
    " f = Cast <to = 1> (q) x = Mul (f, quarter) y = QuantizeLinear (x, s, z) }",
    "chain": "net (int8[256] q) => (int8[256] y) {"
    " x = DequantizeLinear (q, t, z) g = HardSigmoid (x) h = QuantizeLinear (g, t, z)"
    " gate = DequantizeLinear (h, t, z) m = Mul (x, gate) y = QuantizeLinear (m, t, z) }",
    "unsigned": "net (uint8[1, 2, 4, 4] q) => (uint8[1, 2, 5, 5] y, float[1, 2, 5, 5] raw) {"
    " x = DequantizeLinear (q, t, u) r = QuantizeLinear (x, s, u) p = Pad (r, pads)"
    " y = MaxPool <kernel_shape = [2, 2]> (p) raw = Cast <to = 1> (y) }",
    "unquantized_result": "net (int8[2, 4] q) => (float[2, 3] y) {"
    " x = DequantizeLinear (q, t, z) f = DequantizeLinear (w, t, z) y = MatMul (x, f) }",
}


def exact_model(name, folder):
    weights = np.arange(12, dtype=np.int8).reshape(4, 3)
    model = parse(EXACT[name], quarter=0.25, pads=[0, 0, 1, 1] * 2, w=weights, **SCALES)
    return saved(model, folder, name)


def test_tables_moves_and_rounding_are_exact(tmp_path):
    paths = [exact_model(name, tmp_path) for name in EXACT]
    cases = {path: random_inputs(read_graph(path)) for path in paths}
    for path, outputs in run_compiled(cases, tmp_path, name="all").items():
        assert all(map(agree, outputs, run_reference(path, cases[path]))), path.stem


def test_a_cast_to_the_same_type_costs_nothing(tmp_path):
    text = """net (float[4] x) => (float[4] y) {
        q = QuantizeLinear (x, s, u) c = Cast <to = 2> (q) y = DequantizeLinear (c, s, u)
    }"""
    assert kinds(saved(parse(text, **SCALES), tmp_path)) == ["Convert", "Convert"]


def test_a_chain_of_functions_is_one_table_between_quantized_ends(tmp_path):
    path = exact_model("chain", tmp_path)
    graph = read_graph(path)
    assert kinds(path) == ["LookUp"]
    expected = Quantization((float(np.float32(0.03)),), (-3,))
    assert graph.inputs[0].quantization == graph.outputs[0].quantization == expected


@pytest.mark.parametrize("factor", [2.0, 3.0])
def test_quantized_values_are_resized_as_they_are(factor, tmp_path):
    text = """net (float[1, 2, 3, 64] x) => (uint8[] y) {
        q = QuantizeLinear (x, t, u) y = Resize <mode = "linear"> (q, "", factors)
    }"""
    path = saved(parse(text, factors=[1.0, 1.0, factor, factor], **SCALES), tmp_path)
    graph = read_graph(path)
    assert {x.output.dtype for x in graph.operators} == {DType.INT8, DType.UINT8}
    inputs = random_inputs(graph)
    assert agree(
        *run_compiled({path: inputs}, tmp_path)[path], *run_reference(path, inputs), steps=1
    )


def test_a_product_of_two_uint8_matrices_is_made_in_int8(tmp_path):
    """Only int8 has a fast kernel for those that attention computes at run time."""
    model = parse(
        "net (uint8[2, 3, 4] a, uint8[2, 4, 3] b) => (uint8[2, 3, 3] y) {"
        " y = QLinearMatMul (a, s, u, b, t, u, s, u) }",
        **SCALES,
    )
    operators = read_graph(saved(model, tmp_path, "product")).operators
    (product,) = (x for x in operators if isinstance(x.operation, MatrixProduct))
    assert {tensor.dtype for tensor in (*product.inputs, product.output)} == {DType.INT8}


def layer_types(path):
    """Of the values and weights of each layer."""
    layers = (x for x in read_graph(path).operators if isinstance(x.operation, Weighted))
    return [tuple(tensor.dtype.value for tensor in layer.inputs[:2]) for layer in layers]


def test_dynamically_quantized_layers_are_exact(tmp_path):
    text = """net (float[1, 3, 7, 5] x) => (uint8[] q, float[] y, int32[] m, float[] f, float[] g) {
        q, s, z = DynamicQuantizeLinear (x)
        c = ConvInteger <pads = [1, 1, 1, 1]> (q, w, z) y = Cast <to = 1> (c)
        m = MatMulInteger (q, v, z, middle) f = Cast <to = 1> (m)
        n = MatMulInteger (q, v, z, low) g = Cast <to = 1> (n)
    }"""
    generator = np.random.default_rng(1)
    model = parse(
        text,
        w=generator.integers(-128, 128, (5, 3, 3, 3), np.int8),
        v=generator.integers(0, 256, (5, 6), np.uint8),
        middle=np.uint8(128),
        low=np.uint8(7),
    )
    # A scale of 1 with an odd zero point, so that every other value is a tie.
    halves = np.r_[-101, 154, np.arange(-51, 52) / 2]
    samples = {"normal": generator.standard_normal(105), "halves": halves, "zeros": 0 * halves}
    cases = {
        saved(model, tmp_path, name): [np.float32(values).reshape(1, 3, 7, 5)]
        for name, values in samples.items()
    }
    for path, outputs in run_compiled(cases, tmp_path, name="all").items():
        for actual, expected in zip(outputs, run_reference(path, cases[path]), strict=True):
            assert agree(actual, expected, tolerance=0), path.stem
    assert [weights for _, weights in layer_types(path)] == ["int8", "int8", "float32"]
    results = [operator.output for operator in read_graph(path).operators]
    assert {x.name.split(":")[0] for x in results if x.dtype is DType.INT32} == {"m"}


def test_layers_between_int16_are_within_a_step(tmp_path):
    text = """net (int16[1, {depth}, 4, 5] q) => (int16[] y) {{
        x = DequantizeLinear (q, s, z) f = DequantizeLinear <axis = 0> (w, scales)
        c = Conv <pads = [1, 1, 1, 1]> (x, f, b) r = QuantizeLinear (c, t, z)
        d = DequantizeLinear (r, t, z) p = MaxPool <kernel_shape = [2, 2]> (d)
        y = QuantizeLinear (p, t, z)
    }}"""
    generator, cases = np.random.default_rng(2), {}
    for name, depth, zero, values in (
        ("symmetric", 3, 0, "int16"),
        ("shifted", 3, -9, "float32"),
        ("long", 160, 0, "float32"),
    ):
        model = parse(
            text.format(depth=depth),
            opset=21,
            w=generator.integers(-127, 128, (5, depth, 3, 3), np.int8),
            scales=generator.uniform(0.005, 0.01, 5),
            b=generator.standard_normal(5),
            s=1e-4,
            t=2e-4 * depth**0.5,
            z=np.int16(zero),
        )
        path = saved(model, tmp_path, name)
        assert layer_types(path) == [(values, "int8")]
        cases[path] = [generator.integers(-(2**15), 2**15, (1, depth, 4, 5), np.int16)]
    for path, outputs in run_compiled(cases, tmp_path, name="all").items():
        assert agree(*outputs, *run_reference(path, cases[path]), steps=1), path.stem
