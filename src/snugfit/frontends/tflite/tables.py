"""Reads a flatbuffer's tables by the declarations in `schema`, and tells what those leave out."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from flatbuffers import number_types, table

from snugfit.frontends.tflite.schema import COMPRESSION_TABLES, ENUMS, TABLES, Field
from snugfit.ir.tensor import Array

# What the flatbuffers library raises on following an offset out of the file.
DAMAGE = (struct.error, IndexError, TypeError, ValueError, OverflowError)
_SCALARS = {
    name: getattr(number_types, f"{name.capitalize()}Flags")
    for name in ("bool", "int8", "uint8", "uint16", "int32", "uint32", "int64", "uint64", "float32")
} | dict.fromkeys(ENUMS, number_types.Uint8Flags)
# Tables may share one list of slots, so a long one could make a small file slow to read.
_MOST_SLOTS = 128
# Large models keep these vectors after the flatbuffer: the vector's, offset's and size's fields.
OUTSIDE = {
    "Buffer": ("data", "offset", "size"),
    "Operator": ("custom_options", "large_custom_options_offset", "large_custom_options_size"),
}


def scalar_type(field: Field) -> Any:
    """The flatbuffers library's description of it, or None if the field holds a reference."""
    return None if field.vector else _SCALARS.get(field.type)


class FlatTable:
    """`table["name"]` is a field's value, or its default where the file leaves it out.

    An enum's value is its name, or its digits if it has none. Numbers come as an array, tables as
    a sequence, and a string as bytes; all are empty by default. A table is None by default.
    """

    def __init__(self, kind: str, content: bytes = b"", position: int | None = None) -> None:
        """With no position, all its fields have their defaults."""
        self.kind = kind
        self.fields = TABLES.get(kind) or COMPRESSION_TABLES.get(kind, {})
        self._raw = table.Table(content, position or 0)
        self._offsets = () if position is None else self._slots()

    @staticmethod
    def root(content: bytes, kind: str = "Model") -> "FlatTable":
        return FlatTable(kind, content, table.Table(content, 0).Indirect(0))

    @property
    def position(self) -> int:
        return int(self._raw.Pos)

    def __getitem__(self, name: str) -> Any:
        field, raw = self.fields[name], self._raw
        offset = self._offset(field)
        if field.type in ENUMS:
            number, names = self.number(name), ENUMS[field.type]
            return names[number] if number < len(names) else str(number)
        if scalar_type(field):
            return self.number(name)
        if field.type == "string":
            return raw.String(raw.Pos + offset) if offset else b""
        if not field.vector:
            kind = self[f"{name}_type"] if field.type == "union" else field.type
            return (
                FlatTable(kind, raw.Bytes, self.target(name)) if offset and kind != "NONE" else None
            )
        start, count = (raw.Vector(offset), raw.VectorLen(offset)) if offset else (0, 0)
        if field.type in _SCALARS:
            return np.frombuffer(raw.Bytes, np.dtype(field.type).newbyteorder("<"), count, start)
        return _Tables(field.type, raw, range(start, start + 4 * count, 4))

    def number(self, name: str) -> Any:
        """A scalar or an enum as it is stored."""
        field = self.fields[name]
        flags, offset = scalar_type(field), self._offset(field)
        return (
            self._raw.Get(flags, self.position + offset) if offset else flags.py_type(field.default)
        )

    def target(self, name: str) -> int | None:
        """The position in the file that a reference points to."""
        offset = self._offset(self.fields[name])
        return int(self._raw.Indirect(self.position + offset)) if offset else None

    @property
    def is_outside(self) -> bool:
        return bool(self[OUTSIDE[self.kind][1]] > 1)

    def payload(self) -> Array:
        """A buffer's data or an operator's custom options, wherever the file keeps them."""
        inline, offset, size = (self[name] for name in OUTSIDE[self.kind])
        return np.frombuffer(self._raw.Bytes, np.uint8, size, offset) if self.is_outside else inline

    def is_set(self, name: str) -> bool:
        """Whether it differs from its default."""
        field = self.fields[name]
        if not self._offset(field):
            return False
        if scalar_type(field):
            return bool(self.number(name) != field.default)
        return not field.vector or len(self[name]) > 0

    def undeclared(self) -> list[str]:
        """The fields that are newer than our schema."""
        slots = range(len(self.fields), len(self._offsets))
        return [f"the unknown field {n} of {self.kind}" for n in slots if self._offsets[n]]

    def unnamed(self) -> list[str]:
        """The values of enums that are newer than our schema, or wrong."""
        enums = (name for name, field in self.fields.items() if field.type in ENUMS)
        return [f"the unknown {name} {self[name]}" for name in enums if self[name].isdigit()]

    def foreign(self) -> list[str]:
        """Names all that it holds whose meaning Snugfit does not know."""
        refused = [
            self[name] if field.type in ENUMS else name
            for name, field in self.fields.items()
            if field.refused and self.is_set(name)
        ]
        return self.undeclared() + (self.unnamed() or refused)

    def _offset(self, field: Field) -> int:
        return self._offsets[field.slot] if field.slot < len(self._offsets) else 0

    def _slots(self) -> tuple[int, ...]:
        """Each field's offset from the table's start, or 0 where it is left out."""
        raw = self._raw
        start = raw.Pos - raw.Get(number_types.SOffsetTFlags, raw.Pos)
        count = raw.Get(number_types.VOffsetTFlags, start) // 2 - 2
        if not 0 <= count <= _MOST_SLOTS:
            raise ValueError(f"a table with {count} fields")
        return struct.unpack_from(f"<{count}H", raw.Bytes, start + 4)


class _Tables(Sequence[FlatTable]):
    """Decodes each table when it is asked for."""

    def __init__(self, kind: str, raw: Any, references: range) -> None:
        if references.stop > len(raw.Bytes):
            raise ValueError("a vector that runs past the end")
        self._kind, self._raw, self._references = kind, raw, references

    def __len__(self) -> int:
        return len(self._references)

    def __getitem__(self, index: Any) -> Any:
        return FlatTable(self._kind, self._raw.Bytes, self._raw.Indirect(self._references[index]))
