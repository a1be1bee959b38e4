"""The ways in which a file stores a constant in fewer bits, as TFLite and TFLite Micro define them.

Each function gives the tensor's values. Data that ends too soon raises `ValueError`.
"""

from dataclasses import dataclass

import numpy as np

from snugfit.ir.tensor import Array, Tensor

DECODE = "TFLM_DECODE"  # the custom operator that gives a compressed constant
NARROW_TYPES = {"INT4": 4, "INT2": 2}  # the bits of each
_MOST_INDEX_BITS = 7


@dataclass(frozen=True, eq=False, kw_only=True)
class Narrow(Tensor):
    """A constant of one of the `NARROW_TYPES`, as int8."""

    bits: int


def from_narrow(raw: Array, tensor: Tensor, bits: int) -> Array:
    """Signed integers, of which the first lies in the lowest bits of a byte."""
    used = first(raw, -(-tensor.count * bits // 8))[:, None]
    highest = used << np.arange(8 - bits, -1, -bits, dtype=np.uint8)
    return np.reshape((highest.view(np.int8) >> 8 - bits).ravel()[: tensor.count], tensor.shape)


def from_indices(raw: Array, tensor: Tensor, bits: int, tables: Array, axis: int) -> Array:
    """`tables` are [channel, entry]: one, or one for each index along `axis`."""
    if not 1 <= bits <= _MOST_INDEX_BITS:
        raise ValueError(f"indices of {bits} bits")
    indices = np.packbits(_bits(raw, tensor.count * bits).reshape(-1, bits), 1) >> 8 - bits
    if np.any(indices >= tables.shape[1]):
        raise ValueError("an index past the end of its table")
    along = [len(tables) if each == axis else 1 for each in range(len(tensor.shape))]
    return np.asarray(tables[np.arange(len(tables)).reshape(along), indices.reshape(tensor.shape)])


def from_pruned(raw: Array, tensor: Tensor, kept: Array) -> Array:
    """A bit for each element says whether it is the next of the `kept` values, or real zero."""
    present = _bits(raw, tensor.count).astype(bool).reshape(tensor.shape)
    values = np.zeros(tensor.shape, tensor.dtype.numpy)
    if tensor.quantization:
        values[...] = tensor.quantization.arrays(values.ndim)[1]
    values[present] = first(kept, int(np.count_nonzero(present)))
    return values


def from_huffman(raw: Array, tensor: Tensor, first_bits: int, tables: Array) -> Array:
    """An entry has a flag, a count of four bits, and a value. With the flag it is a symbol whose
    code ends after so many bits. Without, the value leads to a table for count + 1 further bits."""
    width = 8 * tables.itemsize - 5
    entries = [(x >> width + 4, x >> width & 15, x & (1 << width) - 1) for x in tables.tolist()]
    stream, position, symbols = raw.tobytes(), 0, list[int]()
    table, bits = 0, first_bits
    while len(symbols) < tensor.count:
        window = int.from_bytes(stream[position // 8 : position // 8 + 3].ljust(3, b"\0"))
        table += window >> 24 - bits - position % 8 & (1 << bits) - 1
        if table >= len(entries):
            raise ValueError("a code that its tables lack")
        is_symbol, count, value = entries[table]
        position += min(count, bits) if is_symbol else bits
        if position > 8 * len(stream):
            raise ValueError("too little data")
        if is_symbol:
            symbols.append(value)
        table, bits = (0, first_bits) if is_symbol else (table + value, count + 1)
    return np.array(symbols, np.int64).astype(tensor.dtype.numpy).reshape(tensor.shape)


def table_axis(tensor: Tensor) -> int | None:
    """Unless a file says otherwise, a tensor has a table for each of its scales."""
    found = tensor.quantization
    return found.axis if found and found.per_channel else None


def tables_of(raw: Array, tensor: Tensor, axis: int | None, entries: int | None = None) -> Array:
    """As [channel, entry]. By default they fill the data."""
    values, channels = values_of(raw, tensor.dtype.numpy), 1 if axis is None else tensor.shape[axis]
    entries = len(values) // max(channels, 1) if entries is None else entries
    return first(values, channels * entries).reshape(channels, entries)


def values_of(raw: Array, dtype: np.dtype[np.generic]) -> Array:
    return raw[: len(raw) - len(raw) % dtype.itemsize].view(dtype.newbyteorder("<"))


def first(values: Array, count: int) -> Array:
    if len(values) < count:
        raise ValueError("too little data")
    return values[:count]


def _bits(raw: Array, count: int) -> Array:
    """From the highest of each byte down."""
    return np.unpackbits(first(raw, -(-count // 8)), count=count)
