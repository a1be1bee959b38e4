"""The smallest valid model of each of TFLite's operators, for any type of its data."""

import numpy as np

from tests.support.tflite_builder import Network

IMAGE = (1, 2, 2, 4)
_WINDOW = {"Padding": 0, "StrideW": 1, "StrideH": 1}
_POOL = ("Pool2DOptions", {**_WINDOW, "FilterWidth": 1, "FilterHeight": 1})
_REDUCER = ("ReducerOptions", {"KeepDims": True})
# The scale and zero point that an int8 result must have.
_FIXED = {
    "LOGISTIC": (1 / 256, -128),
    "SOFTMAX": (1 / 256, -128),
    "LOG_SOFTMAX": (1 / 16, 127),
    "TANH": (1 / 128, 0),
    "L2_NORMALIZATION": (1 / 128, 0),
}
X = "x"


def _each(codes, inputs, result=IMAGE, options=(None, {})):
    return dict.fromkeys(codes.split(), (inputs, result, *options))


# Each one's inputs, its result's shape, and its options. A list is a constant of int32, and a
# tuple the shape of weights.
FORMS = {
    **_each(
        """ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOG LOGICAL_NOT LOGISTIC LOG_SOFTMAX NEG RELU RELU6
        ROUND RSQRT SIN SQRT SQUARE TANH ZEROS_LIKE DEQUANTIZE QUANTIZE CAST""",
        [X],
    ),
    **_each(
        """ADD_N EQUAL FLOOR_DIV FLOOR_MOD GREATER GREATER_EQUAL LESS LESS_EQUAL LOGICAL_AND
        LOGICAL_OR MAXIMUM MINIMUM NOT_EQUAL PRELU SQUARED_DIFFERENCE""",
        [X, X],
    ),
    **{x.upper(): ([X, X], IMAGE, f"{x}Options", {}) for x in ("Add", "Sub", "Mul", "Div")},
    **_each("AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D", [X], IMAGE, _POOL),
    **_each("MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_ALL", [X, [3]], (1, 2, 2, 1), _REDUCER),
    **_each("PAD PADV2", [X, [[0, 0]] * 4]),
    **_each("BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND", [X, [1, 1], [[0, 0]] * 2]),
    **_each("RESHAPE BROADCAST_TO", [X, list(IMAGE)]),
    "ARG_MAX": ([X, [3]], IMAGE[:3], "ArgMaxOptions", {"OutputType": 2}),
    "ARG_MIN": ([X, [3]], IMAGE[:3], "ArgMinOptions", {"OutputType": 2}),
    "BATCH_MATMUL": ([X, X], (1, 2, 2, 2), "BatchMatMulOptions", {"AdjY": True}),
    "CONCATENATION": ([X, X], (1, 2, 2, 8), "ConcatenationOptions", {"Axis": 3}),
    "CONV_2D": ([X, (4, 1, 1, 4)], IMAGE, "Conv2DOptions", _WINDOW),
    "CUMSUM": ([X, [3]], IMAGE, "CumsumOptions", {}),
    "DEPTHWISE_CONV_2D": (
        [X, (1, 1, 1, 4)],
        IMAGE,
        "DepthwiseConv2DOptions",
        {**_WINDOW, "DepthMultiplier": 1},
    ),
    "DEPTH_TO_SPACE": ([X], (1, 4, 4, 1), "DepthToSpaceOptions", {"BlockSize": 2}),
    "DYNAMIC_UPDATE_SLICE": ([X, X, [0] * 4], IMAGE, None, {}),
    "EXPAND_DIMS": ([X, [0]], (1, *IMAGE), None, {}),
    "FILL": ([list(IMAGE), X], IMAGE, None, {}),
    "FULLY_CONNECTED": ([X, (4, 16)], (1, 4), "FullyConnectedOptions", {}),
    "GATHER": ([X, [0]], IMAGE, "GatherOptions", {}),
    "GATHER_ND": ([X, [[0]]], IMAGE, None, {}),
    "L2_NORMALIZATION": ([X], IMAGE, "L2NormOptions", {}),
    "LEAKY_RELU": ([X], IMAGE, "LeakyReluOptions", {"Alpha": 0.5}),
    "MIRROR_PAD": ([X, [[0, 0]] * 4], IMAGE, "MirrorPadOptions", {}),
    "PACK": ([X], (1, *IMAGE), "PackOptions", {"ValuesCount": 1}),
    "RESIZE_BILINEAR": ([X, [2, 2]], IMAGE, "ResizeBilinearOptions", {}),
    "RESIZE_NEAREST_NEIGHBOR": ([X, [2, 2]], IMAGE, "ResizeNearestNeighborOptions", {}),
    "REVERSE_V2": ([X, [3]], IMAGE, None, {}),
    "SLICE": ([X, [0] * 4, list(IMAGE)], IMAGE, None, {}),
    "SOFTMAX": ([X], IMAGE, "SoftmaxOptions", {"Beta": 1.0}),
    "SPACE_TO_DEPTH": ([X], (1, 1, 1, 16), "SpaceToDepthOptions", {"BlockSize": 2}),
    "SPLIT": ([[3], X], IMAGE, "SplitOptions", {"NumSplits": 1}),
    "SPLIT_V": ([X, [4], [3]], IMAGE, "SplitVOptions", {"NumSplits": 1}),
    "SQUEEZE": ([X], IMAGE[1:], "SqueezeOptions", {}),
    "STRIDED_SLICE": ([X, [0] * 4, list(IMAGE), [1] * 4], IMAGE, "StridedSliceOptions", {}),
    "TRANSPOSE": ([X, [0, 2, 1, 3]], IMAGE, None, {}),
    "TRANSPOSE_CONV": ([list(IMAGE), (4, 1, 1, 4), X], IMAGE, "TransposeConvOptions", _WINDOW),
    "UNPACK": ([X], IMAGE[1:], "UnpackOptions", {"Num": 1}),
}


