"""Small float networks, against onnxruntime, and the graphs that they become."""

import numpy as np
import pytest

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


def weights(*shape):
    return GENERATOR.standard_normal(shape) / 3


def between_convolutions(middle, channels=8, opset=19, **constants):
    """`middle` makes `b` of `a`, which is [1, 8, 6, 10]."""
    text = f"""net (float[1, 3, 6, 10] x) => (float[n, c, h, w] y) {{
        a = Conv <pads = [1, 1, 1, 1]> (x, first)
        {middle}
        y = Conv (b, second)
    }}"""
    layers = {"first": weights(8, 3, 3, 3), "second": weights(4, channels, 1, 1)}
    return parse(text, opset, **layers, **constants)


def normal(*shape):
    return {"scale": weights(*shape), "bias": weights(*shape)}


STATISTICS = {**normal(8), "mean": weights(8), "variance": np.abs(weights(8))}
BATCH_NORM = "BatchNormalization ({}, scale, bias, mean, variance)"

# Nothing in these needs a transpose but the input and the output.
UNTRANSPOSED = {
    "batch_norm": between_convolutions(f"n = {BATCH_NORM.format('a')} b = Relu (n)", **STATISTICS),
    "scaled_batch_norm": between_convolutions(
        f"r = Relu (a) n = {BATCH_NORM.format('r')} m = Mul (n, k) s = Add (k, m) b = Relu (s)",
        k=weights(8, 1, 1),
        **STATISTICS,
    ),
    "shared_convolution": between_convolutions(
        f"n = {BATCH_NORM.format('a')} r = Relu (n) s = Add (r, n) b = Mul (s, a)", **STATISTICS
    ),
    "excitation": between_convolutions(
        "p = GlobalAveragePool (a) e = Conv (p, w) g = HardSigmoid (e) b = Mul (a, g)",
        w=weights(8, 8, 1, 1),
    ),
    "spatial_attention": between_convolutions(
        """m = ReduceMean (a, axes) n = ReduceMax (a, axes) j = Concat <axis = 1> (m, n)
        e = Conv (j, w) b = Mul (a, e)""",
        axes=[1],
        w=weights(1, 2, 1, 1),
    ),
    "split_and_join": between_convolutions(
        "l, r = Split <axis = 1, num_outputs = 2> (a) t = Tanh (r) b = Concat <axis = 1> (t, l, a)",
        channels=16,
    ),
    "every_other_channel": between_convolutions(
        """p = Reshape (a, pairs) t = Transpose <perm = [1, 0, 2]> (p) h = Reshape (t, halves)
        b = Gather (h, one)""",
        channels=4,
        pairs=[4, 2, 60],
        halves=[2, 1, 4, 6, 10],
        one=1,
    ),
    "padded_pool": between_convolutions(
        """p = Pad (a, pads)
        b = AveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 0], count_include_pad = 1> (p)""",
        pads=[0, 0, 1, 0, 0, 0, 2, 1],
    ),
    "reflection": between_convolutions(
        'b = Pad <mode = "reflect"> (a, pads)', pads=[0, 0, 1, 2, 0, 0, 2, 1]
    ),
    "edge": between_convolutions(
        'b = Pad <mode = "edge"> (a, pads)', pads=[0, 0, 1, 0, 0, 0, 1, 1]
    ),
    "nearest": between_convolutions('b = Resize (a, "", scales)', scales=[1.0, 1, 2, 3]),
    "uneven_nearest": between_convolutions('b = Resize (a, "", scales)', scales=[1, 1, 1.7, 0.6]),
    "linear": between_convolutions(
        'b = Resize <mode = "linear"> (a, "", "", sizes)', sizes=[1, 8, 13, 7]
    ),
    "old_resize": between_convolutions("b = Resize (a, s)", opset=10, s=[1, 1, 0.6, 1.5]),
    "old_upsample": between_convolutions(
        'b = Upsample <mode = "linear"> (a, s)', opset=9, s=[1.0, 1, 2, 2]
    ),
    "transposed": between_convolutions(
        "b = ConvTranspose <strides = [2, 2], group = 2, pads = [1, 0, 0, 1]> (a, w)",
        channels=6,
        w=weights(8, 3, 3, 2),
    ),
    "channel_softmax": between_convolutions("b = Softmax <axis = 1> (a)"),
    "instance_norm": between_convolutions(
        "b = InstanceNormalization (a, scale, bias)", **normal(8)
    ),
    "group_norm": between_convolutions(
        "b = GroupNormalization <num_groups = 2> (a, scale, bias)", opset=21, **normal(8)
    ),
    "response_norm": between_convolutions("b = LRN <size = 5, alpha = 0.5> (a)"),
    "channels_last_block": between_convolutions(
        """t = Transpose <perm = [0, 2, 3, 1]> (a) n = LayerNormalization (t, scale, bias)
        m = MatMul (n, w) s = Add (m, bias) g = Gelu (s)
        b = Transpose <perm = [0, 3, 1, 2]> (g)""",
        opset=20,
        w=weights(8, 8),
        **normal(8),
    ),
    "log_sum_exp": between_convolutions("b = ReduceLogSumExp (a, axes)", axes=[2]),
    "running_sum": between_convolutions("b = CumSum <reverse = 1> (a, axis)", axis=3),
}

