"""Random layers with weights, in each combination of number types, each on inputs of its own."""

import math
from typing import NamedTuple

import numpy as np
import tflite

from snugfit.ir.graph import Operator, Source
from tests.backends.any_schedule import lower_one
from tests.support.tflite_builder import ABSENT


class Types(NamedTuple):
    values: str
    weights: str
    bias: str


FLOAT = Types("float32", "float32", "float32")
HYBRID = Types("float32", "int8", "float32")
INT8 = Types("int8", "int8", "int32")
UINT8 = Types("uint8", "uint8", "int32")
INT16 = Types("int16", "int8", "int64")
INT16_NARROW = Types("int16", "int8", "int32")


def lower_operation(operation, inputs, outputs):
    """For operations that no TFLite file can hold."""
    operator = Operator(operation, tuple(inputs), tuple(outputs), Source("LAYER", "", 0))
    return lower_one(operator)


def pick(net, *choices):
    return choices[net.random.integers(len(choices))]


def sizes(net, count, highest):
    return tuple(net.random.integers(1, highest + 1, count).tolist())


def activation(net, shape, dtype, reach=1.0, **fields):
    """A tensor for values up to about `reach` either way. 8-bit ones have a zero point."""
    if dtype == "float32":
        return net.tensor(shape, dtype, **fields)
    limits = np.iinfo(dtype)
    scale = float(np.float32(net.random.uniform(1.6, 2.4) * reach / (limits.max - limits.min)))
    middle = (limits.min + limits.max + 1) // 2
    zero_point = 0 if dtype == "int16" else middle + int(net.random.integers(-30, 30))
    return net.tensor(shape, dtype, scale=scale, zero_point=zero_point, **fields)


def new_input(net, shape, dtype):
    net.inputs.append(activation(net, shape, dtype))
    return net.inputs[-1]


def weights(net, shape, dtype, terms, axis=None, zero_point=0):
    """Scaled so that a sum of `terms` products stays near 1. Per channel along `axis`, if given."""
    reach = 2 / math.sqrt(terms)
    if dtype == "float32":
        return net.tensor(shape, dtype, data=net.random.uniform(-reach, reach, shape).astype(dtype))
    limits = np.iinfo(dtype)
    data = net.random.integers(limits.min + 1, limits.max, shape, dtype, endpoint=True)
    scales = net.random.uniform(1, 3, 1 if axis is None else shape[axis]) * reach
    scales = (scales / (limits.max - limits.min)).astype(np.float32)
    zero_point += 128 if dtype == "uint8" else 0
    return net.tensor(
        shape, dtype, data=data, scale=scales, zero_point=zero_point, channel_axis=axis or 0
    )


def bias(net, channels, dtype, x, w):
    real = net.random.uniform(-0.5, 0.5, channels)
    if dtype == "float32":
        return net.tensor([channels], dtype, data=real.astype(dtype))
    scales = x.scale * w.scale
    return net.tensor([channels], dtype, data=(real / scales).astype(dtype), scale=scales)


def at_run_time(net, tensor):
    tensor.data = None
    net.inputs.append(tensor)


def _parameters(net, types, x, shape, axis=0):
    """Weights, and mostly a bias."""
    terms = math.prod(shape) // shape[axis]
    if types is UINT8:
        w = weights(net, shape, "uint8", terms, zero_point=int(net.random.integers(-40, 40)))
    else:
        per_channel = len(shape) == 4 and types is HYBRID
        w = weights(
            net, shape, types.weights, terms, axis if per_channel else pick(net, axis, None)
        )
    omitted = types not in (UINT8, HYBRID) and net.random.random() < 0.25
    return [w] if omitted else [w, bias(net, shape[axis], types.bias, x, w)]


def _activation_option(net):
    name = pick(net, "NONE", "NONE", "RELU", "RELU_N1_TO_1")
    return {"FusedActivationFunction": getattr(tflite.ActivationFunctionType, name)}


def _window_options(strides, same):
    padding = tflite.Padding.SAME if same else tflite.Padding.VALID
    return {"StrideH": strides[0], "StrideW": strides[1], "Padding": padding}


