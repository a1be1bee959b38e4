"""Seeded random networks that TFLite Micro runs.

    path = random_network(seed).save(tmp_path / "m.tflite")
    chain = random_network(seed, Features.only("pooling", "padding"), dtype="float32")

A network is a stem, some blocks that each turn an image into another, and a head.
"""

import math
import random
from dataclasses import dataclass, fields
from pathlib import Path

from tests.support.tflite_builder import ACTIVATIONS, Network

MOST_CHANNELS = 24


@dataclass(frozen=True)
class Features:
    """What may appear beside plain and depthwise convolutions."""

    pooling: bool = True
    padding: bool = True  # An explicit PAD before a convolution or pooling.
    groups: bool = True
    residuals: bool = True
    broadcasting: bool = True  # ADD and MUL with constants, and channel gates.
    concatenation: bool = True
    slicing: bool = True
    upsampling: bool = True
    several_inputs: bool = True
    several_outputs: bool = True  # A second head, or an inner tensor that is also an output.
    float_edges: bool = True
    transposed_edges: bool = True
    heads: bool = True  # Global pooling or flattening, then FULLY_CONNECTED.
    softmax: bool = True
    batches: bool = True

    @classmethod
    def only(cls, *names):
        return cls(**{field.name: False for field in fields(cls)} | dict.fromkeys(names, True))


ALL_FEATURES = Features()


@dataclass(frozen=True)
class RandomNetwork:
    network: Network
    outputs: list

    def to_bytes(self):
        return self.network.to_bytes(self.outputs)

    def save(self, path) -> Path:
        return self.network.save(path, self.outputs)


def random_network(seed, features=ALL_FEATURES, *, dtype="int8", most_blocks=5, most_rows=24):
    return _Generator(seed, features, dtype).network(most_blocks, most_rows)


def random_bottlenecks(seed, *, dtype="int8", most_blocks=4):
    """A network whose peak lies in its rings, so that tiles can lower it."""
    return _BottleneckGenerator(seed, ALL_FEATURES, dtype).network(most_blocks, most_rows=31)


def random_sequence_network(seed, *, dtype="int8", most_blocks=4):
    """A network over a window of time, which is its input's first long axis."""
    features = Features(several_inputs=False, batches=False, transposed_edges=False)
    return _SequenceGenerator(seed, features, dtype).network(most_blocks, most_rows=40)