OTHERS = {
    "shuffle": between_convolutions(
        """g = Reshape (a, groups) t = Transpose <perm = [0, 2, 1, 3, 4]> (g)
        s = Shape (a) b = Reshape (t, s)""",
        groups=[1, 2, 4, 6, 10],
    ),
    "pixel_shuffle": between_convolutions('b = DepthToSpace <blocksize = 2, mode = "CRD"> (a)', 2),
    "flattened": parse(
        """net (float[2, 3, 6, 5] x) => (float[2, 7] y) {
            a = Conv (x, w) f = Flatten (a) g = Gemm <transB = 1, alpha = 0.5> (f, m, c)
            y = Relu (g)
        }""",
        w=weights(4, 3, 2, 2),
        m=weights(7, 80),
        c=weights(7),
    ),
    "signal": parse(
        """net (float[1, 3, 20] x) => (float[1, 4, 9] y) {
            p = Pad (x, pads) a = Conv <dilations = [2]> (p, w) r = Relu (a)
            y = MaxPool <kernel_shape = [3], strides = [2]> (r)
        }""",
        pads=[0, 0, 4, 0, 0, 0],
        w=weights(4, 3, 3),
    ),
    "half_weights": parse(
        "net (float[2, 5] x) => (float[2, 3] y) { w = Cast <to = 1> (h) y = MatMul (x, w) }",
        h=weights(5, 3).astype(np.float16),
    ),
    "computed_weights": parse(
        """net (float[2, 6] x) => (float[3, 5] y) {
            s = Shape (x) sizes = GatherND (table, rows) t = ScatterND (s, rows, sizes)
            r = Reshape (x, t) product = MatMul (a, b) mean = ReduceMean (product)
            w = Sub (product, mean) stack = MatMul (c, c)
            k = ReduceMean <keepdims = 0> (stack, inner) m = MatMul (r, w) y = Add (m, k)
        }""",
        table=[3, 4],
        rows=[[-1], [0]],
        inner=[1, 2],
        a=np.linspace(-1, 1, 8).reshape(4, 2),
        b=np.linspace(0, 1, 10).reshape(2, 5),
        c=np.linspace(-2, 1, 20).reshape(5, 2, 2),
    ),
    "old_softmax": parse("net (float[2, 3, 4] x) => (float[2, 3, 4] y) { y = Softmax (x) }", 11),
    "einsum": parse(
        """net (float[2, 3, 4] a, float[2, 5, 4] b, float[5, 6] c) => (float[2, 6, 3] y) {
            y = Einsum <equation = "...id,...jd,jk->...ki"> (a, b, c)
        }"""
    ),
    "recurrent": parse(
        """net (float[5, 2, 3] x, float[2, 2, 4] h) => (float[5, 2, 2, 4] y, float[2, 2, 4] last) {
            y, last = GRU <hidden_size = 4, direction = "bidirectional", linear_before_reset = 1>
                (x, w, r, b, "", h)
        }""",
        w=weights(2, 12, 3),
        r=weights(2, 12, 4),
        b=weights(2, 24),
    ),
    "passed_on": parse(
        """net (float[2, 3] x) => (float[2, 3] a, float[2, 3] b, float[2, 3] c, int64[2] s) {
            a = Identity (x) b = Relu (a) c = Identity (b) s = Shape (x)
        }"""
    ),
    "functions": parse(
        """net (float[2, 3] x) => (float[2, 3] y) {
            a = local.Twice <slope = 0.3> (x) y = local.Leak <slope = 0.5> (a)
        }
        <domain: "local", opset_import: ["" : 19]>
        Leak <slope> (x) => (y) { y = LeakyRelu <alpha: float = @slope> (x) }
        <domain: "local", opset_import: ["" : 19, "local" : 1]>
        Twice <slope> (x) => (y) {
            a = local.Leak <slope: float = @slope> (x) y = local.Leak <slope: float = @slope> (a)
        }"""
    ),
    "branches": parse(
        """net (float[1, 2, 4, 4] x) => (float[1, 2, 4, 4] y) {
            a = Conv (x, w) total = ReduceSum <keepdims = 0> (a) p = Greater (total, zero)
            q = Not (p)
            b = If (p) <
                then_branch = t () => (float[1, 2, 4, 4] r) { r = Conv (a, w) },
                else_branch = e () => (float[1, 2, 4, 4] r) { r = Identity (x) }>
            c = If (q) <
                then_branch = t () => (float[1, 2, 4, 4] r) { r = Neg (b) },
                else_branch = e () => (float[1, 2, 4, 4] r) {
                    r = If (p) <
                        then_branch = t () => (float[1, 2, 4, 4] s) { s = Mul (a, b) },
                        else_branch = e () => (float[1, 2, 4, 4] s) { s = Identity (a) }>
                }>
            y = Add (b, c)
        }""",
        w=weights(2, 2, 1, 1),
        zero=0.0,
    ),
    "scanning_loop": parse(
        """net (float[4, 3] x, float[3] h) => (float[3] y, float[4, 3] every) {
            y, every = Loop (four, yes, h) <
                body = b (int64 i, bool go, float[3] s) => (bool on, float[3] t, float[3] u) {
                    on = Identity (go) row = Gather (x, i) a = Add (row, s) t = Tanh (a) u = Neg (t)
                }>
        }""",
        four=4,
        yes=True,
    ),
    "conditional_loop": parse(
        """net (float[3] x, float[3] z) => (float[3] y, float[3] other) {
            start = Abs (x)
            y, other = Loop ("", yes, start, z) <
                body = b (int64 i, bool go, float[3] s, float[3] k)
                    => (bool on, float[3] t, float[3] l) {
                    t = Add (s, s) l = Identity (s) m = ReduceMin <keepdims = 0> (t)
                    on = Less (m, limit)
                }>
        }""",
        yes=True,
        limit=100.0,
    ),
    "growing_loop": parse(
        """net (float[2] x) => (float[16] y) {
            y = Loop (three, "", x) <
                body = b (int64 i, bool go, float[n] s) => (bool on, float[m] t) {
                    on = Identity (go) u = Neg (s) t = Concat <axis = 0> (s, u)
                }>
        }""",
        three=3,
    ),
    "counting_loop": parse(
        """net (float[4] x) => (float[n, 2] y) {
            last, y = Loop (endless, yes, zero) <
                body = b (int64 i, bool go, int64[1] t) => (bool on, int64[1] u, float[2] z) {
                    u = Add (t, one) v = Add (u, one) z = Slice (x, t, v) on = Less (u, three)
                }>
        }""",
        endless=2**63 - 1,
        yes=True,
        zero=[0],
        one=[1],
        three=[3],
    ),
    "reversed": parse(
        """net (float[4, 5, 2] x) => (float[4, 5, 2] y) {
            y = ReverseSequence <batch_axis = 0, time_axis = 1> (x, lengths)
        }""",
        lengths=[5, 5, 1, 3],
    ),
}


