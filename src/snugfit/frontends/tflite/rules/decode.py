"""The operators that expand sparse and compressed constants, here at compile time."""

from dataclasses import replace

import numpy as np

from snugfit.errors import InputError
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite import compression
from snugfit.frontends.tflite.arguments import Rules, TfliteArguments
from snugfit.frontends.tflite.compression import DECODE
from snugfit.frontends.tflite.sparsity import Sparse
from snugfit.ir.tensor import Array, Tensor

_HEADER = 16  # bytes
_INDICES, _HUFFMAN, _PRUNED = range(3)
_ONE_TABLE = 15  # in place of an axis
_HUFFMAN_STEPS = 256  # of the budget, for a symbol


def _densify(args: TfliteArguments) -> None:
    """The reader has done the work."""
    values, sparse, dense = args.constant(0), args.tensor(0), args.output
    args.require(isinstance(sparse, Sparse), f"is given {sparse.describe()}, which is not sparse")
    if sparse.dtype is not dense.dtype or sparse.quantization not in (None, dense.quantization):
        raise NotUnderstoodError("a change of type or scale")
    args.give_constant(values)


def _decode(args: TfliteArguments) -> None:
    """Each output has two inputs: its compressed data, and a header that is followed by tables."""
    for position in range(0, len(args.node.inputs), 2):
        data, extra = (args.constant(position + n).ravel().view(np.uint8) for n in (0, 1))
        output = args.output
        args.require(len(extra) >= _HEADER, f"has no header for {output.describe()}")
        args.builder.budget.memory.spend(output.size, args.source)
        try:
            values = _values(args, output, data, extra[:_HEADER].tolist(), extra[_HEADER:])
        except ValueError as error:
            raise InputError(
                f"{args.source} has {error} for {output.describe()}; compress the model again"
            ) from None
        args.give_tensors(replace(output, data=values, compressed=True))


def _values(
    args: TfliteArguments, output: Tensor, data: Array, header: list[int], tables: Array
) -> Array:
    method, version, _, _, own_version, options, entries, *_ = header
    if method > _PRUNED:
        raise NotUnderstoodError(f"the compression method {method}")
    if (version, own_version) != (1, 1):
        raise NotUnderstoodError(f"version {version}.{own_version} of its header")
    if method == _PRUNED:
        kept = compression.values_of(tables, output.dtype.numpy)
        return compression.from_pruned(data, output, kept)
    if method == _HUFFMAN:
        if output.dtype.numpy.kind != "i" or output.dtype.size > 1 + options % 2:
            raise NotUnderstoodError(f"Huffman codes for {output.dtype.value}")
        args.builder.budget.work.spend(_HUFFMAN_STEPS * output.count, args.source)
        codes = compression.values_of(tables, np.dtype(np.uint32 if options % 2 else np.uint16))
        return compression.from_huffman(data, output, (options >> 4) + 1, codes)
    axis = _axis(output, options >> 4, len(tables) // max(entries * output.dtype.size, 1))
    lookup = compression.tables_of(tables, output, axis, entries)
    return compression.from_indices(data, output, options & 7, lookup, axis or 0)


def _axis(output: Tensor, stated: int, tables: int) -> int | None:
    """The field is newer than the operator, so a 0 may also mean that the file states none."""
    if stated == _ONE_TABLE:
        return None
    if not stated and output.shape[:1] != (tables,):
        return compression.table_axis(output)
    if stated >= len(output.shape):
        raise ValueError(f"tables along axis {stated}")
    return stated


RULES: Rules = {"DENSIFY": _densify, DECODE: _decode}
