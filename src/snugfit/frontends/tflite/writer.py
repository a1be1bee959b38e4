"""Writes .tflite files from the operators of one that was read.

A flatbuffer's references point forwards, so new tables are put in front of the old file's bytes
and refer into them. Options and all else that is kept thus stay exactly as they were, even where
they are newer than our schema. The price is that the result is never smaller than the old file.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import flatbuffers
import numpy as np
import tflite

from snugfit.frontends.tflite.reader import Origin, Reader
from snugfit.ir.tensor import Tensor

_ALIGNMENT = 16  # of a buffer's data, by the schema
_ABSENT = -1

# The positions of the fields that hold references, in the schema's tables.
_CODES, _SUBGRAPHS, _DESCRIPTION, _BUFFERS, _METADATA_BUFFER, _METADATA, _SIGNATURES = range(1, 8)
_TENSORS, _INPUTS, _OUTPUTS, _OPERATORS, _NAME = range(5)
_OPTIONS, _CUSTOM_OPTIONS, _OPTIONS_2 = 4, 5, 12


def reordered(
    content: bytes, order: Sequence[int], metadata: Mapping[str, bytes], subgraph: int = 0
) -> bytes:
    """The model with a subgraph's operators, given by index, in another order.

    Tensors keep their indices. An entry of `metadata` replaces any of the same name.
    """
    writer = _Writer(content)
    model, builder = writer.model, writer.builder
    subgraphs = [writer.old(model.Subgraphs(n)) for n in range(model.SubgraphsLength())]
    graph = model.Subgraphs(subgraph)
    operators = writer.tables(writer.old(graph.Operators(index)) for index in order)
    kept = writer.fields(graph, _TENSORS, _INPUTS, _OUTPUTS, _NAME)
    tflite.SubGraphStart(builder)
    subgraphs[subgraph] = writer.end(kept | {_OPERATORS: operators})

    # A buffer that lies after the flatbuffer has an absolute offset, which would now be wrong.
    reader = Reader(content)
    for buffer in map(model.Buffers, range(model.BuffersLength())):
        outside = reader.stored(0, buffer.Offset(), buffer.Size())
        if outside is None:
            writer.buffers.append(writer.old(buffer))
        else:
            writer.add_buffer(outside.tobytes())
    entries = [
        writer.old(entry)
        for entry in map(model.Metadata, range(model.MetadataLength()))
        if (entry.Name() or b"").decode(errors="replace") not in metadata
    ]
    entries += (writer.metadata(name, data) for name, data in metadata.items())
    kept = writer.fields(model, _CODES, _DESCRIPTION, _METADATA_BUFFER, _SIGNATURES)
    return writer.finish(subgraphs, entries, kept)


def excerpt(
    origins: Sequence[Origin],
    inputs: Sequence[Tensor],
    outputs: Sequence[Tensor],
    names: Mapping[Tensor, str] | None = None,
    metadata: Mapping[str, bytes] | None = None,
) -> bytes:
    """A model of these built-in operators alone, which are all from one file.

    Its tensors are those that the frontend worked out: with shapes bound and constants folded.
    `names` renames them.
    """
    writer = _Writer(origins[0].content)
    builder = writer.builder
    writer.add_buffer(b"")
    used = (tensor for origin in origins for tensor in (*origin.inputs, *origin.outputs) if tensor)
    numbers = {tensor: n for n, tensor in enumerate(dict.fromkeys((*inputs, *used, *outputs)))}
    codes = list(dict.fromkeys(origin.node.table.OpcodeIndex() for origin in origins))

    def indices(tensors: Iterable[Tensor | None]) -> int:
        return writer.vector([numbers[t] if t else _ABSENT for t in tensors], "<i4")

    def operator(origin: Origin) -> int:
        table = origin.node.table
        kept = writer.fields(table, _OPTIONS, _CUSTOM_OPTIONS, _OPTIONS_2)
        reads, writes = indices(origin.inputs), indices(origin.outputs)
        tflite.OperatorStart(builder)
        tflite.OperatorAddOpcodeIndex(builder, codes.index(table.OpcodeIndex()))
        tflite.OperatorAddInputs(builder, reads)
        tflite.OperatorAddOutputs(builder, writes)
        tflite.OperatorAddBuiltinOptionsType(builder, table.BuiltinOptionsType())
        tflite.OperatorAddBuiltinOptions2Type(builder, table.BuiltinOptions2Type())
        return writer.end(kept)

    fields = {
        _TENSORS: writer.tables(writer.tensor(t, (names or {}).get(t, t.name)) for t in numbers),
        _INPUTS: indices(inputs),
        _OUTPUTS: indices(outputs),
        _OPERATORS: writer.tables(map(operator, origins)),
    }
    tflite.SubGraphStart(builder)
    subgraph = writer.end(fields)
    entries = [writer.metadata(name, data) for name, data in (metadata or {}).items()]
    old_codes = writer.tables(writer.old(writer.model.OperatorCodes(code)) for code in codes)
    return writer.finish([subgraph], entries, {_CODES: old_codes})


class _Writer:
    """References are the builder's: distances from the end of the new file."""

    def __init__(self, content: bytes) -> None:
        self.model = tflite.Model.GetRootAs(content, 0)
        self.builder = flatbuffers.Builder(2 * len(content))
        self.buffers: list[int] = []
        self._old_start = self._aligned(content) - 4  # past the vector's length

    def old(self, table: Any) -> int:
        return int(self._old_start - table._tab.Pos)

    def fields(self, table: Any, *positions: int) -> dict[int, int]:
        """The references that an old table has at these positions."""
        raw = table._tab
        return {
            position: self._old_start - raw.Indirect(raw.Pos + offset)
            for position in positions
            if (offset := raw.Offset(4 + 2 * position))
        }

    def end(self, references: Mapping[int, int]) -> int:
        """Ends the table that was started."""
        for position, reference in references.items():
            self.builder.PrependUOffsetTRelativeSlot(position, reference, 0)
        return int(self.builder.EndObject())

    def vector(self, values: Sequence[float], dtype: str) -> int:
        return int(self.builder.CreateNumpyVector(np.array(values, dtype)))

    def tables(self, tables: Iterable[int]) -> int:
        references = list(tables)
        self.builder.StartVector(4, len(references), 4)
        for reference in reversed(references):
            self.builder.PrependUOffsetTRelative(reference)
        return int(self.builder.EndVector())

    def add_buffer(self, data: bytes) -> int:
        """Returns its index."""
        fields = {0: self._aligned(data)} if data else {}
        tflite.BufferStart(self.builder)
        self.buffers.append(self.end(fields))
        return len(self.buffers) - 1

    def tensor(self, tensor: Tensor, name: str) -> int:
        builder, quantization = self.builder, 0
        if tensor.quantization:
            scales = self.vector(tensor.quantization.scales, "<f4")
            zero_points = self.vector(tensor.quantization.zero_points, "<i8")
            tflite.QuantizationParametersStart(builder)
            tflite.QuantizationParametersAddScale(builder, scales)
            tflite.QuantizationParametersAddZeroPoint(builder, zero_points)
            tflite.QuantizationParametersAddQuantizedDimension(builder, tensor.quantization.axis)
            quantization = self.end({})
        buffer = 0
        if tensor.data is not None:
            stored = tensor.data.astype(tensor.dtype.numpy.newbyteorder("<"))
            buffer = self.add_buffer(stored.tobytes())
        shape, text = self.vector(tensor.shape, "<i4"), builder.CreateString(name)
        tflite.TensorStart(builder)
        tflite.TensorAddShape(builder, shape)
        tflite.TensorAddType(builder, getattr(tflite.TensorType, tensor.dtype.name))
        tflite.TensorAddBuffer(builder, buffer)
        tflite.TensorAddName(builder, text)
        tflite.TensorAddQuantization(builder, quantization)
        tflite.TensorAddIsVariable(builder, tensor.variable)
        return self.end({})

    def metadata(self, name: str, data: bytes) -> int:
        buffer, text = self.add_buffer(data), self.builder.CreateString(name)
        tflite.MetadataStart(self.builder)
        tflite.MetadataAddName(self.builder, text)
        tflite.MetadataAddBuffer(self.builder, buffer)
        return self.end({})

    def finish(self, subgraphs: list[int], metadata: list[int], others: dict[int, int]) -> bytes:
        lists = {_SUBGRAPHS: subgraphs, _BUFFERS: self.buffers, _METADATA: metadata}
        fields = others | {position: self.tables(tables) for position, tables in lists.items()}
        tflite.ModelStart(self.builder)
        tflite.ModelAddVersion(self.builder, self.model.Version())
        self.builder.Finish(self.end(fields), b"TFL3")
        return bytes(self.builder.Output())

    def _aligned(self, data: bytes) -> int:
        self.builder.Prep(_ALIGNMENT, len(data))
        return int(self.builder.CreateByteVector(data))
