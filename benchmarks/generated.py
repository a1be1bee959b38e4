"""Small models with seeded random weights, so that the snapshot needs no corpus.

Each function gives a file's content. Changing one, or the builders under `tests/support`, changes
its rows of the snapshot.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import onnx

from tests.support.random_networks import random_network
from tests.support.tflite_builder import ABSENT, Network, Tensor


def separable(dtype: str) -> Network:
    """Depthwise and pointwise layers, as in MobileNet v1."""
    net = Network(1)
    x = net.conv(net.input((1, 32, 32, 3), dtype), 8, stride=2, activation="RELU6")
    for channels, stride in ((16, 1), (32, 2), (32, 1)):
        x = net.depthwise(x, stride=stride, activation="RELU6")
        x = net.conv(x, channels, 1, activation="RELU6")
    net.fully_connected(net.mean(x), 10)
    return net


def residual() -> Network:
    net = Network(2)
    x = net.conv(net.input((1, 20, 20, 3)), 8, activation="RELU")
    x = net.add(x, net.conv(net.conv(x, 8, activation="RELU"), 8), activation="RELU")
    x = net.add(net.conv(x, 16, 1, 2), net.conv(net.conv(x, 16, 3, 2, activation="RELU"), 16))
    net.softmax(net.fully_connected(net.reshape(net.average_pool(x, 10, 10), (1, -1)), 10))
    return net


def inverted_residual() -> Network:
    """The expanded tensors are the largest, as in MobileNet v2. The second block has a gate."""
    net = Network(3)
    x = net.conv(net.input((1, 24, 24, 3)), 8, stride=2)
    for gated in (False, True):
        y = net.depthwise(net.conv(x, 48, 1, activation="RELU6"), activation="RELU6")
        if gated:
            y = net.mul(y, net.conv(net.mean(y, keep_dims=True), 48, 1))
        x = net.add(x, net.conv(y, 8, 1))
    return net


def u_net() -> Network:
    net = Network(4)
    skip = net.conv(net.input((1, 24, 16, 1)), 8, activation="RELU")
    small = net.conv(net.max_pool(skip), 8, activation="RELU", like=skip)
    net.conv(net.concatenate([skip, net.resize_nearest(small, (24, 16))]), 2)
    return net


def dense() -> Network:
    """An autoencoder with float inputs and outputs."""
    net = Network(5)
    x = net.quantize(net.input((1, 160), "float32"))
    for units in (64, 8, 64, 160):
        x = net.fully_connected(x, units, activation="RELU")
    net.dequantize(x)
    return net


def sequence() -> Network:
    """Causal, dilated convolutions over a [1, 1, length, channels] tensor."""
    net = Network(6)
    x = net.conv(net.input((1, 1, 96, 3)), 12, (1, 5), activation="RELU")
    for dilation in (1, 2):
        padded = net.pad(x, [(0, 0), (0, 0), (2 * dilation, 0), (0, 0)])
        x = net.add(x, net.conv(padded, 12, (1, 3), 1, (1, dilation), "VALID", activation="RELU"))
    net.fully_connected(net.mean(x), 4)
    return net


def lstm(steps: int = 12, depth: int = 10, cells: int = 16) -> Network:
    net = Network(7)

    def weights(*shape: int) -> list[Tensor]:
        return [net.constant(shape, "float32") for _gate in range(4)]

    x = net.input((1, steps, depth), "float32")
    gates = [*weights(cells, depth), *weights(cells, cells), *[ABSENT] * 3, *weights(cells)]
    state = [net.tensor((1, cells), "float32", variable=True) for _ in range(2)]
    net.operator(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        [x, *gates, ABSENT, ABSENT, *state, *[ABSENT] * 4],
        [net.tensor((1, steps, cells), "float32")],
        "UnidirectionalSequenceLSTMOptions",
        FusedActivationFunction=4,  # tanh
    )
    return net


def with_int16_activations(net: Network) -> Network:
    """An int8 network in TFLite's 16x8 scheme: 128 times finer, with no zero points."""
    tensors = {id(t): t for each in net.operators for t in (*each.inputs, *each.outputs)}
    for tensor in (t for t in tensors.values() if t != ABSENT and t.scale is not None):
        if tensor.data is None:
            tensor.dtype, tensor.scale, tensor.zero_point = "int16", tensor.scale / 128, 0
        elif tensor.dtype == "int32":  # a bias
            tensor.dtype, tensor.scale = "int64", tensor.scale / 128
            tensor.data = tensor.data.astype(np.int64) * 128
    return net