def add_convolution(net, types, depthwise=False):
    kernel, strides, dilations = sizes(net, 2, 3), sizes(net, 2, 3), sizes(net, 2, 2)
    extents = (np.array(kernel) - 1) * dilations + 1
    lengths, same = extents + sizes(net, 2, 8) - 1, pick(net, True, False)
    counts = -(-(lengths if same else lengths - extents + 1) // strides)
    options = _window_options(strides, same) | _activation_option(net)
    options |= {"DilationHFactor": dilations[0], "DilationWFactor": dilations[1]}
    if depthwise:
        groups, depth, filters = pick(net, 1, 3, 6, 9), 1, pick(net, 1, 1, 2)
        options["DepthMultiplier"] = filters
    else:
        groups, depth, filters = pick(net, 1, 1, 2), pick(net, 1, 3, 5), pick(net, 1, 2, 5, 11)
        groups = 1 if types is HYBRID else groups
    batch, channels = pick(net, 1, 1, 2), groups * filters
    x = new_input(net, (batch, *lengths.tolist(), groups * depth), types.values)
    y = activation(net, (batch, *counts.tolist(), channels), types.values, reach=2)
    if depthwise:
        inputs = [x, *_parameters(net, types, x, (1, *kernel, channels), axis=3)]
        return net.operator("DEPTHWISE_CONV_2D", inputs, [y], "DepthwiseConv2DOptions", **options)
    inputs = [x, *_parameters(net, types, x, (channels, *kernel, depth))]
    return net.operator("CONV_2D", inputs, [y], "Conv2DOptions", **options)


def add_fully_connected(net, types):
    leading, depth, units = (
        sizes(net, pick(net, 1, 2, 3), 3),
        pick(net, 1, 7, 600),
        pick(net, 1, 3, 9),
    )
    keep = pick(net, True, False)
    x = new_input(net, (*leading, depth), types.values)
    rows = leading if keep else [math.prod(leading)]
    y = activation(net, (*rows, units), types.values, reach=2)
    inputs = [x, *_parameters(net, types, x, (units, depth)), ABSENT][:3]
    options = {"KeepNumDims": keep} | _activation_option(net)
    return net.operator("FULLY_CONNECTED", inputs, [y], "FullyConnectedOptions", **options)


def add_layers(net, types, count):
    for _ in range(count):
        add_convolution(net, types)
        add_convolution(net, types, depthwise=True)
        add_fully_connected(net, types)


def add_transposed_convolution(net, types):
    kernel, strides, lengths = sizes(net, 2, 5), sizes(net, 2, 3), np.array(sizes(net, 2, 6))
    same, depth, channels = pick(net, True, False), pick(net, 1, 3), pick(net, 1, 3, 6)
    # Any of the shapes from which the forward convolution gives these lengths.
    counts = (
        (lengths - 1) * strides + (1 if same else np.array(kernel)) + net.random.integers(strides)
    )
    x = new_input(net, (pick(net, 1, 1, 2), *lengths.tolist(), depth), types.values)
    y = activation(net, (x.shape[0], *counts.tolist(), channels), types.values)
    w, *b = _parameters(net, types, x, (channels, *kernel, depth))
    options = _window_options(strides, same) | _activation_option(net)
    inputs = [net.integers(y.shape), w, x, *b]
    return net.operator("TRANSPOSE_CONV", inputs, [y], "TransposeConvOptions", **options)


def add_matrix_product(net, dtype):
    batch, (rows, depth, columns) = sizes(net, pick(net, 0, 1, 2, 3), 3), sizes(net, 3, 9)
    options = {"AdjX": pick(net, False, False, True), "AdjY": pick(net, False, True)}

    def operand(matrix, transposed, constant):
        leading = [pick(net, length, length, 1) for length in batch][pick(net, 0, 0, 1, 3) :]
        shape = (*leading, *(matrix[::-1] if transposed else matrix))
        return weights(net, shape, dtype, depth) if constant else new_input(net, shape, dtype)

    constant = pick(net, "left", "right", "right", None, None)
    left = operand((rows, depth), options["AdjX"], constant == "left")
    right = operand((depth, columns), options["AdjY"], constant == "right")
    leading = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    y = activation(net, (*leading, rows, columns), dtype, reach=2)
    return net.operator("BATCH_MATMUL", [left, right], [y], "BatchMatMulOptions", **options)
