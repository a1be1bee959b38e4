"""Where a reference is wrong another is taken, with the reason; a wrong layer still fails."""

import re

import numpy as np
import pytest

import snugfit
from snugfit import codegen
from snugfit.errors import InputError
from snugfit.verification.arbitration import consult
from snugfit.verification.comparison import first_mismatch
from snugfit.verification.expectation import expect
from snugfit.verification.judgement import judge
from snugfit.verification.layers import layers_of
from tests.models.graphs import apply, branch, like, plain_input
from tests.onnx_frontend.running import parse, saved
from tests.support.internals import plan_models
from tests.support.tflite_builder import Network

pytestmark = pytest.mark.slow

REAL, TFLM = "LiteRT on real values", "TFLite Micro"
EVALUATOR = "ONNX's reference evaluator"


class Hearing:
    """The unoptimized build's layers, put to the references as they are or with damage."""

    def __init__(self, path, **options):
        plan = plan_models(path, optimize="none")
        (self.model,), (expected,) = plan.models, expect(plan, reference=False, **options)
        self.inputs, self.runs = expected.inputs, expected.references[0].runs
        self.layers = layers_of(self.model.graph)

    def verdict(self, name=None, damage=None):
        keys = [key for key, tensor in self.layers.items() if tensor.name.split(":")[0] == name]
        runs = [run | {key: damage(run[key]) for key in keys} for run in self.runs]
        references, notes = consult(self.model, self.inputs, runs)
        values = [{t: run[key] for key, t in self.layers.items() if key in run} for run in runs]
        mismatch = first_mismatch("m", self.model.graph, values, references, on_host=True)
        return mismatch, [each.name for each in references], " ".join(notes)


def off_by(steps):
    def damage(values):
        values = values.copy()
        values.flat[0] = values.flat[0] - steps if values.flat[0] > 0 else values.flat[0] + steps
        return values

    return damage


def quantized(net, shape, scale, zero_point=0, name=None, dtype="int8", **fields):
    return net.tensor(shape, dtype, name=name, scale=scale, zero_point=zero_point, **fields)


def between_dense_layers(tmp_path, middle):
    """`middle` takes the network and a tensor, and gives one that is named "middle"."""
    net = Network(1)
    x = net.fully_connected(net.input((1, 16)), 256, name="before")
    y = middle(net, x)
    y.samples = x.samples
    net.fully_connected(y, 16, name="after")
    return net.save(tmp_path / "m.tflite")


def relu6(net, x):
    net.operator("RELU6", [x], [y := quantized(net, x.shape, 6 / 255, -128, "middle")])
    return y


def add_n(net, x):
    x.zero_point = -100
    net.operator("ADD_N", [x, x], [y := like(net, x, "middle")], "AddNOptions")
    return y


def coarse_logistic(net, x):
    net.operator("QUANTIZE", [x], [coarse := quantized(net, x.shape, 8.5)])
    net.operator("LOGISTIC", [coarse], [y := quantized(net, x.shape, 1 / 256, -128, "middle")])
    return y


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    ("middle", "reason"),
    [
        (relu6, "does not rescale to the output's scale and zero point"),
        (add_n, "starts each sum from a stored 0, not from real zero"),
        (coarse_logistic, "assumes a finer input scale or another output quantization"),
    ],
)
def test_only_the_layer_that_tflm_gets_wrong_changes_reference(tmp_path, middle, reason):
    hearing = Hearing(between_dense_layers(tmp_path, middle))
    mismatch, references, notes = hearing.verdict()
    assert (mismatch, references) == (None, [TFLM, REAL])
    assert notes.endswith(f"'middle') against {REAL}, since {TFLM} {reason}.")
    for name, steps in (("middle", 3), ("after", 1)):
        assert hearing.verdict(name, off_by(steps))[0].tensor.name == name


