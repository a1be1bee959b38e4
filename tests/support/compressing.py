"""Turns a TFLite model's weights into int4, or compresses them as TFLite Micro's tools do."""

import flatbuffers
import numpy as np
import pytest

from tests.frontends.editing import packed, schema, table, unpacked

_CODES = schema.BuiltinOperator
_WEIGHTED = (
    _CODES.CONV_2D,
    _CODES.DEPTHWISE_CONV_2D,
    _CODES.FULLY_CONNECTED,
    _CODES.TRANSPOSE_CONV,
)
_DTYPES = {schema.TensorType.INT8: np.int8, schema.TensorType.FLOAT32: np.float32}
_TOOLS = "tflite_micro.tensorflow.lite.micro.compression"


def _layers(model):
    """Each one's operator, its weights, their buffer and their values."""
    graph = model.subgraphs[0]
    for operator in graph.operators:
        code = model.operatorCodes[operator.opcodeIndex]
        if max(code.builtinCode, code.deprecatedBuiltinCode) in _WEIGHTED:
            weights = graph.tensors[operator.inputs[1]]
            buffer = model.buffers[weights.buffer]
            values = np.frombuffer(bytes(buffer.data), _DTYPES[weights.type])
            yield operator, weights, buffer, values.reshape(weights.shape)


def _store(buffer, values):
    buffer.data = np.frombuffer(values.tobytes(), np.uint8)


def with_narrow_weights(content, bits=4):
    model, factor = unpacked(content), 2 ** (8 - bits)
    for operator, weights, buffer, values in list(_layers(model)):
        levels = np.round(values.ravel() / factor).clip(None, 2 ** (bits - 1) - 1).astype(np.int8)
        planes = np.unpackbits(levels.view(np.uint8)[:, None], 1, bits, "little")
        _store(buffer, np.packbits(planes, bitorder="little"))
        weights.type = getattr(schema.TensorType, f"INT{bits}")
        weights.quantization.scale = weights.quantization.scale * factor
        for bias in (model.subgraphs[0].tensors[n] for n in operator.inputs[2:] if n >= 0):
            stored = model.buffers[bias.buffer]
            _store(
                stored, np.frombuffer(bytes(stored.data), f"<i{4 + 4 * (bias.type == 4)}") // factor
            )
            bias.quantization.scale = bias.quantization.scale * factor
    return packed(model)


def _table_axis(weights):
    found = weights.quantization
    several = found is not None and found.scale is not None and len(found.scale) > 1
    return found.quantizedDimension if several else None


def _by_channel(values, axis):
    return values.reshape(1, -1) if axis is None else np.moveaxis(values, axis, 0)


def binned(content, bits):
    """With at most 2**bits values for each scale of the weights. Each has values of its own."""
    model = unpacked(content)
    for code in model.operatorCodes:  # the tool reads only the newer field
        code.builtinCode = max(code.builtinCode, code.deprecatedBuiltinCode)
    for _, weights, buffer, stored in _layers(model):
        values = stored.copy()
        for channel in _by_channel(values, _table_axis(weights)):
            levels = np.quantile(channel, (np.arange(2**bits) + 0.5) / 2**bits, method="nearest")
            channel[...] = levels[np.abs(channel[..., None] - levels.astype(float)).argmin(-1)]
        _store(buffer, values)
    return packed(model)


def with_decode_operators(content, bits):
    """A binned model, through today's tool."""
    spec, tool = (pytest.importorskip(f"{_TOOLS}.{name}") for name in ("spec", "compress"))
    specs = []
    for operator, weights, _, _ in _layers(unpacked(content)):
        axis = _table_axis(weights)
        mode = spec.PerTensor() if axis is None else spec.PerChannel(axis)
        method = spec.LookUpTableCompression(index_bitwidth=bits, mode=mode)
        specs.append(spec.Tensor(0, int(operator.inputs[1]), [method]))
    return bytes(tool.compress(content, specs))


def with_compression_metadata(content, bits, version=1):
    """A binned model, as the earlier tool wrote it."""
    model, builder, entries = unpacked(content), flatbuffers.Builder(), []
    for operator, weights, buffer, values in list(_layers(model)):
        axis, indices = _table_axis(weights), np.zeros(values.shape, np.uint8)
        channels = _by_channel(values, axis)
        tables = np.zeros((len(channels), 2**bits), values.dtype)
        for channel, own, entry in zip(channels, _by_channel(indices, axis), tables, strict=True):
            levels = np.unique(channel)
            own[...], entry[: len(levels)] = np.searchsorted(levels, channel), levels
        _store(buffer, np.packbits(np.unpackbits(indices.reshape(-1, 1), 1)[:, 8 - bits :]))
        builder.StartObject(3)
        builder.PrependInt32Slot(0, operator.inputs[1], 0)
        builder.PrependUint32Slot(1, _add_buffer(model, tables), 0)
        builder.PrependUint8Slot(2, bits, 0)
        entries.append(builder.EndObject())
    lookups = _vector(builder, entries)
    builder.StartObject(1)
    builder.PrependUOffsetTRelativeSlot(0, lookups, 0)
    subgraphs = _vector(builder, [builder.EndObject()])
    builder.StartObject(2)
    builder.PrependUint32Slot(0, version, 1)
    builder.PrependUOffsetTRelativeSlot(1, subgraphs, 0)
    builder.Finish(builder.EndObject())
    buffer = _add_buffer(model, np.array(builder.Output()))
    model.metadata = [table("Metadata", name="COMPRESSION_METADATA", buffer=buffer)]
    return packed(model)


def _add_buffer(model, values):
    model.buffers.append(table("Buffer"))
    _store(model.buffers[-1], values)
    return len(model.buffers) - 1


def _vector(builder, tables):
    builder.StartVector(4, len(tables), 4)
    for each in reversed(tables):
        builder.PrependUOffsetTRelative(each)
    return builder.EndVector()
