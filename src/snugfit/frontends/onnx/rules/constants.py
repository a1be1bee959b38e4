"""Operators whose results are known at compile time, once the inputs' shapes are."""

import math
from dataclasses import replace

from snugfit.frontends import limits
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.onnx.arguments import OnnxArguments, Rule
from snugfit.frontends.onnx.rules.elementwise import dtype_of
from snugfit.ir import operations as op
from snugfit.ir.tensor import DType, Tensor


def _constant(args: OnnxArguments) -> Tensor:
    attributes = args.attributes
    if "value" in attributes:
        return args.importer.storage.read(args.source.name, attributes.tensor("value"))
    for name, read, dtype in (
        ("value_int", attributes.integer, DType.INT64),
        ("value_ints", attributes.integers, DType.INT64),
        ("value_float", attributes.real, DType.FLOAT32),
        ("value_floats", attributes.reals, DType.FLOAT32),
    ):
        if name in attributes:
            return args.values(read(name), dtype)
    raise NotUnderstoodError("a value that is sparse or text")


def _constant_of_shape(args: OnnxArguments) -> Tensor:
    value, shape = args.values(0, DType.FLOAT32), tuple(args.integers(0))
    if "value" in args.attributes:
        value = args.importer.storage.read(args.source.name, args.attributes.tensor("value"))
    if value.data is None:
        raise NotUnderstoodError("text")
    args.require(value.count == 1, f"needs one value, not {value.count}")
    filled = args.emit(op.Broadcast(), args.reshape(value, ()), shape=shape)
    return replace(value, shape=shape, data=filled.data)  # which keeps a foreign type


def _shape(args: OnnxArguments) -> Tensor:
    shape, attributes = args.given(0).shape, args.attributes
    start, end = attributes.integer("start", 0), attributes.integer("end", len(shape))
    return args.values(shape[start:end], DType.INT64)


def _range(args: OnnxArguments) -> Tensor:
    args.attributes.ignore("stash_type")
    start, limit, delta = (args.number(position) for position in range(3))
    args.require(
        delta != 0 and math.isfinite((limit - start) / delta),
        f"cannot count from {start} to {limit} in steps of {delta}",
    )
    count = max(math.ceil((limit - start) / delta), 0)
    limits.check_limit(f"the length of {args.source}", count, limits.MAX_DIMENSION)
    return args.values(start + args.arange(count) * delta, args.given(0).dtype)


def _eye_like(args: OnnxArguments) -> Tensor:
    like = args.stored(0, rank=2)
    dtype = dtype_of(args.attributes.integer("dtype")) if "dtype" in args.attributes else like.dtype
    rows, columns = (args.values(args.arange(length), DType.INT64) for length in like.shape)
    rows = args.add(args.reshape(rows, (rows.count, 1)), args.attributes.integer("k", 0))
    return args.cast(args.binary(op.Arithmetic.EQUAL, rows, columns), dtype)


RULES: dict[str, Rule] = {
    "Constant": _constant,
    "ConstantOfShape": _constant_of_shape,
    "EyeLike": _eye_like,
    "Range": _range,
    "Shape": _shape,
    "Size": lambda args: args.values(args.given(0).count, DType.INT64),
}
