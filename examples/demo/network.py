"""A small convolutional classifier and its training, in NumPy alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

LEARNING_RATE = 0.01

Array = np.ndarray


@dataclass
class Layer:
    """A convolution without padding. On a 1x1 picture it is a fully connected layer."""

    weights: Array  # Output channel, row, column, input channel.
    bias: Array
    stride: tuple[int, int]

    @classmethod
    def untrained(
        cls,
        random: np.random.Generator,
        inputs: int,
        outputs: int,
        kernel: tuple[int, int] = (1, 1),
        stride: tuple[int, int] = (1, 1),
    ) -> Self:
        deviation = np.sqrt(2 / (kernel[0] * kernel[1] * inputs))
        weights = random.normal(0, deviation, (outputs, *kernel, inputs))
        return cls(weights.astype(np.float32), np.zeros(outputs, np.float32), stride)

    def windows(self, x: Array) -> Array:
        """A view with axes picture, row, column, kernel row, kernel column, channel."""
        kernel = self.weights.shape[1:3]
        view = np.lib.stride_tricks.sliding_window_view(x, kernel, (1, 2), writeable=True)
        return np.moveaxis(view[:, :: self.stride[0], :: self.stride[1]], 3, -1)

    def forward(self, x: Array) -> Array:
        return np.tensordot(self.windows(x), self.weights, ([3, 4, 5], [1, 2, 3])) + self.bias

    def backward(self, x: Array, slope: Array) -> tuple[Array, Array, Array]:
        """From the loss's slope at the output: its slopes at the input, weights and bias."""
        at_input = np.zeros_like(x)
        targets, at_windows = self.windows(at_input), np.tensordot(slope, self.weights, 1)
        for row, column in np.ndindex(self.weights.shape[1:3]):
            targets[..., row, column, :] += at_windows[..., row, column, :]
        at_weights = np.tensordot(slope, self.windows(x), ([0, 1, 2], [0, 1, 2]))
        return at_input, at_weights, slope.sum((0, 1, 2))


@dataclass
class Classifier:
    """Convolutions with ReLU, the mean over the picture, and a fully connected layer."""

    convolutions: list[Layer]
    head: Layer

    def parameters(self) -> list[Array]:
        layers = [*self.convolutions, self.head]
        return [array for layer in layers for array in (layer.weights, layer.bias)]

    def forward(self, pictures: Array) -> tuple[list[Array], Array, Array]:
        """The pictures and each convolution's output, then the mean, then the logits."""
        maps = [pictures]
        for layer in self.convolutions:
            maps.append(np.maximum(layer.forward(maps[-1]), 0))
        mean = maps[-1].mean((1, 2), keepdims=True)
        return maps, mean, self.head.forward(mean)

    def gradients(self, pictures: Array, labels: Array) -> list[Array]:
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


def train(
    classifier: Classifier, next_batch: Callable[[], tuple[Array, Array]], steps: int
) -> None:
    """Adam, on new pictures and labels at every step, with a rate that rises and then falls."""
    parameters = classifier.parameters()
    means, squares = ([np.zeros_like(each) for each in parameters] for _ in range(2))
    for step in range(steps):
        rate = LEARNING_RATE * min(step / 50, 1 - step / steps)
        gradients = classifier.gradients(*next_batch())
        for value, gradient, mean, square in zip(
            parameters, gradients, means, squares, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            value -= rate * mean / (np.sqrt(square) + 1e-8)
