"""Many unconnected operators in one model, each on inputs whose values the test chooses."""

import numpy as np

from snugfit.ir import graph as ir
from snugfit.ir.tensor import DType, Tensor
from tests.backends.any_schedule import assert_graph_computes, lower_all, lowered, unread_results
from tests.support.reference import run_litert, run_tflm
from tests.support.tflite_builder import Network

QUANTIZED = ("int8", "uint8", "int16")
TABLES = {
    "ADD": "AddOptions",
    "CUMSUM": "CumsumOptions",
    "DIV": "DivOptions",
    "GELU": "GeluOptions",
    "L2_NORMALIZATION": "L2NormOptions",
    "LEAKY_RELU": "LeakyReluOptions",
    "MUL": "MulOptions",
    "SOFTMAX": "SoftmaxOptions",
    "SUB": "SubOptions",
    **dict.fromkeys(("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"), "Pool2DOptions"),
    **dict.fromkeys(("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"), "ReducerOptions"),
    **dict.fromkeys(("REDUCE_ALL", "REDUCE_ANY"), "ReducerOptions"),
    "ARG_MAX": "ArgMaxOptions",
    "ARG_MIN": "ArgMinOptions",
}


def random_values(random, shape, dtype):
    """Integers over their whole range, and floats in [-4, 4]."""
    if dtype == "bool":
        return np.asarray(random.random(shape) < 0.5)
    if np.dtype(dtype).kind == "f":
        return np.asarray(random.uniform(-4, 4, shape), dtype)
    limits = np.iinfo(dtype)
    return np.asarray(random.integers(limits.min, limits.max, shape, dtype, endpoint=True))


def every_value(dtype):
    limits = np.iinfo(dtype)
    return np.arange(limits.min, limits.max + 1, dtype=dtype).reshape(4, -1)


def broadcast_shapes(random, count):
    """So many shapes that broadcast together."""
    shape = [random.choice([1, 1, 2]), *random.integers(1, 7, 2), random.integers(1, 12)]
    shape = [int(n) for n in shape[random.choice([0, 0, 0, 1, 2, 3]) :]]
    return [
        tuple(n if random.integers(2) else 1 for n in shape[random.integers(len(shape)) :])
        if random.random() < 0.4
        else tuple(shape)
        for _ in range(count)
    ]


class Bench(Network):
    """TFLite operators."""

    def __init__(self, seed=0):
        super().__init__(seed)
        self.values = []

    def described(self, shape, dtype, reach=4, like=None, **fields):
        """A quantized tensor spans about [-reach, reach], unless `like` or `fields` say."""
        if dtype in QUANTIZED:
            limits = np.iinfo(dtype)
            scale = 2 * reach * 2 ** self.random.uniform(-1, 1) / 2**limits.bits
            zero = 0 if dtype == "int16" else limits.min + int(self.random.integers(1, 256))
            if like:
                scale, zero = like.scale, like.zero_point
            fields = {"scale": float(np.float32(scale)), "zero_point": zero} | fields
        return self.tensor(shape, dtype, **fields)

    def given(self, values, **description):
        self.values.append(values)
        self.inputs.append(self.described(values.shape, values.dtype.name, **description))
        return self.inputs[-1]

    def arbitrary(self, shape, dtype, **description):
        return self.given(random_values(self.random, shape, dtype), **description)

    def apply(self, code, inputs, output, **options):
        self.operator(code, inputs, [output], TABLES.get(code), **options)
        return output

    def assert_matches_tflm(self, folder):
        self._assert_matches(run_tflm, folder, steps=0)

    def assert_matches_litert(self, folder, steps=0):
        self._assert_matches(run_litert, folder, steps)

    def _assert_matches(self, run, folder, steps):
        outputs = run(self.to_bytes(unread_results(self)), self.values)
        assert_graph_computes(*lowered(self), folder, self.values, outputs, steps)


class Operations:
    """Operations of the IR, for those that no TFLite operator becomes."""

    def __init__(self):
        self.operators, self.values, self.expected = [], [], []

    def add(self, operation, inputs, expected, quantization=None):
        def tensor(values):
            return Tensor("x", values.shape, DType(values.dtype.name), quantization)

        source, expected = ir.Source("TEST", "", None), np.asarray(expected)
        operands = tuple(map(tensor, inputs))
        self.operators.append(ir.Operator(operation, operands, (tensor(expected),), source))
        self.values += inputs
        self.expected.append(expected)

    def assert_as_expected(self, folder, steps=0):
        inputs = tuple(tensor for each in self.operators for tensor in each.inputs)
        graph = ir.Graph(
            inputs, tuple(each.output for each in self.operators), tuple(self.operators)
        )
        assert_graph_computes(graph, lower_all(graph), folder, self.values, self.expected, steps)
