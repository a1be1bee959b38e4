"""Small models with heavy inputs and outputs."""

import numpy as np

from tests.onnx_frontend.running import parse, saved
from tests.support.tflite_builder import Network

ZERO_POINTS = {"int8": -3, "uint8": 125, "int16": 0}


def qdq(folder, body, signature, dtype="int8", name="m", **constants):
    """`body` may use the scales `s` and `s2`, the zero point `z`, and weights `w` from 3 to 3."""
    rank = 3 if "[1,3,9]" in signature else 4
    stored = np.random.default_rng(0).integers(-60, 60, (3, 3, 3, 3)[:rank]).astype(np.int8)
    step = 2.0**-14 if dtype == "int16" else 2.0**-6
    constants |= {"s": step, "s2": 2 * step, "z": np.array(ZERO_POINTS[dtype], dtype)}
    constants |= {"stored": stored, "ws": 2.0**-8}
    text = f"net {signature} {{ w = DequantizeLinear (stored, ws) {body} }}"
    return saved(parse(text, 21, **constants), folder, name)


def rounded(source, result, scale="s"):
    return (
        f"{result}_q = QuantizeLinear ({source}, {scale}, z) "
        f"{result} = DequantizeLinear ({result}_q, {scale}, z) "
    )


def convolved(source, result, scale="s2", axes=2):
    pads = ",".join("1" * 2 * axes)
    text = f"{result}_sum = Conv <pads = [{pads}]> ({source}, w) "
    return text + rounded(f"{result}_sum", result, scale)


def image_to_image(folder, dtype="int8", shape="1,3,10,6", name="m"):
    body = rounded("x", "a") + convolved("a", "y", axes=shape.count(",") - 1)
    return qdq(folder, body, f"(float[{shape}] x) => (float[{shape}] y)", dtype, name)


def planar_tflite(folder, name="m"):
    """As converted from PyTorch: float NCHW at both ends."""
    net = Network(0)
    x = net.quantize(net.transpose(net.input((1, 3, 10, 6), "float32", name="x"), (0, 2, 3, 1)))
    y = net.transpose(net.conv(net.conv(x, 4), 2), (0, 3, 1, 2))
    net.dequantize(y, name="y")
    return net.save(folder / f"{name}.tflite")


def widening(folder, channels=(2, 16), height=32, name="m"):
    """One int8 layer, whose input and output have so many channels."""
    net = Network(0)
    net.conv(net.input((1, height, 8, channels[0]), name="x"), channels[1], name="y")
    return net.save(folder / f"{name}.tflite")