def one_operator(code, dtype, computed=None):
    """One that has no form above gets one input. The list at position `computed` is no constant."""
    inputs, shape, table, options = FORMS.get(code, ([X], IMAGE, None, {}))
    net = Network()

    def tensor(shape, dtype, scale=2.0**-12, zero_point=0, **fields):
        scaled = {"scale": scale, "zero_point": zero_point} if dtype in _QUANTIZED else {}
        return net.tensor(shape, dtype, **scaled, **fields)

    def operand(form):
        if isinstance(form, list):
            return net.tensor(np.shape(form), "int32", data=np.int32(form))
        if form == X:
            net.inputs.append(
                tensor(
                    () if code == "FILL" else IMAGE,
                    dtype,
                    2.0**-12 if dtype == "int16" else 2.0**-4,
                )
            )
            return net.inputs[-1]
        stored = "int8" if dtype == "int16" else dtype
        return tensor(form, stored, data=np.ones(form, stored))

    scale, zero_point = (2.0**-12, 0) if dtype == "int16" else _FIXED.get(code, (2.0**-4, 0))
    if dtype == "int16" and code in _FIXED:
        scale = 2.0**-15
    result = next((kind for start, kind in _RESULTS.items() if code.startswith(start)), dtype)
    if code == "QUANTIZE" and dtype == "int8":
        result = "uint8"
    operands = list(map(operand, inputs))
    if computed is not None:
        stored = operands[computed]
        operands[computed] = net.tensor(stored.shape, "int32")
        net.operator("MAXIMUM", [stored, stored], [operands[computed]])
    net.operator(code, operands, [tensor(shape, result, scale, zero_point)], table, **options)
    return net


_QUANTIZED = ("int8", "uint8", "int16")
_RESULTS = {
    ("EQUAL", "NOT_EQUAL", "GREATER", "LESS"): "bool",
    ("ARG_",): "int32",
    ("DEQUANTIZE", "CAST"): "float32",
    ("QUANTIZE",): "int8",
}
