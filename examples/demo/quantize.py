"""Quantizes a trained classifier to int8, as a .tflite file."""

import numpy as np
import tflite
from network import Array, Classifier
from tflite_writer import Operator, Tensor, write_model

PROBABILITY = {"scale": 1 / 256, "zero_point": -128}


def quantized_model(classifier: Classifier, image: Tensor, pictures: Array) -> bytes:
    """The file whose input is `image`, with each other tensor's range taken from `pictures`."""
    maps, mean, logits = classifier.forward(pictures)
    x = image
    operators = []
    for number, layer in enumerate(classifier.convolutions, 1):
        y = activation(f"conv{number}", maps[number])
        options = {
            "Padding": tflite.Padding.VALID,
            "StrideH": layer.stride[0],
            "StrideW": layer.stride[1],
            "FusedActivationFunction": tflite.ActivationFunctionType.RELU,
        }
        inputs = [x, *constants(y.name, x, layer.weights, layer.bias)]
        operators.append(Operator("CONV_2D", inputs, [y], "Conv2DOptions", options))
        x = y
    axes = Tensor("axes", (2,), "int32", np.array([1, 2], np.int32))
    pooled, sums = activation("mean", mean[:, 0, 0]), activation("logits", logits[:, 0, 0])
    head = constants(sums.name, pooled, classifier.head.weights[:, 0, 0], classifier.head.bias)
    scores = Tensor("scores", sums.shape, "int8", **PROBABILITY)
    operators += [
        Operator("MEAN", [x, axes], [pooled], "ReducerOptions"),
        Operator("FULLY_CONNECTED", [pooled, *head], [sums], "FullyConnectedOptions"),
        Operator("SOFTMAX", [sums], [scores], "SoftmaxOptions", {"Beta": 1.0}),
    ]
    return write_model(operators, [image], [scores])


def activation(name: str, values: Array) -> Tensor:
    low, high = min(float(values.min()), 0), max(float(values.max()), 0)
    scale = (high - low) / 255
    zero_point = round(-low / scale) - 128
    return Tensor(name, (1, *values.shape[1:]), "int8", scale=scale, zero_point=zero_point)


def constants(name: str, x: Tensor, weights: Array, bias: Array) -> tuple[Tensor, Tensor]:
    """Weights with a scale for each output channel, and the bias at the scale of their sums."""
    peaks = np.abs(weights).max(tuple(range(1, weights.ndim)), keepdims=True)
    scales = peaks.reshape(-1) / 127
    levels = np.round(127 * weights / peaks).astype(np.int8)
    offsets = np.round(bias / (x.scale * scales)).astype(np.int32)
    return (
        Tensor(f"{name}/weights", levels.shape, "int8", levels, scales),
        Tensor(f"{name}/bias", offsets.shape, "int32", offsets, x.scale * scales),
    )
