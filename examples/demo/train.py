"""Trains a small CNN on generated shapes, in NumPy alone, and quantizes it to int8.

Writes `shapes.tflite` and `samples.bin` into the folder given. Each sample is a byte holding its
class, then its int8 pixels; the network has seen none of them.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tflite
from shapes import CLASSES, SIDE, draw
from tflite_writer import Operator, Tensor, write_model

STEPS = 600
BATCH = 32
LEARNING_RATE = 0.01
PIXEL = {"scale": 1 / 255, "zero_point": -128}
PROBABILITY = {"scale": 1 / 256, "zero_point": -128}


@dataclass
class Layer:
    """A convolution without padding. On a 1x1 picture it is a fully connected layer."""

    weights: np.ndarray  # Output channel, row, column, input channel.
    bias: np.ndarray
    stride: int

    @classmethod
    def untrained(cls, random, inputs, outputs, kernel=1, stride=1):
        deviation = np.sqrt(2 / (kernel * kernel * inputs))
        weights = random.normal(0, deviation, (outputs, kernel, kernel, inputs))
        return cls(weights.astype(np.float32), np.zeros(outputs, np.float32), stride)

    def windows(self, x):
        """A view with axes picture, row, column, kernel row, kernel column, channel."""
        kernel = self.weights.shape[1:3]
        view = np.lib.stride_tricks.sliding_window_view(x, kernel, (1, 2), writeable=True)
        return np.moveaxis(view[:, :: self.stride, :: self.stride], 3, -1)

    def forward(self, x):
        return np.tensordot(self.windows(x), self.weights, ([3, 4, 5], [1, 2, 3])) + self.bias

    def backward(self, x, slope):
        """From the loss's slope at the output: its slopes at the input, weights and bias."""
        at_input = np.zeros_like(x)
        targets, at_windows = self.windows(at_input), np.tensordot(slope, self.weights, 1)
        for row, column in np.ndindex(self.weights.shape[1:3]):
            targets[..., row, column, :] += at_windows[..., row, column, :]
        at_weights = np.tensordot(slope, self.windows(x), ([0, 1, 2], [0, 1, 2]))
        return at_input, at_weights, slope.sum((0, 1, 2))


class Classifier:
    """Three convolutions with ReLU, the mean over the picture, and a fully connected layer."""

    def __init__(self, random):
        self.convolutions = [
            Layer.untrained(random, 1, 8, kernel=3),
            Layer.untrained(random, 8, 16, kernel=4, stride=2),
            Layer.untrained(random, 16, 24, kernel=4, stride=2),
        ]
        self.head = Layer.untrained(random, 24, len(CLASSES))

    def parameters(self):
        layers = [*self.convolutions, self.head]
        return [array for layer in layers for array in (layer.weights, layer.bias)]

    def forward(self, pictures):
        """The pictures and each convolution's output, then the mean, then the logits."""
        maps = [pictures]
        for layer in self.convolutions:
            maps.append(np.maximum(layer.forward(maps[-1]), 0))
        mean = maps[-1].mean((1, 2), keepdims=True)
        return maps, mean, self.head.forward(mean)

    def gradients(self, pictures, labels):
        """Of the cross-entropy, in the order of `parameters`."""
        maps, mean, logits = self.forward(pictures)
        slope = np.exp(logits - logits.max(-1, keepdims=True))
        slope /= slope.sum(-1, keepdims=True)
        slope[np.arange(len(labels)), 0, 0, labels] -= 1
        slope, *gradients = self.head.backward(mean, slope / len(labels))
        slope /= maps[-1].shape[1] * maps[-1].shape[2]
        for index, layer in reversed(list(enumerate(self.convolutions))):
            slope, *own = layer.backward(maps[index], slope * (maps[index + 1] > 0))
            gradients = own + gradients
        return gradients


def train(random):
    """Adam, on new pictures at every step, with a rate that rises and then falls."""
    classifier = Classifier(random)
    parameters = classifier.parameters()
    means, squares = ([np.zeros_like(each) for each in parameters] for _ in range(2))
    for step in range(STEPS):
        rate = LEARNING_RATE * min(step / 50, 1 - step / STEPS)
        gradients = classifier.gradients(*draw(BATCH, random))
        for value, gradient, mean, square in zip(
            parameters, gradients, means, squares, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            value -= rate * mean / (np.sqrt(square) + 1e-8)
    return classifier


def quantized_model(classifier, pictures):
    """The .tflite file, with each tensor's range taken from these pictures."""
    maps, mean, logits = classifier.forward(pictures)
    image = x = Tensor("image", (1, SIDE, SIDE, 1), "int8", **PIXEL)
    operators = []
    for number, layer in enumerate(classifier.convolutions, 1):
        y = activation(f"conv{number}", maps[number])
        options = {
            "Padding": tflite.Padding.VALID,
            "StrideH": layer.stride,
            "StrideW": layer.stride,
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


def activation(name, values):
    low, high = min(float(values.min()), 0), max(float(values.max()), 0)
    scale = (high - low) / 255
    zero_point = round(-low / scale) - 128
    return Tensor(name, (1, *values.shape[1:]), "int8", scale=scale, zero_point=zero_point)


def constants(name, x, weights, bias):
    """Weights with a scale for each output channel, and the bias at the scale of their sums."""
    peaks = np.abs(weights).max(tuple(range(1, weights.ndim)), keepdims=True)
    scales = peaks.reshape(-1) / 127
    levels = np.round(127 * weights / peaks).astype(np.int8)
    offsets = np.round(bias / (x.scale * scales)).astype(np.int32)
    return (
        Tensor(f"{name}/weights", levels.shape, "int8", levels, scales),
        Tensor(f"{name}/bias", offsets.shape, "int32", offsets, x.scale * scales),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    random = np.random.default_rng(0)
    classifier = train(random)
    model = quantized_model(classifier, draw(200, random)[0])

    pictures, labels = draw(1000, random)
    verdicts = classifier.forward(pictures)[-1].argmax(-1).reshape(-1)
    print(
        f"Trained on {STEPS * BATCH} pictures; in float32, {np.mean(verdicts == labels):.1%} right"
    )
    pixels = np.round(pictures / PIXEL["scale"]).reshape(len(labels), -1) + PIXEL["zero_point"]
    np.column_stack([labels, pixels]).astype(np.int8).tofile(folder / "samples.bin")
    (folder / "shapes.tflite").write_bytes(model)


if __name__ == "__main__":
    main()
