"""TOPK_V2 and TopK, and the gathers that detectors have after them."""

import numpy as np
import pytest

import snugfit
from snugfit.errors import InputError
from tests.backends.any_schedule import assert_computes, refusal
from tests.models.graphs import plain_input, verified
from tests.onnx_frontend.running import kinds, parse, run_compiled, run_reference, saved
from tests.support.builds import on_cores
from tests.support.reading import read_graph
from tests.support.reference import run_litert
from tests.support.tflite_builder import Network

ONNX_TYPES = {"float32": "float"}


def add_top_k(net, x, k, index_type="int32"):
    shape = (*x.shape[:-1], k)
    values = net.tensor(shape, x.dtype, scale=x.scale, zero_point=x.zero_point)
    return net.operator("TOPK_V2", [x, net.integers(k)], [values, net.tensor(shape, index_type)])


def with_ties(random, shape, dtype):
    """Of few values, among which are the ends of the type."""
    if dtype == "float32":
        pool = np.array([-np.inf, np.inf, 0.0, -0.0, *random.normal(size=40)], dtype)
    else:
        span = np.iinfo(dtype)
        pool = random.integers(span.min, span.max, 40, dtype, endpoint=True)
        pool[:2] = span.min, span.max
    return random.choice(pool, shape)


def test_top_k_gives_what_litert_gives(tmp_path):
    net, inputs = Network(), []
    for dtype, shape, k, index_type in [
        ("int8", (1, 700), 20, "int32"),
        ("uint8", (3, 2, 130), 7, "int16"),
        ("int16", (200,), 200, "int32"),
        ("int32", (4, 9), 1, "int32"),
        ("int64", (2, 70), 8, "int32"),
        ("float32", (2, 300), 33, "int32"),
    ]:
        add_top_k(net, plain_input(net, shape, dtype), k, index_type)
        inputs.append(with_ties(net.random, shape, dtype))
    path = net.save(tmp_path / "m.tflite", [y for each in net.operators for y in each.outputs])
    actual = run_compiled({path: inputs}, tmp_path)[path]
    for ours, theirs in zip(actual, run_litert(path, inputs), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.slow
def test_any_axis_and_either_end_give_what_onnxruntime_gives(tmp_path):
    random, cases = np.random.default_rng(0), {}
    for dtype in ("float32", "int8", "uint8", "int16", "int32", "int64"):
        kind = ONNX_TYPES.get(dtype, dtype)
        for axis, largest in [(0, 1), (1, 0), (2, 1), (-1, 0), (-1, 1)]:
            shape = (5, 6, 7, 150)
            k = int(random.integers(1, shape[axis] + 1))
            model = parse(
                f"""net ({kind}[5, 6, 7, 150] x) => ({kind}[?, ?, ?, ?] y, int64[?, ?, ?, ?] i) {{
                    y, i = TopK <axis = {axis}, largest = {largest}> (x, k)
                }}""",
                k=[k],
            )
            path = saved(model, tmp_path, f"m{len(cases)}")
            cases[path] = [with_ties(random, shape, dtype)]
    for path, outputs in run_compiled(cases, tmp_path, name="all").items():
        for ours, theirs in zip(outputs, run_reference(path, cases[path]), strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)


def test_nan_comes_last(tmp_path):
    net, x = Network(), np.array([np.nan, -np.inf, 2, -np.nan, 3], np.float32)
    add_top_k(net, plain_input(net, (5,), "float32"), 4)
    order = np.array([4, 2, 1, 0], np.int32)
    assert_computes(net, tmp_path, [x], [x[order], order])


def test_counts_that_cannot_be_taken(tmp_path):
    net = Network()
    operator = add_top_k(net, net.input((2, 5)), 6)
    with pytest.raises(InputError, match="cannot take 6 along axis 1"):
        snugfit.plan(net.save(tmp_path / "m.tflite"))
    operator.inputs[1] = plain_input(net, (), "int32")
    assert "arguments computed at run time" in refusal(net)


def test_a_hundred_of_many_take_no_ram_but_their_own(tmp_path):
    net = Network()
    add_top_k(net, net.input((1, 100_000)), 100)
    assert snugfit.plan(net.save(tmp_path / "m.tflite")).ram <= 100_000 + 5 * 100 + 32


def end_to_end_head(folder, quantized):
    """As a YOLO without suppression picks its boxes, with a layer before it that rounds."""
    random = np.random.default_rng(1)

    def stored(name, real, scale):
        if not quantized:
            return f"{name} = Identity ({real})"
        return f"""{name}_q = QuantizeLinear ({real}, {scale}, zero)
            {name} = DequantizeLinear ({name}_q, {scale}, zero)"""

    weights = random.integers(-127, 128, (10, 8, 1, 1)).astype(np.int8)
    model = parse(
        f"""net (float[1, 8, 12, 12] x) => (float[1, 9, 4] y, float[1, 9] s, int64[1, 9] kind) {{
            {stored("image", "x", "fine")}
            w = DequantizeLinear (levels, tiny, zero) c = Conv (image, w)
            {stored("head", "c", "coarse")}
            flat = Reshape (head, by_anchor) turned = Transpose <perm = [0, 2, 1]> (flat)
            boxes, scores = Split <axis = 2> (turned, parts)
            best = ReduceMax <keepdims = 0> (scores, last)
            unused, anchors = TopK (best, k) column = Unsqueeze (anchors, last)
            by_side = Tile (column, sides) by_class = Expand (column, classes)
            few_boxes = GatherElements <axis = 1> (boxes, by_side)
            few_scores = GatherElements <axis = 1> (scores, by_class)
            line = Flatten (few_scores) s, place = TopK (line, k)
            kind = Mod (place, six) row = Div (place, six) rows = Unsqueeze (row, last)
            y = GatherND <batch_dims = 1> (few_boxes, rows)
        }}""",
        levels=weights, zero=np.int8(0), fine=1 / 127, tiny=1 / 200, coarse=1 / 40, k=[9], six=6,
        by_anchor=[1, 10, 144], parts=[4, 6], last=[-1], sides=[1, 1, 4], classes=[1, 9, 6],
    )  # fmt: skip
    return saved(model, folder)


def test_a_quantized_head_stays_in_integers_and_expands_no_index(tmp_path):
    path = end_to_end_head(tmp_path, quantized=True)
    graph = read_graph(path)
    inner = [tensor for tensor in graph.producers if tensor not in graph.outputs]
    assert {tensor.dtype.value for tensor in inner} == {"int8", "int64"}
    assert max(tensor.count for tensor in inner if tensor.dtype.value == "int64") <= 18
    assert "GatherElements" not in kinds(path)


@pytest.mark.slow
@pytest.mark.parametrize("cpu", on_cores("portable", "cortex-m55"))
@pytest.mark.parametrize("quantized", [False, True])
def test_heads_verify_though_their_scores_nearly_tie(quantized, cpu, tmp_path):
    verified(end_to_end_head(tmp_path, quantized), cpu=cpu, runs=12)


@pytest.mark.slow
def test_verify_notices_a_tie_that_is_broken_the_wrong_way(tmp_path, monkeypatch):
    from snugfit.backends.cpu import backend

    source_of, right, wrong = backend.source_of, "return i > j ?", "return i < j ?"
    monkeypatch.setattr(backend, "source_of", lambda used: source_of(used).replace(right, wrong))
    assert not snugfit.verify(end_to_end_head(tmp_path, quantized=True)).ok


def test_elements_are_gathered_along_any_axis(tmp_path):
    random, cases = np.random.default_rng(2), {}
    for axis, shape in [(0, (7, 3, 2)), (1, (2, 6, 5)), (2, (3, 4, 2))]:
        model = parse(
            f"""net (float[3, 4, 5] x, int32{list(shape)} i) => (float{list(shape)} y) {{
                y = GatherElements <axis = {axis}> (x, i)
            }}"""
        )
        length = 3 + axis
        inputs = random.random((3, 4, 5), np.float32), random.integers(-length, length, shape, "i4")
        cases[saved(model, tmp_path, f"m{axis}")] = inputs
    strays = saved(model, tmp_path, "strays")
    results = run_compiled({**cases, strays: (inputs[0], inputs[1] + 9)}, tmp_path, name="all")
    assert results.pop(strays) is None
    for path, (actual,) in results.items():
        np.testing.assert_array_equal(actual, run_reference(path, cases[path])[0])