@pytest.mark.needs_tflm
def test_a_fault_that_both_runtimes_share_does_not_pass(tmp_path):
    hearing = Hearing(between_dense_layers(tmp_path, add_n))
    mismatch, *_ = hearing.verdict("middle", lambda x: (x + 100.0).clip(-128, 127).astype(x.dtype))
    assert (mismatch.tensor.name, mismatch.reference) == ("middle", REAL)


@pytest.mark.needs_tflm
def test_the_summary_says_against_what(tmp_path):
    summary = snugfit.verify(between_dense_layers(tmp_path, coarse_logistic)).summary()
    assert f"3 layers over 3 runs, against {TFLM}, {REAL} and the unoptimized build" in summary
    assert "Compared operator 2 (LOGISTIC 'middle')" in summary


@pytest.mark.needs_tflm
@pytest.mark.parametrize(("state", "zero_point"), [("int16", 0), ("int8", -40)])
def test_an_svdf_is_held_to_its_activation_and_its_rounded_state(tmp_path, state, zero_point):
    net = Network(2)

    def weights(shape, dtype, scale):
        data = net.random.integers(-127, 128, shape).astype(dtype)
        return quantized(net, shape, scale, dtype=dtype, data=data)

    net.inputs = [x := quantized(net, (2, 6), 0.01, 3)]
    history = quantized(net, (2, 8 * 5), 0.02, zero_point, dtype=state, variable=True)
    constants = [weights((8, 6), "int8", 0.02), weights((8, 5), state, 0.01)]
    inputs = [x, *constants, weights((4,), "int32", 0.02 * 0.01), history]
    y = quantized(net, (2, 4), 0.02, -20, "y")
    net.operator("SVDF", inputs, [y], "SVDFOptions", Rank=2, FusedActivationFunction=1)
    hearing = Hearing(net.save(tmp_path / "m.tflite"), runs=20)
    assert hearing.verdict()[:2] == (None, [REAL])
    assert hearing.verdict("y", off_by(3))[0].tensor.name == "y"


@pytest.mark.needs_tflm
def test_a_refusal_is_quoted_and_spares_the_layers_that_need_that_runtime(tmp_path):
    def deep(net, x):
        for _ in range(8):
            x = net.fully_connected(x, 64)
        x.name = "deep"
        return [x]

    def deep_like(net, x):
        return [net.add(x, x, like=outputs[0])]

    outputs = []
    net = Network(3)
    x, condition = net.input((1, 64)), plain_input(net, (1,), "bool")
    (y,) = branch(net, condition, [x], lambda *a: outputs.extend(deep(*a)) or outputs, deep_like)
    signs = apply(net, "SIGN", net.input((4,), "float32"))
    path = net.save(tmp_path / "m.tflite", [y, signs])
    mismatch, references, notes = Hearing(path, runs=20).verdict()
    assert (mismatch, references) == (None, ["LiteRT", TFLM])
    assert re.search(rf"SIGN .* against LiteRT, since {TFLM} cannot run it \(.*SIGN", notes)
    assert "(IF " not in notes


def windows(operator, attributes, weights=""):
    return f"""g (float[1,2,8,7] x) => (float[] y) {{
        r = Tanh(x)
        p = {operator} <kernel_shape=[2,2], {attributes}> (r{weights})
        y = Sin(p)
    }}"""


def backward_slice(dtype):
    text = """g (float[3] x) => (float[] y) {
        z = Slice(x, starts, ends, axes, steps)
        y = Concat <axis=0> (x, z)
    }"""
    numbers = {"starts": -1, "ends": np.iinfo(dtype).max, "axes": 0, "steps": -1}
    return parse(text, **{name: np.array([n], dtype) for name, n in numbers.items()})