def random_moves(seed):
    """Reshapes, transposes and operators that name axes, in any order."""
    generator = np.random.default_rng(seed)
    shape, lines, constants = [1, 4, 6, 2], [], {}
    for n in range(10):
        rank, value = len(shape), f"v{n}"
        axis = int(generator.integers(rank))
        match generator.integers(12):
            case 0 | 1 | 2:
                order = generator.permutation(rank).tolist()
                line, shape = f"Transpose <perm = {order}> ({value})", [shape[k] for k in order]
            case 3 | 4:
                count, shape = int(np.prod(shape)), []
                for _ in range(generator.integers(4)):
                    divisors = [k for k in range(1, count + 1) if count % k == 0]
                    shape.append(int(generator.choice(divisors[:4])))
                    count //= shape[-1]
                shape.insert(generator.integers(len(shape) + 1), count)
                line, constants[f"c{n}"] = f"Reshape ({value}, c{n})", list(shape)
            case 5:
                start, step = int(generator.integers(shape[axis])), generator.choice([1, 2, -1])
                constants |= {f"s{n}": [start], f"e{n}": [999 * step], f"a{n}": [axis]}
                line, constants[f"c{n}"] = f"Slice ({value}, s{n}, e{n}, a{n}, c{n})", [step]
                shape[axis] = len(range(shape[axis])[start::step])
            case 6:
                line = f"Concat <axis = {axis}> ({value}, {value})"
                shape[axis] *= 2
            case 7:
                constants |= {f"c{n}": [1, 1], f"a{n}": [axis]}
                line = f'Pad ({value}, c{n}, "", a{n})'
                shape[axis] += 2
            case 8:
                line, constants[f"c{n}"] = f"Sub ({value}, c{n})", generator.random(shape[axis:])
            case 9:
                constants[f"c{n}"] = [axis]
                lines.append(f"m{n} = ReduceMax ({value}, c{n})")
                line = f"Add ({value}, m{n})"
            case 10:
                line = f"LogSoftmax <axis = {axis}> ({value})"
            case _:
                constants[f"c{n}"] = generator.standard_normal((shape[-1], 6)) / shape[-1]
                line, shape[-1] = f"MatMul ({value}, c{n})", 6
        lines.append(f"v{n + 1} = {line}")
    text = f"net (float[1, 4, 6, 2] v0) => (float{shape} v10) {{ {' '.join(lines)} }}"
    return parse(text, **constants)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.slow
