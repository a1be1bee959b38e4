"""Moves into a tensor with a scale for each channel, which cannot be rescaled first."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from snugfit.frontends.builder import GraphBuilder, NotUnderstoodError
from snugfit.frontends.tflite.arguments import TfliteArguments
from snugfit.ir.tensor import Array, DType, Tensor

_Numbering = dict[tuple[float, int], int]  # of the pairs of a scale and a zero point


def keeping_scales(rule: Callable[[TfliteArguments], None], args: TfliteArguments) -> None:
    """Applies a rule, unless it would move an element to a channel that has another scale."""
    if any(t.quantization and t.quantization.per_channel for t in args.node.outputs):
        _require_scales_to_follow(rule, args)
    rule(args)


def _require_scales_to_follow(
    rule: Callable[[TfliteArguments], None], args: TfliteArguments
) -> None:
    """Moves, in place of each element, the number of its scale."""
    numbering: _Numbering = {}

    def labelled(tensor: Tensor) -> Tensor:
        if not tensor.quantization or tensor.dtype is not args.output.dtype:
            return tensor
        return Tensor(tensor.name, tensor.shape, DType.INT32, data=_labels(tensor, numbering))

    node = replace(
        args.node,
        inputs=tuple(tensor and labelled(tensor) for tensor in args.node.inputs),
        outputs=tuple(replace(labelled(tensor), data=None) for tensor in args.node.outputs),
    )
    trial = TfliteArguments(node, GraphBuilder(args.builder), args.importer)
    rule(trial)
    for output, moved in zip(args.node.outputs, trial.results(), strict=True):
        if output.quantization and output.quantization.per_channel:
            wanted = _labels(output, numbering)
            if moved.data is None or not np.array_equal(moved.data, wanted):
                raise NotUnderstoodError(
                    f"other scales per channel on {output.describe()} than its elements had"
                )


def _labels(tensor: Tensor, numbering: _Numbering) -> Array:
    """They start from 1, so that padding matches none."""
    scales = tensor.quantization
    assert scales
    pairs = zip(scales.scales, scales.zero_points, strict=True)
    numbers = np.array([numbering.setdefault(pair, len(numbering) + 1) for pair in pairs], np.int32)
    along = [-1 if axis == scales.axis else 1 for axis in range(len(tensor.shape))]
    return np.broadcast_to(numbers.reshape(along if scales.per_channel else ()), tensor.shape)