LOOP = """Loop(n, "", x) <body = b (int64 i, bool c, float[1] v) => (bool d, float[1] w) {
    w = Add(v, one)
    s = Squeeze(w)
    d = Less(s, one)
}>"""
NESTED_LOOP = f"""g (float[1] x, bool c0) => (float[1] y) {{
    y = If(c0) <then_branch = t () => (float[1] a) {{ a = {LOOP} }},
                else_branch = e () => (float[1] z) {{ z = {LOOP} }}>
}}"""
FILTERS = np.random.default_rng(0).normal(size=(2, 2, 2, 2))
DILATED = 'dilations=[2,3], strides=[3,1], auto_pad="SAME_{}"'
MISREAD = {
    "loop": (parse(f"g (float[1] x) => (float[] y) {{ y = {LOOP} }}", n=5, one=1.0), "Loop"),
    "nested loop": (parse(NESTED_LOOP, n=5, one=1.0), "Loop"),
    "slice": (backward_slice(np.int64), "backward Slice"),
    "int32 slice": (backward_slice(np.int32), "backward Slice"),
    "average": (parse(windows("AveragePool", DILATED.format("UPPER"))), "SAME"),
    "maximum": (parse(windows("MaxPool", DILATED.format("LOWER"))), "SAME"),
    "norm": (parse(windows("LpPool", DILATED.format("LOWER"))), "SAME"),
    "convolution": (parse(windows("Conv", DILATED.format("UPPER"), ", w"), w=FILTERS), "SAME"),
    "long stride": (parse(windows("AveragePool", 'strides=[4,4], auto_pad="SAME_UPPER"')), "SAME"),
    "transposed": (
        parse(windows("ConvTranspose", 'strides=[3,3], auto_pad="SAME_LOWER"', ", w"), w=FILTERS),
        f"against {EVALUATOR}, since onnxruntime",
    ),
}


@pytest.mark.parametrize("name", MISREAD)
def test_where_onnxruntime_departs_from_onnx(tmp_path, name):
    model, reason = MISREAD[name]
    hearing = Hearing(saved(model, tmp_path))
    mismatch, _, notes = hearing.verdict()
    assert mismatch is None
    assert reason in notes
    assert hearing.verdict("y", off_by(0.01))[0].tensor.name.startswith("y")


def test_a_shape_that_onnxruntime_gets_wrong_goes_to_the_evaluator(tmp_path):
    text = """g (float[3] x) => (float[] y) {
        ends = Unsqueeze(largest, first)
        z = Slice(x, back, ends, first, back)
        c = Concat <axis=0> (x, z)
        y = Sin(c)
    }"""
    model = parse(text, largest=2**63 - 1, first=[0], back=[-1])
    mismatch, _, notes = Hearing(saved(model, tmp_path)).verdict()
    assert mismatch is None
    assert f"against {EVALUATOR}, since onnxruntime gives 6 elements, not 3" in notes


def test_undefined_results_are_exempt_and_their_neighbours_are_not(tmp_path):
    text = """g (float[1,1,2,2] x) => (uint8[] y, float[] largest) {
        y = Cast <to=2> (x)
        largest = MaxPool <kernel_shape=[2,1]> (x)
    }"""
    x = np.reshape([7.5, -3, 300, np.nan], (1, 1, 2, 2))
    hearing = Hearing(saved(parse(text), tmp_path), inputs={"x": x}, runs=1)
    mismatch, _, notes = hearing.verdict()
    assert mismatch is None
    assert "(Cast 'y') against the unoptimized build alone where it is given NaN or" in notes
    assert hearing.verdict("y", off_by(1))[0].tensor.name.startswith("y")


def test_nan_exempts_only_the_results_that_it_reaches(tmp_path):
    text = """g (float[1,1,4,4] x) => (int64[] y, float[] largest) {
        y = ArgMax <axis=3> (x)
        largest = MaxPool <kernel_shape=[2,2], pads=[1,0,0,1]> (x)
    }"""
    x = np.append(np.arange(15.0), np.nan).reshape(1, 1, 4, 4)
    hearing = Hearing(saved(parse(text), tmp_path), inputs={"x": x}, runs=1)
    assert hearing.verdict()[0] is None
    for name in ("y", "largest"):
        assert hearing.verdict(name, off_by(1))[0].tensor.name.startswith(name)


