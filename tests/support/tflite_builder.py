"""Builds real .tflite files with random weights, a layer at a time.

    net = Network(seed=1)
    x = net.input((1, 9, 7, 3), "int8")
    y = net.conv(x, 8, kernel=(3, 3), stride=(2, 1), activation="RELU6")
    path = net.save(tmp_path / "m.tflite", outputs=[y])

A few random inputs flow through the network in NumPy as it grows. Weights, biases and
quantization are calibrated on them, so that no layer's output is saturated or constant, where it
would hide an error before it.

Every layer takes `name=`. One that chooses its output's quantization takes `like=tensor` to use
that tensor's instead. Tensors and `net.operators` may be changed freely before saving, and
`tensor` and `operator` add anything else, valid or not.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tflite

from examples.demo import tflite_writer
from examples.demo.tflite_writer import Operator, Subgraph, write_model

SAMPLES = 8
SPREAD = 2.5  # The deviation of a layer's sums: wide enough to meet RELU6's upper limit.
ACTIVATIONS = {"NONE": (-np.inf, np.inf), "RELU": (0, np.inf), "RELU6": (0, 6)}
ACTIVATIONS["RELU_N1_TO_1"] = (-1, 1)
ABSENT = -1


@dataclass(eq=False)
class Tensor(tflite_writer.Tensor):
    samples: np.ndarray | None = None  # Real values, with an extra first axis.


class Network:
    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)
        self.inputs = []
        self.operators = []
        self._tensor_count = 0

    def to_bytes(self, outputs=None):
        """The file's content. By default the outputs are those of the last operator."""
        outputs = self.operators[-1].outputs if outputs is None else outputs
        return write_model(self.operators, self.inputs, outputs)

    def save(self, path, outputs=None):
        Path(path).write_bytes(self.to_bytes(outputs))
        return Path(path)

    def subgraph(self, *outputs):
        """The network as the value of an option of IF, WHILE or CALL_ONCE."""
        return Subgraph(self.operators, self.inputs, outputs)

    def tensor(self, shape, dtype, *, name=None, **fields):
        """A tensor exactly as described, for use with `operator`."""
        self._tensor_count += 1
        name = f"tensor{self._tensor_count}" if name is None else name
        return Tensor(name, tuple(shape), dtype, **fields)

    def operator(self, code, inputs, outputs, options_table=None, **options):
        """Any operator: `operator("SUB", [a, b], [c], "SubOptions", PotScaleInt16=False)`."""
        self.operators.append(Operator(code, list(inputs), list(outputs), options_table, options))
        return self.operators[-1]

    def input(self, shape, dtype="int8", *, name=None, like=None):
        """An input that expects what `random_inputs` gives: all of int8, or floats in [-1, 1]."""
        samples = self.random.uniform(-1, 1, (SAMPLES, *shape))
        tensor = self._calibrated(samples, dtype, name=name, like=like)
        if dtype == "int8":
            levels = self.random.integers(-128, 128, samples.shape)
            tensor.samples = (levels - tensor.zero_point) * tensor.scale
        self.inputs.append(tensor)
        return tensor

    def constant(self, shape, dtype="int8", *, name=None, like=None):
        """A random constant, as an operand of `add`, `mul` or `concatenate`."""
        values = self.random.choice([-1, 1], shape) * self.random.uniform(0.3, 1.5, shape)
        samples = np.broadcast_to(values, (SAMPLES, *shape))
        tensor = self._calibrated(samples, dtype, name=name, like=like)
        stored = tensor.samples[0]
        if dtype == "int8":
            stored = np.round(stored / tensor.scale) + tensor.zero_point
        tensor.data = np.asarray(stored, dtype)
        return tensor

    def integers(self, values):
        """An int32 constant, such as axes or a shape."""
        data = np.array(values, np.int32)
        return self.tensor(data.shape, "int32", data=data)

    def conv(self, x, channels, kernel=(3, 3), stride=1, dilation=1, padding="SAME", *,
             groups=1, **layer):  # fmt: skip
        """`layer` may hold `activation`, `per_channel`, `bias`, `name` and `like`."""
        windows = _windows(x.samples, kernel, stride, dilation, padding, fill=0)
        weights = self.random.normal(size=(channels, *_pair(kernel), x.shape[3] // groups))
        parts = zip(np.split(windows, groups, -1), np.split(weights, groups), strict=True)
        sums = np.concatenate([np.tensordot(a, b, ([4, 5, 6], [1, 2, 3])) for a, b in parts], -1)
        options = _window_options(stride, padding, dilation)
        return self._weighted("CONV_2D", "Conv2DOptions", options, x, weights, 0, sums, **layer)

    def depthwise(self, x, kernel=(3, 3), stride=1, dilation=1, padding="SAME", *,
                  multiplier=1, **layer):  # fmt: skip
        windows = _windows(x.samples, kernel, stride, dilation, padding, fill=0)
        weights = self.random.normal(size=(1, *_pair(kernel), x.shape[3] * multiplier))
        sums = (windows.repeat(multiplier, -1) * weights).sum((4, 5))
        options = _window_options(stride, padding, dilation) | {"DepthMultiplier": multiplier}
        code, table = "DEPTHWISE_CONV_2D", "DepthwiseConv2DOptions"
        return self._weighted(code, table, options, x, weights, 3, sums, **layer)

    def fully_connected(self, x, units, *, depth=None, keep_dims=False, per_channel=False, **layer):
        """Reads `x` as rows of `depth` values, by default its last dimension."""
        weights = self.random.normal(size=(units, depth or x.shape[-1]))
        rows = x.samples if keep_dims else x.samples.reshape(SAMPLES, -1, weights.shape[1])
        code, table, options = (
            "FULLY_CONNECTED",
            "FullyConnectedOptions",
            {"KeepNumDims": keep_dims},
        )
        layer["per_channel"] = per_channel
        return self._weighted(code, table, options, x, weights, 0, rows @ weights.T, **layer)

    def add(self, a, b, **layer):
        return self._binary("ADD", "AddOptions", np.add, a, b, **layer)

    def mul(self, a, b, **layer):
        return self._binary("MUL", "MulOptions", np.multiply, a, b, **layer)

    def average_pool(self, x, kernel=(2, 2), stride=2, padding="VALID", **layer):
        return self._pool("AVERAGE_POOL_2D", np.nanmean, x, kernel, stride, padding, **layer)

    def max_pool(self, x, kernel=(2, 2), stride=2, padding="VALID", **layer):
        return self._pool("MAX_POOL_2D", np.nanmax, x, kernel, stride, padding, **layer)

    def mean(self, x, axes=(1, 2), *, keep_dims=False, name=None, like=None):
        samples = x.samples.mean(tuple({_sample_axis(x, a) for a in axes}), keepdims=keep_dims)
        y = self._calibrated(samples, x.dtype, name=name, like=like)
        self.operator("MEAN", [x, self.integers(axes)], [y], "ReducerOptions", KeepDims=keep_dims)
        return y

    def pad(self, x, paddings, *, name=None):
        """`paddings` holds a (before, after) pair for each dimension."""
        samples = np.pad(x.samples, [(0, 0), *paddings])
        return self._moved("PAD", "PadOptions", x, [paddings], samples, name)

    def reshape(self, x, shape, *, name=None):
        samples = x.samples.reshape(SAMPLES, *shape)
        return self._moved("RESHAPE", None, x, [shape], samples, name)

    def transpose(self, x, permutation, *, name=None):
        samples = x.samples.transpose(0, *(_sample_axis(x, axis) for axis in permutation))
        return self._moved("TRANSPOSE", "TransposeOptions", x, [permutation], samples, name)

    def slice(self, x, begin, size, *, name=None):
        """A size of -1 takes all that is left."""
        ranges = [slice(b, None if s == -1 else b + s) for b, s in zip(begin, size, strict=True)]
        return self._moved("SLICE", "SliceOptions", x, [begin, size], x.samples[:, *ranges], name)

    def strided_slice(self, x, index, *, name=None):
        """`index` has a slice or an int for each dimension, as from `np.s_[:, 1:-1:2, ::-1, 0]`."""
        ranges = [each if isinstance(each, slice) else slice(each, each + 1) for each in index]
        operands = [
            [each.start or 0 for each in ranges],
            [each.stop or 0 for each in ranges],
            [each.step or 1 for each in ranges],
        ]
        masks = {
            "BeginMask": _mask(each.start is None for each in ranges),
            "EndMask": _mask(each.stop is None for each in ranges),
            "ShrinkAxisMask": _mask(not isinstance(each, slice) for each in index),
        }
        samples = x.samples[:, *index]
        code, table = "STRIDED_SLICE", "StridedSliceOptions"
        return self._moved(code, table, x, operands, samples, name, **masks)

    def resize_nearest(self, x, size, *, align_corners=False, half_pixel_centers=False, name=None):
        # Calibration needs only the shape and the spread, so the flags may be ignored here.
        rows, columns = (np.arange(size[i]) * x.shape[1 + i] // size[i] for i in (0, 1))
        samples = x.samples[:, :, rows][:, :, :, columns]
        options = {"AlignCorners": align_corners, "HalfPixelCenters": half_pixel_centers}
        code, table = "RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighborOptions"
        return self._moved(code, table, x, [size], samples, name, **options)

    def concatenate(self, parts, axis=-1, *, name=None):
        """TFLM only copies, so a part quantized unlike the first gets a QUANTIZE before."""
        first = parts[0]
        parts = [
            part
            if (part.scale, part.zero_point) == (first.scale, first.zero_point)
            else self.quantize(part, like=first)
            for part in parts
        ]
        samples = np.concatenate([part.samples for part in parts], _sample_axis(first, axis))
        y = self._calibrated(samples, first.dtype, name=name, like=first)
        self.operator("CONCATENATION", parts, [y], "ConcatenationOptions", Axis=axis)
        return y

    def softmax(self, x, beta=1.0, *, name=None):
        powers = np.exp(beta * (x.samples - x.samples.max(-1, keepdims=True)))
        required = Tensor("", (), "int8", scale=1 / 256, zero_point=-128)
        y = self._calibrated(powers / powers.sum(-1, keepdims=True), x.dtype, name, required)
        self.operator("SOFTMAX", [x], [y], "SoftmaxOptions", Beta=beta)
        return y

    def quantize(self, x, *, name=None, like=None):
        """From float32, or from int8 to another scale."""
        y = self._calibrated(x.samples, "int8", name=name, like=like)
        self.operator("QUANTIZE", [x], [y])
        return y

    def dequantize(self, x, *, name=None):
        y = self._calibrated(x.samples, "float32", name=name)
        self.operator("DEQUANTIZE", [x], [y])
        return y

    def _calibrated(self, samples, dtype, name=None, like=None):
        """A tensor for these values. Its range misses theirs a little, on either side, so that
        both saturation and a fused activation's own limits are met."""
        tensor = self.tensor(samples.shape[1:], dtype, name=name, samples=samples)
        if dtype != "int8":
            return tensor
        if like is not None:
            tensor.scale, tensor.zero_point = like.scale, like.zero_point
        else:
            low, high = min(samples.min(), 0), max(samples.max(), 0.01)
            below, above = (high - low) * self.random.uniform(-0.08, 0.2, 2)
            tensor.scale = float(np.float32((high - low + below + above) / 255))
            tensor.zero_point = int(np.clip(round((below - low) / tensor.scale) - 128, -128, 127))
        levels = np.clip(np.round(samples / tensor.scale) + tensor.zero_point, -128, 127)
        tensor.samples = (levels - tensor.zero_point) * tensor.scale
        return tensor

    def _activated(self, code, table, options, inputs, sums, activation="NONE", **output):
        y = self._calibrated(np.clip(sums, *ACTIVATIONS[activation]), inputs[0].dtype, **output)
        function = getattr(tflite.ActivationFunctionType, activation)
        self.operator(code, inputs, [y], table, FusedActivationFunction=function, **options)
        return y

    def _weighted(self, code, table, options, x, weights, channel_axis, sums, *,
                  per_channel=True, bias=True, **layer):  # fmt: skip
        """Scales the weights and centres the sums, as a folded batch normalization does."""
        channels = sums.shape[-1]
        centres = sums.reshape(-1, channels).mean(0) if bias else np.zeros(channels)
        gain = SPREAD / max((sums - centres).std(), 0.05 * np.abs(sums).max(), 0.01)
        offsets = (self.random.normal(0.5, 0.7, channels) - gain * centres) * bias
        operands = self._parameters(x, gain * weights, channel_axis, offsets, per_channel)
        inputs = [x, *operands] if bias else [x, operands[0]]
        # Files omit a bias in both ways, but TFLM's depthwise kernel crashes on the second.
        if not bias and code != "DEPTHWISE_CONV_2D" and self.random.random() < 0.5:
            inputs.append(ABSENT)
        return self._activated(code, table, options, inputs, gain * sums + offsets, **layer)

    def _parameters(self, x, weights, channel_axis, offsets, per_channel):
        if x.dtype != "int8":
            return [
                self.tensor(a.shape, x.dtype, data=a.astype(x.dtype)) for a in (weights, offsets)
            ]
        others = tuple(axis for axis in range(weights.ndim) if axis != channel_axis)
        peaks = np.abs(weights).max(others if per_channel else None, keepdims=True)
        # A floor under the peaks keeps a channel of tiny weights from overflowing its bias.
        steps = (np.maximum(peaks, 0.05 * peaks.max()) / 127).astype(np.float32)
        levels = np.round(weights / steps).astype(np.int8)
        scales = steps.reshape(-1)
        biases = np.round(offsets / (x.scale * scales)).astype(np.int32)
        channel_axis = channel_axis if per_channel else 0
        return [
            self.tensor(levels.shape, "int8", data=levels, scale=scales, channel_axis=channel_axis),
            self.tensor(biases.shape, "int32", data=biases, scale=x.scale * scales),
        ]

    def _binary(self, code, table, function, a, b, **layer):
        rank = max(len(a.shape), len(b.shape))
        left, right = (
            t.samples.reshape(SAMPLES, *[1] * (rank - len(t.shape)), *t.shape) for t in (a, b)
        )
        return self._activated(code, table, {}, [a, b], function(left, right), **layer)

    def _pool(self, code, reduce, x, kernel, stride, padding, **layer):
        samples = reduce(_windows(x.samples, kernel, stride, 1, padding, fill=np.nan), (4, 5))
        height, width = _pair(kernel)
        options = _window_options(stride, padding) | {"FilterHeight": height, "FilterWidth": width}
        return self._activated(code, "Pool2DOptions", options, [x], samples, like=x, **layer)

    def _moved(self, code, table, x, operands, samples, name, **options):
        y = self._calibrated(samples, x.dtype, name=name, like=x)
        self.operator(code, [x, *map(self.integers, operands)], [y], table, **options)
        return y


def _pair(value):
    return tuple(value) if isinstance(value, tuple | list) else (value, value)


def _mask(bits):
    return sum(bit << position for position, bit in enumerate(bits))


def _sample_axis(tensor, axis):
    return 1 + axis % len(tensor.shape)


def _window_options(stride, padding, dilation=None):
    options = dict(zip(("StrideH", "StrideW"), _pair(stride), strict=True))
    if dilation is not None:
        options |= zip(("DilationHFactor", "DilationWFactor"), _pair(dilation), strict=True)
    return options | {"Padding": getattr(tflite.Padding, padding)}


def _windows(samples, kernel, stride, dilation, padding, fill):
    """Axes: sample, batch, row, column, kernel row, kernel column, channel."""
    stride, dilation = np.array(_pair(stride)), np.array(_pair(dilation))
    extent = (np.array(_pair(kernel)) - 1) * dilation + 1
    if padding == "SAME":
        size = np.array(samples.shape[2:4])
        missing = np.maximum((size - 1) // stride * stride + extent - size, 0)
        borders = [(total // 2, total - total // 2) for total in missing]
        samples = np.pad(samples, [(0, 0), (0, 0), *borders, (0, 0)], constant_values=fill)
    windows = np.lib.stride_tricks.sliding_window_view(samples, tuple(extent), axis=(2, 3))
    windows = windows[:, :, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]
    return np.moveaxis(windows, 4, -1)