def test_networks_agree_with_onnxruntime(seed, tmp_path):
    moves = {f"moves_{n}": random_moves(n) for n in range(40 * seed, 40 * seed + 40)}
    paths = [
        saved(model, tmp_path, name) for name, model in (UNTRANSPOSED | OTHERS | moves).items()
    ]
    cases = {path: random_inputs(read_graph(path), seed) for path in paths}
    results = run_compiled(cases, tmp_path, optimize=["ram", "speed"][seed], name="all")
    wrong = [
        path.stem
        for path, inputs in cases.items()
        if not all(map(agree, results[path], run_reference(path, inputs)))
    ]
    assert not wrong


@pytest.mark.parametrize("name", UNTRANSPOSED)
def test_no_transposes_remain_between_convolutions(name, tmp_path):
    found = [kind for kind in kinds(saved(UNTRANSPOSED[name], tmp_path)) if kind != "Reshape"]
    assert "Transpose" not in found[1:-1]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("batch_norm", "Transpose Convolution Convolution Transpose"),
        (
            "scaled_batch_norm",
            "Transpose Convolution Elementwise Elementwise Convolution Transpose",
        ),
        ("every_other_channel", "Transpose Convolution Slice Convolution Transpose"),
        ("edge", "Transpose Convolution MirrorPad Convolution Transpose"),
        ("nearest", "Transpose Convolution ResizeNearest Convolution Transpose"),
        ("linear", "Transpose Convolution ResizeLinear Convolution Transpose"),
        ("flattened", "Transpose Convolution Reshape FullyConnected"),
        ("signal", "Reshape Transpose Pad Convolution Pooling Transpose Reshape"),
        ("half_weights", "FullyConnected"),
        ("computed_weights", "Reshape FullyConnected"),
    ],
)
def test_operators_fuse(name, expected, tmp_path):
    assert kinds(saved((UNTRANSPOSED | OTHERS)[name], tmp_path)) == expected.split()


def test_a_loop_stays_a_loop_unless_its_shapes_change(tmp_path):
    assert "While" in kinds(saved(OTHERS["scanning_loop"], tmp_path))
    assert "While" not in kinds(saved(OTHERS["growing_loop"], tmp_path))


def test_sources_and_names(tmp_path):
    graph = read_graph(saved(OTHERS["flattened"], tmp_path))
    convolution, dense = graph.operators[1], graph.operators[-1]
    assert str(convolution.source) == "operator 0 (Conv 'a')"
    assert str(dense.source) == "operator 2 (Gemm 'g')"
    assert (convolution.output.name, dense.output.name) == ("a:2x5x4x4", "y")