class _Generator:
    def __init__(self, seed, features, dtype):
        self.net = Network(seed)
        self.random = random.Random(seed)
        self.features = features
        self.dtype = dtype

    def network(self, most_blocks, most_rows):
        batch = self.between(2, 3) if self.sometimes("batches", 0.1) else 1
        rows = max(self.between(1, most_rows), self.between(1, most_rows))
        x = self.stem((batch, rows, self.between(2, 13), self.between(1, 5)))
        inner = []
        for _ in range(self.between(1, most_blocks)):
            x = self.block(x)
            inner.append(x)
        outputs = [self.head(x)]
        for tensor in inner[:-1]:
            if self.sometimes("several_outputs", 0.15):
                outputs.append(tensor if self.chance(0.5) else self.head(self.conv(tensor)))
        self.random.shuffle(outputs)
        return RandomNetwork(self.net, outputs)

    def stem(self, shape):
        transposed = self.sometimes("transposed_edges", 0.15)
        from_float = self.dtype == "int8" and self.sometimes("float_edges", 0.2)
        stored = [shape[axis] for axis in (0, 3, 1, 2)] if transposed else shape
        x = self.net.input(stored, "float32" if from_float else self.dtype)
        steps = [self.net.quantize] * from_float
        steps += [lambda x: self.net.transpose(x, (0, 2, 3, 1))] * transposed
        return self.in_any_order(steps, x)

    def head(self, x):
        if self.sometimes("heads", 0.5):
            x = self.pick(self.global_mean, self.global_pool, self.flatten)(x)
            for _ in range(self.between(0, 2)):
                depth = math.prod(x.shape[1:])
                x = self.net.fully_connected(x, self.between(2, 13), depth=depth, **self.layer())
        if x.shape[-1] > 1 and self.sometimes("softmax", 0.2):
            x = self.net.softmax(x, self.pick(1.0, 1.0, 0.5))
        steps = []
        if len(x.shape) == 4 and self.sometimes("transposed_edges", 0.15):
            steps.append(lambda x: self.net.transpose(x, (0, 3, 1, 2)))
        if self.dtype == "int8" and self.sometimes("float_edges", 0.2):
            steps.append(self.net.dequantize)
        return self.in_any_order(steps, x)

    def global_mean(self, x):
        axes = self.pick((1, 2), (1, 2), (1, 2), (2, 1), (1,), (2,), (-1,))
        return self.net.mean(x, axes, keep_dims=self.pick(False, True))

    def global_pool(self, x):
        pool = self.pick(self.net.average_pool, self.net.average_pool, self.net.max_pool)
        return pool(x, x.shape[1:3], self.pick(1, x.shape[1:3]))

    def flatten(self, x):
        return self.net.reshape(x, (x.shape[0], -1))

    def block(self, x):
        optional = {
            "pooling": self.pool,
            "padding": self.padded,
            "residuals": self.residual,
            "broadcasting": self.broadcast,
            "concatenation": self.branches,
            "slicing": self.sliced,
            "upsampling": self.upsampled,
            "several_inputs": self.joined_with_input,
        }
        enabled = [block for name, block in optional.items() if getattr(self.features, name)]
        return self.pick(*[self.conv, self.conv, self.depthwise] * 2, *enabled)(x)

    def conv(self, x, channels=None, *, same_size=False, like=None):
        groups = 1
        if channels is None and self.sometimes("groups", 0.15):
            groups = self.pick(*(n for n in range(1, x.shape[3] + 1) if x.shape[3] % n == 0))
        channels = channels or groups * self.between(1, max(1, 17 // groups))
        window = self.window(x, same_size) if self.chance(0.7) else {"kernel": 1}
        return self.net.conv(x, channels, groups=groups, like=like, **window, **self.layer())

    def depthwise(self, x, *, same_size=False):
        multiplier = 1 if same_size else self.pick(1, 1, 1, 2, 3)
        multiplier = min(multiplier, max(1, MOST_CHANNELS // x.shape[3]))
        window = self.window(x, same_size)
        return self.net.depthwise(x, multiplier=multiplier, **window, **self.layer())

    def pool(self, x, *, same_size=False):
        window = self.window(x, same_size, dilated=False)
        del window["dilation"]
        pool = self.pick(self.net.average_pool, self.net.max_pool)
        return pool(x, **window, activation=self.activation(0.2))

    def padded(self, x):
        borders = [(self.between(0, 2), self.between(0, 2)) for _ in range(3)]
        channels = borders[2] if self.chance(0.15) else (0, 0)
        x = self.net.pad(x, [(0, 0), *borders[:2], channels])
        return self.pick(self.conv, self.depthwise, *[self.pool] * self.features.pooling)(x)

    def residual(self, x):
        if self.chance(0.3):  # Both sides shrink alike, as where a ResNet changes stage.
            channels = self.between(2, 12)
            y = self.net.conv(x, channels, 3, 2, **self.layer())
            x = self.net.conv(x, channels, 1, 2, **self.layer())
        else:
            y = self.conv(x, same_size=True)
        if self.chance(0.5):
            y = self.depthwise(y, same_size=True)
        y = self.conv(y, x.shape[3], same_size=True)
        return self.combined(x, y, self.net.add)

    def broadcast(self, x):
        if self.chance(0.3):
            other = self.conv(self.net.mean(x, keep_dims=True), x.shape[3], same_size=True)
        else:
            shape = [self.pick(1, size) for size in x.shape][self.between(0, 4) :]
            other = self.net.constant(shape, self.dtype)
        return self.combined(x, other, self.pick(self.net.add, self.net.mul))

    def branches(self, x):
        axis = self.pick(3, 3, -1, 1, 1, 2)
        channels = None if axis in (3, -1) else x.shape[3]
        parts = [x if self.chance(0.3) else self.conv(x, channels, same_size=True)]
        for _ in range(self.between(1, 2)):
            if self.sometimes("pooling", 0.2):
                parts.append(self.pool(x, same_size=True))
            else:
                like = parts[0] if self.chance(0.8) else None
                parts.append(self.conv(x, channels, same_size=True, like=like))
        self.random.shuffle(parts)
        return self.net.concatenate(parts, axis)

    def sliced(self, x):
        margins = [0, *(size // 3 * self.chance(0.5) for size in x.shape[1:])]
        begin = [self.between(0, margin) for margin in margins]
        end = [size - self.between(0, m) for size, m in zip(x.shape, margins, strict=True)]
        if self.chance(0.5):
            return self.net.slice(x, begin, [e - b for b, e in zip(begin, end, strict=True)])
        index = [
            self.pick(slice(b, e), slice(b, e), slice(b, None, 2), slice(e - 1, None, -1))
            for b, e in zip(begin[1:], end[1:], strict=True)
        ]
        return self.net.strided_slice(x, (slice(None), *index))

    def upsampled(self, x):
        """Down and up again, with or without the skip connection of a U-Net."""
        small = self.net.conv(x, x.shape[3], 3, 2, **self.layer())
        mode = self.pick({}, {"align_corners": True}, {"half_pixel_centers": True})
        if self.sometimes("residuals", 0.5):
            large = self.net.resize_nearest(small, x.shape[1:3], **mode)
            return self.combined(x, large, self.net.add)
        size = [self.pick(2 * size, 2 * size, size + 3) for size in small.shape[1:3]]
        return self.net.resize_nearest(small, size, **mode)

    def joined_with_input(self, x):
        return self.combined(x, self.stem(x.shape), self.net.add)

    def combined(self, a, b, operation):
        return operation(*self.pick((a, b), (b, a)), activation=self.activation(0.4))

    def window(self, x, same_size, dilated=True):
        kernel = self.pair(1, 2, 3, 3, 3, 4, 5)
        dilation = self.pair(1, 1, 1, 1, 2, 3) if dilated else (1, 1)
        stride = (1, 1) if same_size else self.pair(1, 1, 1, 1, 2, 2, 3)
        fits = all((kernel[i] - 1) * dilation[i] < x.shape[1 + i] for i in (0, 1))
        padding = "VALID" if fits and not same_size and self.chance(0.4) else "SAME"
        return {"kernel": kernel, "stride": stride, "dilation": dilation, "padding": padding}

    def layer(self):
        per_channel, bias = self.chance(0.7), self.chance(0.85)
        return {"activation": self.activation(0.6), "per_channel": per_channel, "bias": bias}

    def activation(self, probability):
        return self.pick(*list(ACTIVATIONS)[1:]) if self.chance(probability) else "NONE"

    def in_any_order(self, steps, x):
        for step in self.random.sample(steps, len(steps)):
            x = step(x)
        return x

    def pair(self, *choices):
        first = self.pick(*choices)
        return first, first if self.chance(0.5) else self.pick(*choices)

    def pick(self, *choices):
        return self.random.choice(choices)

    def between(self, low, high):
        return self.random.randint(low, high)

    def chance(self, probability):
        return self.random.random() < probability

    def sometimes(self, feature, probability):
        return getattr(self.features, feature) and self.chance(probability)


class _BottleneckGenerator(_Generator):
    def network(self, most_blocks, most_rows):
        x = self.stem((1, self.between(7, most_rows), self.between(9, 37), self.between(1, 4)))
        for _ in range(self.between(1, most_blocks)):
            x = self.bottleneck(x) if self.chance(0.6) else self.block(x)
        x = self.net.conv(self.bottleneck(x), self.between(1, 3), 3, self.between(1, 3))
        return RandomNetwork(self.net, [self.head(x)])

    def bottleneck(self, x):
        same_size = self.chance(0.4)
        wide = self.conv(x, self.between(5, 45), same_size=True)
        if self.chance(0.2):
            wide = self.net.mul(wide, self.net.constant(wide.shape[3:], self.dtype))
        wide = self.pick(self.depthwise, self.depthwise, self.pool)(wide, same_size=same_size)
        y = self.net.conv(wide, x.shape[3] if same_size else self.between(1, 6), 1)
        return self.net.add(x, y) if same_size else y


class _SequenceGenerator(_Generator):
    def network(self, most_blocks, most_rows):
        steps, channels = self.between(12, most_rows), self.between(1, 5)
        shape = self.pick(*[(1, steps, self.between(1, 6), channels)] * 3, (1, 1, steps, channels))
        if self.chance(0.2):
            x = self.net.reshape(self.stem((1, math.prod(shape))), shape)
        elif self.chance(0.15):
            stored = self.stem((1, steps, self.between(2, 4), channels))
            x = self.net.transpose(stored, (0, 2, 1, 3))
        else:
            x = self.stem(shape)
        inner = []
        for _ in range(self.between(1, most_blocks)):
            x = self.causal(x) if self.chance(0.3) else self.block(x)
            inner.append(x)
        if self.chance(0.25):
            last = slice(-self.between(1, 2), None)
            index = (last, slice(None)) if x.shape[1] > 1 else (slice(None), last)
            x = self.net.strided_slice(x, (slice(None), *index, slice(None)))
        others = [tensor for tensor in inner[:-1] if self.chance(0.1)]
        return RandomNetwork(self.net, [self.head(x), *others])

    def causal(self, x):
        size, dilation = self.between(2, 3), self.pick(1, 2, 4)
        ordered = list if x.shape[1] > 1 else lambda pair: pair[::-1]
        padded = self.net.pad(x, [(0, 0), *ordered([((size - 1) * dilation, 0), (0, 0)]), (0, 0)])
        window = {"kernel": tuple(ordered([size, 1])), "dilation": tuple(ordered([dilation, 1]))}
        y = self.net.conv(padded, x.shape[3], padding="VALID", **window, **self.layer())
        return self.net.add(x, y) if self.chance(0.5) else y
