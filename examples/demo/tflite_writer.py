"""Writes tensors and operators as a .tflite file, with no TensorFlow and no validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import flatbuffers
import numpy as np
import tflite

SCHEMA_VERSION = 3
DATA_ALIGNMENT = 16


@dataclass(eq=False)
class Tensor:
    name: str | bytes
    shape: tuple[int, ...]
    dtype: str  # A name from the schema's TensorType, in lower case.
    data: np.ndarray | None = None
    scale: float | Sequence[float] | None = None  # A sequence runs along `channel_axis`.
    zero_point: int = 0
    channel_axis: int = 0
    variable: bool = False


@dataclass(eq=False)
class Operator:
    code: str  # A name from the schema's BuiltinOperator; any other is a custom operator.
    inputs: Sequence[Tensor | int]  # An int is written as it is: -1 omits an optional input.
    outputs: Sequence[Tensor | int]
    options_table: str | None = None  # Such as "Conv2DOptions".
    options: Mapping[str, object] = field(default_factory=dict)  # Such as {"StrideW": 2}.


def write_model(operators, inputs, outputs) -> bytes:
    """The file for one subgraph, holding every tensor that the arguments mention."""
    builder = flatbuffers.Builder()
    operands = [tensor for each in operators for tensor in (*each.inputs, *each.outputs)]
    tensors = [t for t in dict.fromkeys([*inputs, *operands, *outputs]) if isinstance(t, Tensor)]
    positions = {tensor: position for position, tensor in enumerate(tensors)}
    codes = list(dict.fromkeys(operator.code for operator in operators))

    def indices(references):
        return np.array([positions.get(each, each) for each in references], np.int32)

    def operator_table(operator):
        options = {}
        if operator.options_table:
            options = {
                "BuiltinOptionsType": getattr(tflite.BuiltinOptions, operator.options_table),
                "BuiltinOptions": _table(builder, operator.options_table, **operator.options),
            }
        return _table(
            builder,
            "Operator",
            OpcodeIndex=codes.index(operator.code),
            Inputs=indices(operator.inputs),
            Outputs=indices(operator.outputs),
            **options,
        )

    # The schema reserves buffer 0 as the empty one.
    buffers = [_buffer(builder, None), *(_buffer(builder, tensor.data) for tensor in tensors)]
    subgraph = _table(
        builder,
        "SubGraph",
        Tensors=[_tensor(builder, tensor, positions[tensor] + 1) for tensor in tensors],
        Operators=[operator_table(operator) for operator in operators],
        Inputs=indices(inputs),
        Outputs=indices(outputs),
        Name="main",
    )
    model = _table(
        builder,
        "Model",
        Version=SCHEMA_VERSION,
        OperatorCodes=[_operator_code(builder, code) for code in codes],
        Subgraphs=[subgraph],
        Buffers=buffers,
    )
    builder.Finish(model, b"TFL3")
    return bytes(builder.Output())


def _table(builder, table, /, **fields):
    """Writes one table of the schema. A list holds tables, an array numbers; None is left out."""

    def stored(value):
        if isinstance(value, str | bytes):
            return builder.CreateString(value)
        if isinstance(value, np.ndarray):
            return builder.CreateNumpyVector(value)
        if isinstance(value, list):
            builder.StartVector(4, len(value), 4)
            for offset in reversed(value):
                builder.PrependUOffsetTRelative(offset)
            return builder.EndVector()
        return value

    values = {name: stored(value) for name, value in fields.items() if value is not None}
    getattr(tflite, f"{table}Start")(builder)
    for name, value in values.items():
        getattr(tflite, f"{table}Add{name}")(builder, value)
    return getattr(tflite, f"{table}End")(builder)


def _buffer(builder, data):
    if data is None:
        return _table(builder, "Buffer")
    builder.Prep(DATA_ALIGNMENT, data.nbytes)
    return _table(builder, "Buffer", Data=builder.CreateByteVector(data.tobytes()))


def _tensor(builder, tensor, buffer):
    quantization = None
    if tensor.scale is not None:
        scales = np.array(tensor.scale, np.float32).reshape(-1)
        quantization = _table(
            builder,
            "QuantizationParameters",
            Scale=scales,
            ZeroPoint=np.full(len(scales), tensor.zero_point, np.int64),
            QuantizedDimension=tensor.channel_axis,
        )
    return _table(
        builder,
        "Tensor",
        Name=tensor.name,
        Shape=np.array(tensor.shape, np.int32),
        Type=getattr(tflite.TensorType, tensor.dtype.upper()),
        Buffer=buffer,
        Quantization=quantization,
        IsVariable=tensor.variable,
    )


def _operator_code(builder, code):
    known = tflite.BuiltinOperator
    number = getattr(known, code, known.CUSTOM)
    return _table(
        builder,
        "OperatorCode",
        BuiltinCode=number,
        DeprecatedBuiltinCode=min(number, known.PLACEHOLDER_FOR_GREATER_OP_CODES),
        CustomCode=code if number == known.CUSTOM else None,
        Version=1,
    )
