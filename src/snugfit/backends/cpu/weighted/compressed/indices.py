"""Compresses a constant for indices.h. It suits weights of which each channel has a few values.

The kernels' layouts interleave channels, each in its own way. So every axis of a field is tried as
the one along which its tables change.
"""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.weighted.compressed.constant import WORD, CompressedConstant, in_words
from snugfit.cores.counts import LOAD, LOOP, MIXED, NOTHING, SCALAR, STORE, Counts, loads
from snugfit.ir.launch import Work
from snugfit.ir.tensor import Array, padded

_SEGMENT = struct.Struct("<3I4B")  # C's `snugfit_indexed`
_MOST_ENTRIES, _MOST_LANES = 128, 255
_GROUP = 4  # indices that are loaded together
_COPY_BYTE = LOAD + STORE + SCALAR + LOOP
_SMALLEST = 64  # bytes of a field that may pay for a segment


@dataclass(frozen=True, eq=False)
class _Indexed:
    weights: Array  # [step, lane, run]
    tables: Array  # [lane, entry], each ascending
    new_tables: bool = True

    @property
    def bits(self) -> int:
        return max(self.tables.shape[1] - 1, 1).bit_length()

    @cached_property
    def lines(self) -> Array:
        """The weights as [lane, line, place]."""
        steps, _, run = self.weights.shape
        return self.weights.transpose((1, 2, 0) if steps > run else (1, 0, 2))

    @property
    def groups(self) -> int:
        lanes, lines, length = self.lines.shape
        return int(lanes * lines * -(-length // _GROUP))

    @property
    def size(self) -> int:
        tables = self.new_tables * self.tables.nbytes
        return _SEGMENT.size + tables + self.groups * _GROUP * self.bits // 8

    @property
    def counts(self) -> Counts:
        group = LOAD + loads(_GROUP) + _GROUP * STORE + 17 * SCALAR + LOOP
        return (60 + 22 * math.prod(self.lines.shape[:2])) * MIXED + self.groups * group

    def segment(self, plain: bytes) -> bytes:
        (steps, lanes, run), entries = self.weights.shape, self.tables.shape[1]
        head = _SEGMENT.pack(len(plain), steps, run, lanes, self.bits, entries, self.new_tables)
        indices = np.stack([*map(np.searchsorted, self.tables, self.lines)]).astype(np.uint8)
        whole = padded(indices, 2, _GROUP).reshape(-1, 1)
        stream = np.packbits(np.unpackbits(whole, 1, self.bits, "little"), bitorder="little")
        parts = head, plain, self.new_tables * self.tables.tobytes(), stream.tobytes()
        return b"".join(map(in_words, parts))


def encode_indices(constant: Array, unit: int) -> CompressedConstant:
    """For weights of `unit` bytes. Those that are records have them in fields of their own."""
    fields = [(each, _indexed(each, unit)) for each in _fields(constant)]
    separate = [indexed for _, indexed in fields if indexed]
    chosen = iter(min(separate, _sharing(separate), key=lambda way: sum(x.size for x in way)))
    parts, plain, counts = [], b"", NOTHING
    for field, indexed in fields:
        if indexed:
            form = next(chosen)
            parts.append(form.segment(plain))
            counts += form.counts + len(plain) * _COPY_BYTE
            plain = b""
        else:
            plain += field.tobytes()
    # The last has no weights, so that the word in which the indices end can be loaded.
    plain += bytes(-constant.nbytes % WORD)
    parts.append(_SEGMENT.pack(len(plain), 0, 0, 0, 1, 0, 0) + in_words(plain))
    counts += 70 * MIXED + len(plain) * _COPY_BYTE
    function = kernel(f"expand_indices_{8 * unit}", {"segments": len(parts)}, Work(call=counts))
    return CompressedConstant(b"".join(parts), function)


def _fields(constant: Array) -> Iterator[Array]:
    """The arrays of numbers that it consists of, from its first byte to its last."""
    if constant.dtype.names is None or constant.dtype.itemsize < _SMALLEST:
        yield constant
        return
    for record in constant.reshape(-1):
        for name in constant.dtype.names:
            yield from _fields(np.asarray(record[name]))


def _indexed(field: Array, unit: int) -> _Indexed | None:
    """Its smallest form, if that is smaller than it is."""
    if field.dtype.names or field.nbytes < _SMALLEST or field.itemsize % unit:
        return None
    weights = field[..., None].view(f"<u{unit}")
    shapes = {
        (math.prod(weights.shape[:axis]), lanes, -1)
        for axis, lanes in enumerate(weights.shape)
        if 1 < lanes <= _MOST_LANES
    }
    forms = (_with_tables(weights.reshape(shape)) for shape in [(1, 1, -1), *sorted(shapes)])
    smaller = (each for each in forms if each and each.size < field.nbytes)
    return min(smaller, key=lambda each: each.size, default=None)


def _with_tables(weights: Array) -> _Indexed | None:
    ordered = np.sort(weights.swapaxes(0, 1).reshape(weights.shape[1], -1), kind="stable")
    ranks = np.cumsum(np.diff(ordered, prepend=ordered[:, :1]) != 0, 1)
    if (entries := int(ranks[:, -1].max()) + 1) > _MOST_ENTRIES:
        return None
    tables = np.repeat(ordered[:, -1:], entries, 1)
    np.put_along_axis(tables, ranks, ordered, 1)
    return _Indexed(weights, tables)


def _sharing(separate: list[_Indexed]) -> list[_Indexed]:
    """With one table for all, which only the first brings, if that has few enough entries."""
    if len(separate) < 2:
        return separate
    table = np.unique(np.concatenate([each.tables.ravel() for each in separate]))
    if len(table) > _MOST_ENTRIES:
        return separate
    first, *others = (_Indexed(each.weights.reshape(1, 1, -1), table[None]) for each in separate)
    return [first, *(replace(each, new_tables=False) for each in others)]