def onnx_float() -> bytes:
    text = """(float[1, 3, 20, 20] x) => (float[1, 5] y) {
        c = Conv <pads = [1, 1, 1, 1]> (x, w1, b1)  a = Relu (c)
        d = Conv <pads = [1, 1, 1, 1], group = 8> (a, w2)  s = Sigmoid (d)  m = Mul (d, s)
        j = Concat <axis = 1> (a, m)  p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (j)
        g = GlobalAveragePool (p)  f = Flatten (g)  y = Gemm <transB = 1> (f, w3)
    }"""
    return _onnx(text, np.float32, w1=(8, 3, 3, 3), b1=(8,), w2=(8, 1, 3, 3), w3=(5, 16))


def onnx_qdq() -> bytes:
    text = """(float[1, 3, 20, 20] x) => (float[1, 4, 10, 10] y)
    <float step = {0.05}, float fine = {0.002}, int8 zero = {0}> {
        xq = QuantizeLinear (x, step, zero)  xd = DequantizeLinear (xq, step, zero)
        k1 = DequantizeLinear (w1, fine, zero)  a = Conv <pads = [1, 1, 1, 1]> (xd, k1)
        aq = QuantizeLinear (a, step, zero)  ad = DequantizeLinear (aq, step, zero)
        k2 = DequantizeLinear (w2, fine, zero)
        b = Conv <pads = [1, 1, 1, 1], strides = [2, 2]> (ad, k2)
        bq = QuantizeLinear (b, step, zero)  y = DequantizeLinear (bq, step, zero)
    }"""
    return _onnx(text, np.int8, w1=(16, 3, 3, 3), w2=(4, 16, 3, 3))


def onnx_attention() -> bytes:
    text = """(float[1, 12, 16] x) => (float[1, 12, 16] y) {
        q = MatMul (x, wq)  k = MatMul (x, wk)  v = MatMul (x, wv)
        t = Transpose <perm = [0, 2, 1]> (k)  s = MatMul (q, t)  p = Softmax (s)
        a = MatMul (p, v)  r = Add (a, x)  y = LayerNormalization (r, gain, bias)
    }"""
    return _onnx(text, np.float32, wq=(16, 16), wk=(16, 16), wv=(16, 16), gain=(16,), bias=(16,))


def _onnx(graph: str, dtype: type, **weights: tuple[int, ...]) -> bytes:
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : 19]> net {graph}')
    chance, bound = np.random.default_rng(0), 127 if dtype is np.int8 else 0.5
    for name, shape in weights.items():
        values = chance.uniform(-bound, bound, shape).astype(dtype)
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return model.SerializeToString()


def _random(seed: int, dtype: str) -> bytes:
    return random_network(seed, dtype=dtype).to_bytes()


# By file name.
MODELS: dict[str, Callable[[], bytes]] = {
    "separable_int8.tflite": lambda: separable("int8").to_bytes(),
    "separable_int16.tflite": lambda: with_int16_activations(separable("int8")).to_bytes(),
    "separable_float.tflite": lambda: separable("float32").to_bytes(),
    "residual_int8.tflite": lambda: residual().to_bytes(),
    "inverted_residual_int8.tflite": lambda: inverted_residual().to_bytes(),
    "u_net_int8.tflite": lambda: u_net().to_bytes(),
    "dense_int8.tflite": lambda: dense().to_bytes(),
    "sequence_int8.tflite": lambda: sequence().to_bytes(),
    "lstm_float.tflite": lambda: lstm().to_bytes(),
    "random_1_int8.tflite": partial(_random, 1, "int8"),
    "random_5_int8.tflite": partial(_random, 5, "int8"),
    "random_9_int8.tflite": partial(_random, 9, "int8"),
    "random_7_float.tflite": partial(_random, 7, "float32"),
    "onnx_float.onnx": onnx_float,
    "onnx_qdq.onnx": onnx_qdq,
    "onnx_attention.onnx": onnx_attention,
}