def lone(code, source, result, table=None, **options):
    """A network of one operator. Each side is what `quantized` takes after the network."""
    net = Network()
    net.inputs = [quantized(net, *each) for each in source]
    net.operator(code, net.inputs, [quantized(net, *result)], table, **options)
    return net


def long_softmax():
    sides = [((1, 1000), scale, 0, name, "int16") for scale, name in ((1e-3, "x"), (2**-15, "y"))]
    return lone("SOFTMAX", sides[:1], sides[1], "SoftmaxOptions", Beta=1.0)


def wide_maximum():
    sides = [((8,), scale, 0, name, "int32") for scale, name in ((0.1, "a"), (0.1, "b"))]
    return lone("MAXIMUM", sides, ((8,), 0.2, 0, "y", "int32"))


def lacked_by_each_runtime():
    sides = [((256,), 2e-4, 0, name, "int16") for name in "abz"]
    net = lone("SQUARED_DIFFERENCE", sides[:2], sides[2])
    net.operator("GELU", net.operators[0].outputs, [quantized(net, (256,), 1e-4, 0, "y", "int16")])
    return net


def folded_rounding():
    net = Network()
    net.inputs = [x := quantized(net, (64,), 0.01)]
    net.operator("QUANTIZE", [net.constant((64,), "float32")], [q := quantized(net, (64,), 0.2)])
    net.operator("MAXIMUM", [x, q], [quantized(net, (64,), 0.01, 0, "y")])
    return net


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    ("network", "steps"),
    [(long_softmax, 20), (wide_maximum, 2000), (lacked_by_each_runtime, 3), (folded_rounding, 3)],
)
def test_rounding_passes_and_a_larger_error_does_not(tmp_path, network, steps):
    hearing = Hearing(network().save(tmp_path / "m.tflite"))
    assert hearing.verdict()[0] is None
    assert hearing.verdict("y", off_by(steps))[0].tensor.name == "y"


@pytest.mark.needs_tflm
def test_values_that_float32_cannot_tell_apart_may_compare_either_way(tmp_path):
    sides = [((64, 64), 0.001, 0, "a"), ((64, 64), 0.003, 0, "b")]
    net = lone("GREATER", sides, ((64, 64), None, 0, "y", "bool"))
    hearing = Hearing(net.save(tmp_path / "m.tflite"))
    assert hearing.verdict()[:2] == (None, [REAL])
    assert hearing.verdict("y", np.logical_not)[0].tensor.name == "y"


def test_a_table_is_held_to_litert_and_its_steepest_part_to_real_values(tmp_path):
    net = Network()
    x, y = (quantized(net, (4096,), 1 / 4096, name=name, dtype="int16") for name in "xy")
    net.inputs = [x]
    net.operator("LOG", [x], [y])
    hearing = Hearing(net.save(tmp_path / "m.tflite"), inputs={"x": 2047 - np.arange(4096)}, runs=1)
    assert hearing.verdict()[:2] == (None, [REAL])
    assert hearing.verdict("y", off_by(50))[0].tensor.name == "y"


@pytest.mark.parametrize(
    ("suffix", "against"),
    [pytest.param("tflite", TFLM, marks=pytest.mark.needs_tflm), ("onnx", "onnxruntime")],
)
def test_a_kernel_that_is_wrong_in_every_build_fails(tmp_path, monkeypatch, suffix, against):
    if suffix == "tflite":
        path = between_dense_layers(tmp_path, relu6)
    else:
        path = saved(MISREAD["long stride"][0], tmp_path, "m")

    def emit(plan, probe=False):
        """The last kernel flips a bit: the lowest of an int8, or the sign of a float."""
        files = original(plan, probe)
        byte, bit = (0, 1) if suffix == "tflite" else (3, 128)
        calls = r"(?s).*\(&m_step\d+,[^;]*,\s*([^,;]*)\);"
        flip = rf"\g<0> ((uint8_t *)(\1))[{byte}] ^= {bit};"
        return files | {"m.c": re.sub(calls, flip, files["m.c"], count=1)}

    original = codegen.emit
    monkeypatch.setattr(codegen, "emit", emit)
    result = snugfit.verify(path, optimize="none", runs=1)
    assert (result.failure, result.mismatch.reference) == (None, against)


