"""One layer of each kind, at a size that small networks have, with seeded random weights.

A kind adds its layer to a network, on inputs of its own, and returns the layer's result.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import onnx
import tflite

from tests.backends import weighted_layers as layers
from tests.backends.weighted_layers import FLOAT, HYBRID, INT8, INT16, UINT8, Types
from tests.support.tflite_builder import ABSENT, Network, Tensor

TYPES = {"int8": INT8, "uint8": UINT8, "int16": INT16, "float32": FLOAT, "hybrid": HYBRID}
IMAGE = (1, 16, 16, 32)
UNITS = 64  # of a recurrent layer


class Kind(NamedTuple):
    name: str
    types: Sequence[Types]
    add: Callable[[Network, Types], Tensor]


def _weighted(net: Network, types: Types, x: Tensor, shape: tuple, axis: int = 0) -> list[Tensor]:
    """Weights and biases. Those of uint8 have one scale and a zero point, as when exported."""
    terms, per_tensor = math.prod(shape) // shape[axis], types is UINT8 or len(shape) == 2
    zero = 9 * (types is UINT8)
    weights = layers.weights(net, shape, types.weights, terms, None if per_tensor else axis, zero)
    return [weights, layers.bias(net, shape[axis], types.bias, x, weights)]


def _sliding(stride: int) -> dict[str, int]:
    return {"StrideH": stride, "StrideW": stride, "Padding": tflite.Padding.SAME}


def _convolution(net: Network, types: Types, size: int, groups: int = 1) -> Tensor:
    x, y = (
        layers.new_input(net, IMAGE, types.values),
        layers.activation(net, IMAGE, types.values, 2),
    )
    parameters = _weighted(net, types, x, (32, size, size, 32 // groups))
    net.operator("CONV_2D", [x, *parameters], [y], "Conv2DOptions", **_sliding(1))
    return y


def _depthwise(net: Network, types: Types) -> Tensor:
    x, y = (
        layers.new_input(net, IMAGE, types.values),
        layers.activation(net, IMAGE, types.values, 2),
    )
    inputs, options = [x, *_weighted(net, types, x, (1, 3, 3, 32), 3)], "DepthwiseConv2DOptions"
    net.operator("DEPTHWISE_CONV_2D", inputs, [y], options, DepthMultiplier=1, **_sliding(1))
    return y


def _transposed(net: Network, types: Types) -> Tensor:
    x = layers.new_input(net, (1, 8, 8, 32), types.values)
    y = layers.activation(net, IMAGE, types.values, 2)
    weights, bias = _weighted(net, types, x, (32, 4, 4, 32))
    inputs = [net.integers(IMAGE), weights, x, bias]
    net.operator("TRANSPOSE_CONV", inputs, [y], "TransposeConvOptions", **_sliding(2))
    return y


def _fully_connected(net: Network, types: Types) -> Tensor:
    x = layers.new_input(net, (1, 256), types.values)
    y = layers.activation(net, (1, 128), types.values, 2)
    inputs = [x, *_weighted(net, types, x, (128, 256))]
    net.operator("FULLY_CONNECTED", inputs, [y], "FullyConnectedOptions")
    return y


def _matrix_product(net: Network, types: Types) -> Tensor:
    left, right = (layers.new_input(net, (2, 32, 32), types.values) for _ in range(2))
    y = layers.activation(net, (2, 32, 32), types.values, 8)
    net.operator("BATCH_MATMUL", [left, right], [y], "BatchMatMulOptions")
    return y


def _lstm(net: Network, types: Types) -> Tensor:
    x = layers.new_input(net, (1, 4, UNITS), types.values)
    hidden = layers.activation(net, (1, UNITS), types.values, variable=True)
    cell = net.tensor((1, UNITS), "float32", variable=True)
    if types is not FLOAT:
        cell.dtype, cell.scale = "int16", 2.0**-11
    weights = [layers.weights(net, (UNITS, UNITS), types.weights, UNITS) for _ in range(8)]
    biases = [layers.bias(net, UNITS, types.bias, x, each) for each in weights[:4]]
    inputs = [x, *weights, *[ABSENT] * 3, *biases, *[ABSENT] * 2, hidden, cell, *[ABSENT] * 4]
    y, tanh = _like(net, hidden, x.shape), tflite.ActivationFunctionType.TANH
    code, table = "UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTMOptions"
    net.operator(code, inputs, [y], table, FusedActivationFunction=tanh)
    return y


def _svdf(net: Network, types: Types) -> Tensor:
    x, y = (layers.activation(net, (1, UNITS), types.values, reach) for reach in (1, 2))
    net.inputs.append(x)
    history = layers.activation(net, (1, UNITS * 16), types.values, 4, variable=True)
    history.zero_point = 0
    feature, time = (layers.weights(net, (UNITS, n), types.weights, n) for n in (UNITS, 16))
    inputs = [x, feature, time, layers.bias(net, UNITS, types.bias, history, time), history]
    net.operator("SVDF", inputs, [y], "SVDFOptions", Rank=1)
    return y


def _like(net: Network, x: Tensor, shape: Sequence[int]) -> Tensor:
    return net.tensor(shape, x.dtype, scale=x.scale, zero_point=x.zero_point)


def _binary(net: Network, types: Types, code: str, shape: Sequence[int]) -> Tensor:
    inputs = [layers.new_input(net, each, types.values) for each in (IMAGE, shape)]
    y = layers.activation(net, IMAGE, types.values, 2)
    net.operator(code, inputs, [y], f"{code.title()}Options")
    return y


def _function(
    net: Network, types: Types, code: str, table: str | None = None, **options: float
) -> Tensor:
    x = layers.activation(net, IMAGE, types.values, 4)
    net.inputs.append(x)
    y = _like(net, x, IMAGE)
    if code != "GELU" and types is not FLOAT:  # the others give a probability
        y.scale, y.zero_point = (2**-15, 0) if types is INT16 else (2**-8, -128)
    net.operator(code, [x], [y], table, **options)
    return y


def _conversion(net: Network, types: Types, code: str) -> Tensor:
    source, result = ("float32", types.values)[:: 1 if code == "QUANTIZE" else -1]
    y = layers.activation(net, IMAGE, result)
    net.operator(code, [layers.new_input(net, IMAGE, source)], [y])
    return y


def _keeping_scale(
    code: str, shape: Sequence[int], operand: Sequence[int] = (), table: str = "", **options: int
) -> Callable[[Network, Types], Tensor]:
    def add(net: Network, types: Types) -> Tensor:
        x = layers.new_input(net, IMAGE, types.values)
        others = [net.integers(operand)] if operand else []
        net.operator(code, [x, *others], [y := _like(net, x, shape)], table or None, **options)
        return y

    return add


def _concatenation(net: Network, types: Types) -> Tensor:
    x = layers.new_input(net, (1, 16, 16, 16), types.values)
    net.inputs.append(other := _like(net, x, x.shape))
    y = _like(net, x, IMAGE)
    net.operator("CONCATENATION", [x, other], [y], "ConcatenationOptions", Axis=3)
    return y


def _pool(code: str) -> Callable[[Network, Types], Tensor]:
    window = {"FilterHeight": 2, "FilterWidth": 2, **_sliding(2)}
    return _keeping_scale(code, (1, 8, 8, 32), (), "Pool2DOptions", **window)


def _resize(code: str, table: str) -> Callable[[Network, Types], Tensor]:
    return _keeping_scale(code, (1, 32, 32, 32), (32, 32), table, HalfPixelCenters=True)


_ALL, _THREE, _TWO = tuple(TYPES.values()), (INT8, INT16, FLOAT), (INT8, FLOAT)
KINDS = (
    Kind("Convolution, 3x3", _ALL, partial(_convolution, size=3)),
    Kind("Convolution, 1x1", _ALL, partial(_convolution, size=1)),
    Kind("Convolution, 3x3 in 4 groups", _THREE, partial(_convolution, size=3, groups=4)),
    Kind("Depthwise, 3x3", _ALL, _depthwise),
    Kind("Transposed, 4x4 by 2", _THREE, _transposed),
    Kind("Fully connected", _ALL, _fully_connected),
    Kind("Matrix product", _THREE, _matrix_product),
    Kind("LSTM", _THREE, _lstm),
    Kind("SVDF", _TWO, _svdf),
    Kind("Add", _THREE, partial(_binary, code="ADD", shape=IMAGE)),
    Kind("Multiply by channel", _THREE, partial(_binary, code="MUL", shape=IMAGE[-1:])),
    Kind("Logistic", _THREE, partial(_function, code="LOGISTIC")),
    Kind("GELU", _TWO, partial(_function, code="GELU", table="GeluOptions")),
    Kind("Softmax", _THREE, partial(_function, code="SOFTMAX", table="SoftmaxOptions", Beta=1)),
    Kind("Quantize", (INT8, INT16), partial(_conversion, code="QUANTIZE")),
    Kind("Dequantize", (INT8, INT16), partial(_conversion, code="DEQUANTIZE")),
    Kind("Max pool, 2x2", _THREE, _pool("MAX_POOL_2D")),
    Kind("Average pool, 2x2", _THREE, _pool("AVERAGE_POOL_2D")),
    Kind("Mean of an image", _THREE, _keeping_scale("MEAN", (1, 32), (1, 2), "ReducerOptions")),
    Kind(
        "Resize, nearest", _TWO, _resize("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighborOptions")
    ),
    Kind("Resize, bilinear", _TWO, _resize("RESIZE_BILINEAR", "ResizeBilinearOptions")),
    Kind("Concatenate channels", _TWO, _concatenation),
    Kind("Transpose", _TWO, _keeping_scale("TRANSPOSE", (1, 32, 16, 16), (0, 3, 1, 2))),
)
# TFLite has no operator for these. Both are float32.
ONNX_KINDS = ("GRU", "Layer normalization")


def models() -> Iterator[tuple[str, str, bytes]]:
    """A type, a file's suffix and its content. Each layer has the name of its kind."""
    for name, types in TYPES.items():
        net, results = Network(), []
        for kind in (kind for kind in KINDS if types in kind.types):
            results.append(kind.add(net, types))
            results[-1].name = kind.name
        yield name, ".tflite", net.to_bytes(results)
    yield "float32", ".onnx", _onnx_layers()


def _onnx_layers() -> bytes:
    model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["" : 19]>
    net (float[4, 1, {UNITS}] sequence, float[256, 32] x)
        => (float[4, 1, 1, {UNITS}] states, float[256, 32] y) {{
        states = GRU <hidden_size = {UNITS}, linear_before_reset = 1> (sequence, direct, recurrent)
        y = LayerNormalization (x, gain, bias)
    }}""")
    for node, name in zip(model.graph.node, ONNX_KINDS, strict=True):
        node.name = name
    gates, chance = (1, 3 * UNITS, UNITS), np.random.default_rng(0)
    for name, shape in {"direct": gates, "recurrent": gates, "gain": 32, "bias": 32}.items():
        values = chance.uniform(-0.25, 0.25, shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return model.SerializeToString()
