"""Quantizes `float.onnx` to int8, as `signs.onnx`."""

import numpy as np
from onnxruntime import quantization
from signs import as_planes, draw


class Examples(quantization.CalibrationDataReader):
    def __init__(self, images):
        self.feeds = ({"image": image[None]} for image in images)

    def get_next(self):
        return next(self.feeds, None)


frames, _ = draw(200, np.random.default_rng(1))

quantization.quant_pre_process("float.onnx", "prepared.onnx", skip_symbolic_shape=True)
quantization.quantize_static(
    "prepared.onnx",
    "signs.onnx",
    Examples(as_planes(frames)),
    quant_format=quantization.QuantFormat.QDQ,
    activation_type=quantization.QuantType.QInt8,
    weight_type=quantization.QuantType.QInt8,
    per_channel=True,
)