def test_layers_are_found_however_far_an_uncut_run_drifts(tmp_path):
    """Halves round up in one and to even in the other, and later layers magnify the step."""
    random, lines, constants = np.random.default_rng(0), [], {"zero": np.int8(0), "one": 1.0}
    lines += ["q0 = QuantizeLinear(x, fine, zero)", "d0 = DequantizeLinear(q0, fine, zero)"]
    for n in range(1, 13):
        constants[f"v{n}"] = random.integers(-1, 2, (8, 8, 3, 3), np.int8)
        lines += [
            f"w{n} = DequantizeLinear(v{n}, half, zero)",
            f"c{n} = Conv <pads=[1,1,1,1]> (d{n - 1}, w{n})",
            f"q{n} = QuantizeLinear(c{n}, fine, zero)",
            f"d{n} = DequantizeLinear(q{n}, fine, zero)",
        ]
    text = "g (float[1,8,6,6] x) => (float[] d12) {" + "\n".join(lines) + "}"
    hearing = Hearing(saved(parse(text, fine=1 / 64, half=0.5, **constants), tmp_path))
    assert hearing.verdict() == (None, ["onnxruntime"], "")
    assert hearing.verdict("q11", off_by(3))[0].tensor.name.startswith("q11")


def quotients(tmp_path, suffix):
    if suffix == "onnx":
        text = "g (int32[2] a, int32[2] b) => (int32[2] y) { y = Div(a, b) }"
        return saved(parse(text), tmp_path, "m")
    net = Network()
    apply(net, "FLOOR_DIV", *(plain_input(net, (2,), "int32", name) for name in "ab"))
    return net.save(tmp_path / "m.tflite")


@pytest.mark.parametrize("suffix", ["tflite", "onnx"])
def test_an_error_that_the_reference_gives_too_is_agreement(tmp_path, suffix):
    result = snugfit.verify(quotients(tmp_path, suffix), inputs={"b": [[1, 2], [3, 0], [5, 6]]})
    assert (result.problems, result.runs) == ((), 2)
    assert "so 1 of 3 gave nothing to compare" in result.summary()


def test_nothing_is_verified_if_every_run_returns_an_error(tmp_path):
    with pytest.raises(InputError, match=r"as in LiteRT, which leaves nothing.*--input"):
        snugfit.verify(quotients(tmp_path, "tflite"), inputs={"b": [1, 0]}, runs=1)


@pytest.mark.parametrize("reference", [True, False])
def test_a_computed_divisor_that_is_zero_by_chance(tmp_path, reference):
    text = """g (int32[1] a, bool[1] p, bool[1] q) => (int32[1] y) {
        differ = Xor(p, q)
        b = Cast <to=6> (differ)
        y = Div(a, b)
    }"""
    result = snugfit.verify(saved(parse(text), tmp_path), runs=1, reference=reference)
    assert (result.problems, result.runs) == ((), 1)


def test_an_error_on_one_side_only_fails(tmp_path, monkeypatch):
    def rewrite(pattern, replacement):
        def emit(plan, probe=False):
            return {n: re.sub(pattern, replacement, c) for n, c in original(plan, probe).items()}

        monkeypatch.setattr(codegen, "emit", emit)

    plan, original = plan_models(quotients(tmp_path, "tflite"), optimize="none"), codegen.emit
    expected = expect(plan, inputs={"b": [[1, 2], [3, 0]]})
    rewrite(r"return status;", "return 0;")
    assert "return an error, the program returned 0" in judge(plan, expected).failure
    rewrite(r"return 0;\n}\n$", "return 9;\n}\n")
    assert "status 9 on run 1, and no reference fails" in expect(plan)[0].failure
