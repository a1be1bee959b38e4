"""Operators whose kernels work on stored values, in a file that quantizes their sides differently.

TFLite's rules ask for one quantization on both sides, and its kernels do not look. Here the real
values are kept. Scales that differ only by float noise cost nothing.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.arguments import TfliteArguments
from snugfit.ir import operations as op
from snugfit.ir.rescaling import needs_rescaling
from snugfit.ir.tensor import Shape, Tensor


def rescaled(args: TfliteArguments, tensor: Tensor, like: Tensor) -> Tensor:
    """The same real values, stored so that they can be copied into `like`.

    Rescaling keeps their order, so it may come before an operator that moves or picks elements.
    """
    if tensor.dtype is not like.dtype or not tensor.count or not needs_rescaling(tensor, like):
        return tensor
    if like.quantization and like.quantization.per_channel:
        raise NotUnderstoodError(f"other scales per channel on {like.describe()} than on its input")
    if tensor.data is not None:
        args.builder.budget.table(tensor.count, args.source)
        return _rescaled_constant(tensor, like)
    return args.emit(op.Convert(), tensor, dtype=like.dtype, quantization=like.quantization)


def quantized_like(args: TfliteArguments, tensor: Tensor, like: Tensor) -> Tensor:
    """As `rescaled`, for operations that need the very same quantization on all sides."""
    tensor = rescaled(args, tensor, like)
    return args.relabel(tensor, like.quantization) if tensor.dtype is like.dtype else tensor


def require_same_scales(values: Iterable[Tensor], places: Iterable[Tensor]) -> None:
    """For values that a subgraph or a variable hands on, which have no kernel to rescale them."""
    for value, place in zip(values, places, strict=False):
        # Nothing moves here, so each channel must keep its own scale.
        ours, theirs = value.quantization, place.quantization
        by_channel = ours and theirs and ours.per_channel and theirs.per_channel and ours != theirs
        if value.dtype is place.dtype and (by_channel or needs_rescaling(value, place)):
            raise NotUnderstoodError(
                f"other scales or zero points on {value.describe()} and {place.describe()}, "
                "which are one value"
            )


def give_averaged(
    args: TfliteArguments, operation: op.Operation, values: Tensor, shape: Shape | None = None
) -> None:
    """For an operation that gives weighted means of stored values.

    Rescaling before it would saturate the terms, and after it magnify its rounding.
    """
    if needs_rescaling(values, args.output):
        args.give(op.Convert(), args.emit(operation, args.dequantize(values), shape=shape))
    else:
        args.give(operation, values, shape=shape)


def _rescaled_constant(constant: Tensor, like: Tensor) -> Tensor:
    assert like.quantization
    span = np.iinfo(like.dtype.numpy)
    if span.bits > 16:
        raise NotUnderstoodError(f"another scale on {constant.describe()} than on the output")
    steps = np.rint(constant.real_values().astype(np.float64) / like.quantization.scales[0])
    data = np.asarray(np.clip(steps + like.zero, span.min, span.max), like.dtype.numpy)
    return replace(constant, quantization=like.quantization, data=data, index=None)
