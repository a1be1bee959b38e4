"""A small file that asks for much is refused, before the memory or the time is spent."""

import numpy as np
import pytest

from snugfit.errors import InputError
from snugfit.frontends import Request
from snugfit.frontends.onnx import read_onnx
from tests.onnx_frontend.running import parse, saved
from tests.support.reading import read_graph

SIDE = 16_000
CONSTANTS = {
    "square": [SIDE, SIDE],
    "row": [1, SIDE],
    "column": [SIDE, 1],
    "large": [2500, 2500],
    "larger": [3000, 3000],
    "filter": [[[[1.0, 2.0]]]],
    "long": [2**24],
    "mebibyte": [512, 512],
    "pads": [0, 0, SIDE - 1, SIDE - 1],
    "one": [[1.0]],
    "pair": [0.0, 1.0],
    "zero": 0,
    "unit": 1,
    "side": SIDE,
    "most": 2**24,
    "turns": 256,
    "yes": True,
}
VECTORS = "r = ConstantOfShape (row) c = ConstantOfShape (column)"
INDICES = "i = Range (zero, side, unit) z = Mul (i, zero)"
REPEATED = " ".join(f"a{n + 1} = Sin (a{n})" for n in range(100))
CONVOLVED = " ".join(f"a{n + 1} = Conv (a{n}, filter)" for n in range(8))
DOUBLED = " ".join(f"a{n + 1} = Concat <axis = {n % 2}> (a{n}, a{n})" for n in range(28))


def loop(name, body):
    """Its scan output's length is known only by unrolling it."""
    return f"""{name} = Loop (turns, yes) <body = {name}_body (int64 {name}_i, bool {name}_c)
        => (bool {name}_d, float[] {name}_s) {{
            {name}_d = Less ({name}_i, turns) {body} {name}_s = Identity ({body.split()[0]})
        }}>"""


# Each makes `y`, given `x` of that shape.
GREEDY = {
    "ConstantOfShape": ([1], "c = ConstantOfShape (square) y = Add (c, x)"),
    "weights": ([1, 2500], "c = ConstantOfShape (large) y = MatMul (x, c)"),
    "a folded constant": ([1], "c = ConstantOfShape (larger) s = ReduceSum (c) y = Add (s, x)"),
    "batch": ([1024, 1, 2, 16], f"a0 = Relu (x) {CONVOLVED} y = Relu (a8)"),
    "Expand": ([1], "c = Expand (one, square) y = Add (c, x)"),
    "Tile": ([1], "c = Tile (one, square) y = Add (c, x)"),
    "Range": ([1], "c = Range (zero, most, unit) y = Gather (x, c)"),
    "Pad": ([1], "c = Pad (one, pads) y = Add (c, x)"),
    "Pad by edges": ([1], 'c = Pad <mode = "edge"> (one, pads) y = Add (c, x)'),
    "Resize": ([1], "c = Resize (one, , , square) y = Add (c, x)"),
    "linear Resize": ([1], 'c = Resize <mode = "linear"> (one, , , square) y = Add (c, x)'),
    "Resize's table": ([3], "y = Resize (x, , , long)"),
    "OneHot": ([1], f"{INDICES} c = OneHot (i, side, pair) y = Add (c, x)"),
    "EyeLike": ([SIDE, SIDE], "y = EyeLike (x)"),
    "Trilu": ([SIDE, SIDE], "y = Trilu (x)"),
    "Hardmax": ([2**24], "y = Hardmax (x)"),
    "HannWindow": ([1], "c = HannWindow (most) y = Add (c, x)"),
    "broadcasting": ([1], f"{VECTORS} s = Add (r, c) y = Add (s, x)"),
    "Where": ([1], f"{VECTORS} s = Where (yes, r, c) y = Add (s, x)"),
    "MatMul": ([1], f"{VECTORS} s = MatMul (c, r) y = Add (s, x)"),
    "Gather": ([1], f"{VECTORS} {INDICES} s = Gather (r, z) y = Add (s, x)"),
    "doubling": ([1], f"a0 = Identity (one) {DOUBLED} y = Add (a28, x)"),
    "functions": ([1], f"a0 = ConstantOfShape (mebibyte) {REPEATED} y = Add (a100, x)"),
    "loops": ([1], loop("y", loop("b", loop("a", "s = Sin (x)")))),
}


def greedy(name):
    shape, body = GREEDY[name]
    return parse(f"net (float{shape} x) => (float[] y) {{ {body} }}", **CONSTANTS)


@pytest.mark.parametrize("name", GREEDY)
def test_work_is_refused_before_it_is_done(name, tmp_path, peak_memory):
    with pytest.raises(InputError, match="past the limit"):
        read_onnx(greedy(name).SerializeToString(), Request(folder=tmp_path))
    assert peak_memory() < 100 * 2**20


def test_a_long_window_of_channels_takes_few_operators(tmp_path):
    text = "net (float[1, 1000000, 1] x) => (float[] y) { y = LRN <size = 1000000> (x) }"
    assert len(read_graph(saved(parse(text), tmp_path)).operators) < 200


def test_scalings_do_not_merge_into_a_larger_constant(tmp_path):
    text = "net (float[50, 60] x) => (float[] y) { a = Mul (x, r) b = Add (a, r) y = Mul (b, c) }"
    graph = read_graph(saved(parse(text, r=np.full((1, 60), 2.0), c=np.ones((50, 1))), tmp_path))
    assert max(tensor.count for tensor in graph.tensors if tensor.data is not None) == 60


def test_the_limits_grow_with_the_file(tmp_path):
    text = "net (float[1] x) => (float[] y) { c = Expand (w, shape) y = Add (c, x) }"
    shape = [20, 2**20]
    with pytest.raises(InputError, match="past the limit"):
        read_graph(saved(parse(text, w=[1.0], shape=shape), tmp_path))
    graph = read_graph(saved(parse(text, w=np.ones(2**20), shape=shape), tmp_path))
    assert graph.outputs[0].shape == tuple(shape)


def calling(functions):
    header = '<domain: "local", opset_import: ["" : 19, "local" : 1]>'
    bodies = (f"{header} F{n} (x) => (y) {{ {body} }}" for n, body in enumerate(functions))
    return parse("net (float[4] x) => (float[4] y) { y = local.F0 (x) }" + " ".join(bodies))


def test_a_function_that_calls_itself_is_refused(tmp_path):
    with pytest.raises(InputError, match="nesting"):
        read_graph(saved(calling(["y = local.F0 (x)"]), tmp_path))


def test_nested_functions_are_counted_before_any_is_expanded(tmp_path):
    doubling = [f"a = local.F{n} (x) y = local.F{n} (a)" for n in range(1, 15)]
    with pytest.raises(InputError, match="number of nodes"):
        read_graph(saved(calling([*doubling, "y = Add (x, undefined)"]), tmp_path))
