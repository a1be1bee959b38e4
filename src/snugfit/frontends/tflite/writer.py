"""Writes .tflite files from the operators of one that was read.

A flatbuffer's references point forwards, so new tables are put in front of the old file's bytes
and refer into them. Options and all else that is kept thus stay exactly as they were, even where
they are newer than our schema. The price is that the result is never smaller than the old file.
"""

from collections.abc import Iterable, Mapping, Sequence

import flatbuffers
import numpy as np

from snugfit.errors import InputError
from snugfit.frontends.tflite.reader import Origin
from snugfit.frontends.tflite.schema import ENUMS, TABLES
from snugfit.frontends.tflite.tables import OUTSIDE, FlatTable, scalar_type
from snugfit.ir.tensor import Tensor

_ALIGNMENT = 16  # of a buffer's data, by the schema
_ABSENT = -1


def reordered(
    content: bytes, order: Sequence[int], metadata: Mapping[str, bytes], subgraph: int = 0
) -> bytes:
    """The model with a subgraph's operators, given by index, in another order.

    Tensors keep their indices. An entry of `metadata` replaces any of the same name.
    """
    writer = _Writer(content)
    model = writer.model
    subgraphs = []
    for number, graph in enumerate(model["subgraphs"]):
        operators = graph["operators"]
        ordered = [operators[index] for index in order] if number == subgraph else operators
        subgraphs.append(writer.copy(graph, operators=writer.tables(map(writer.moved, ordered))))
    writer.buffers += map(writer.moved, model["buffers"])
    if not writer.buffers:
        writer.add_buffer(b"")
    entries = [
        writer.old(entry)
        for entry in model["metadata"]
        if entry["name"].decode(errors="replace") not in metadata
    ]
    entries += (writer.metadata(name, data) for name, data in metadata.items())
    return writer.finish(writer.copy(model, **writer.contents(subgraphs, entries)))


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
    writer.add_buffer(b"")
    used = (tensor for origin in origins for tensor in (*origin.inputs, *origin.outputs) if tensor)
    numbers = {tensor: n for n, tensor in enumerate(dict.fromkeys((*inputs, *used, *outputs)))}
    codes = list(dict.fromkeys(origin.node.table["opcode_index"] for origin in origins))

    def indices(tensors: Iterable[Tensor | None]) -> int:
        return writer.vector([numbers[t] if t else _ABSENT for t in tensors], "<i4")

    def operator(origin: Origin) -> int:
        return writer.copy(
            origin.node.table,
            opcode_index=codes.index(origin.node.table["opcode_index"]),
            inputs=indices(origin.inputs),
            outputs=indices(origin.outputs),
            intermediates=None,
            debug_metadata_index=None,
        )

    subgraph = writer.table(
        "SubGraph",
        tensors=writer.tables(writer.tensor(t, (names or {}).get(t, t.name)) for t in numbers),
        inputs=indices(inputs),
        outputs=indices(outputs),
        operators=writer.tables(map(operator, origins)),
    )
    entries = [writer.metadata(name, data) for name, data in (metadata or {}).items()]
    model = writer.table(
        "Model",
        version=writer.model["version"],
        operator_codes=writer.tables(writer.old(writer.model["operator_codes"][n]) for n in codes),
        **writer.contents([subgraph], entries),
    )
    return writer.finish(model)


class _Writer:
    """References are the builder's: distances from the end of the new file."""

    def __init__(self, content: bytes) -> None:
        self._builder = flatbuffers.Builder(2 * len(content))
        self._old_start = self._aligned(content) - 4  # past the vector's length
        self.model = FlatTable.root(content)
        self.buffers: list[int] = []

    def table(self, kind: str, /, **values: int | None) -> int:
        """Each value is a number or a reference, as its field needs, or None to leave it out."""
        fields = TABLES[kind]
        self._builder.StartObject(len(fields))
        for name, value in values.items():
            field = fields[name]
            if value is not None and (scalar := scalar_type(field)):
                self._builder.PrependSlot(scalar, field.slot, value, field.default)
            elif value is not None:
                self._builder.PrependUOffsetTRelativeSlot(field.slot, value, 0)
        return int(self._builder.EndObject())

    def old(self, table: FlatTable) -> int:
        return self._old_start - table.position

    def copy(self, table: FlatTable, /, **changes: int | None) -> int:
        """An old table with some other values."""
        # Nothing in a file tells whether a field is a number or a reference.
        if unknown := table.undeclared():
            raise InputError(f"the model has {unknown[0]}, which Snugfit cannot write out again")
        values: dict[str, int | None] = {}
        for name, field in table.fields.items():
            if scalar_type(field):
                values[name] = table.number(name)
            elif (target := table.target(name)) is not None:
                values[name] = self._old_start - target
        return self.table(table.kind, **values | changes)

    def moved(self, table: FlatTable) -> int:
        """An old buffer or operator. Its bytes after the flatbuffer, if any, are brought inside.

        Their offset is from the start of the file, and would be wrong in the new one.
        """
        if not table.is_outside:
            return self.old(table)
        inline, offset, size = OUTSIDE[table.kind]
        data = self._aligned(table.payload().tobytes())
        return self.copy(table, **{inline: data, offset: None, size: None})

    def vector(self, values: Sequence[float], dtype: str) -> int:
        return int(self._builder.CreateNumpyVector(np.array(values, dtype)))

    def tables(self, tables: Iterable[int]) -> int:
        references = list(tables)
        self._builder.StartVector(4, len(references), 4)
        for reference in reversed(references):
            self._builder.PrependUOffsetTRelative(reference)
        return int(self._builder.EndVector())

    def add_buffer(self, data: bytes) -> int:
        """Returns its index."""
        self.buffers.append(self.table("Buffer", data=self._aligned(data) if data else None))
        return len(self.buffers) - 1

    def tensor(self, tensor: Tensor, name: str) -> int:
        quantization, buffer = None, 0
        if tensor.quantization:
            quantization = self.table(
                "QuantizationParameters",
                scale=self.vector(tensor.quantization.scales, "<f4"),
                zero_point=self.vector(tensor.quantization.zero_points, "<i8"),
                quantized_dimension=tensor.quantization.axis,
            )
        if tensor.data is not None:
            stored = tensor.data.astype(tensor.dtype.numpy.newbyteorder("<"))
            buffer = self.add_buffer(stored.tobytes())
        return self.table(
            "Tensor",
            shape=self.vector(tensor.shape, "<i4"),
            type=ENUMS["TensorType"].index(tensor.dtype.name),
            buffer=buffer,
            name=self._builder.CreateString(name),
            quantization=quantization,
            is_variable=tensor.variable,
            has_rank=True,
        )

    def metadata(self, name: str, data: bytes) -> int:
        buffer = self.add_buffer(data)
        return self.table("Metadata", name=self._builder.CreateString(name), buffer=buffer)

    def contents(self, subgraphs: list[int], metadata: list[int]) -> dict[str, int]:
        """The fields of a model that always change."""
        lists = {"subgraphs": subgraphs, "buffers": self.buffers, "metadata": metadata}
        return {name: self.tables(tables) for name, tables in lists.items()}

    def finish(self, model: int) -> bytes:
        self._builder.Finish(model, b"TFL3")
        return bytes(self._builder.Output())

    def _aligned(self, data: bytes) -> int:
        self._builder.Prep(_ALIGNMENT, len(data))
        return int(self._builder.CreateByteVector(data))
