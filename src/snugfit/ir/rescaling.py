"""What a tensor's quantization says of its stored values."""

import math

import numpy as np

from snugfit.ir.fixed_point import round_away
from snugfit.ir.operations import Clamp
from snugfit.ir.tensor import Array, Quantization, Tensor


def needs_rescaling(source: Tensor, target: Tensor) -> bool:
    """Whether some value, copied as stored, would be off by half a step of `target` or more.

    So scales that differ only by float noise need none. Nor does a side without a scale, which
    says nothing of what its numbers stand for.
    """
    ours, theirs = _meaningful(source), _meaningful(target)
    if ours is None or theirs is None or source.dtype.numpy.kind not in "iu":
        return False
    if theirs.per_channel:  # channels may be moved or dropped, with their scales
        return not _pairs(theirs) <= _pairs(ours)
    ends, target_scale = np.iinfo(source.dtype.numpy), theirs.scales[0]
    return any(
        abs(scale * (stored - zero) - target_scale * (stored - target.zero)) >= target_scale / 2
        for scale, zero in _pairs(ours)
        for stored in (ends.min, ends.max)
    )


def scale_of(tensor: Tensor) -> float:
    """The first scale of an integer tensor, or 0 if it has none that makes sense."""
    scale = tensor.quantization.scales[0] if tensor.quantization else 0
    return scale if tensor.dtype.numpy.kind in "iu" and 0 < scale < math.inf else 0


def stored_bounds(clamp: Clamp, tensor: Tensor) -> tuple[int, int]:
    """The lowest and highest value that an activation lets a tensor with a valid scale store."""
    limits, zero = np.iinfo(tensor.dtype.numpy), tensor.zero
    with np.errstate(over="ignore"):
        steps = np.array([clamp.low, clamp.high], np.float32) / np.float32(scale_of(tensor))
    steps = steps.astype(np.float64).clip(limits.min - zero, limits.max - zero)
    low, high = round_away(steps).tolist()
    return zero + low, zero + high


def most_steps(tensor: Tensor) -> int:
    """How far from real zero a tensor's integers can be."""
    ends = np.iinfo(tensor.dtype.numpy)
    return max(ends.max - tensor.zero, tensor.zero - ends.min)


def most_sums(values: Tensor, weights: Tensor, bias: Tensor | None, axis: int = 0) -> Array:
    """For each channel along that axis of the weights, how far from zero its integer sum can be.

    Only a constant bias counts. Matrices whose channels are not first may come in a batch.
    """
    channels = weights.shape[axis]
    depth = math.prod(weights.shape[-2:] if axis else weights.shape) // channels
    if weights.data is None:
        magnitudes = np.full(channels, depth * most_steps(weights))
    else:
        zero_points = np.array(weights.quantization.zero_points if weights.quantization else 0)
        steps = np.moveaxis(weights.data, axis, -1) - zero_points.astype(np.int32)
        magnitudes = np.abs(steps).reshape(-1, depth, channels).sum(1, np.int64).max(0)
    offsets = 0 if bias is None or bias.data is None else np.abs(bias.data.ravel().astype(float))
    return np.asarray(float(most_steps(values)) * magnitudes + offsets)


def _meaningful(tensor: Tensor) -> Quantization | None:
    """Some exporters write a scale of 0 for none."""
    return tensor.quantization if tensor.quantization and any(tensor.quantization.scales) else None


def _pairs(quantization: Quantization) -> set[tuple[float, int]]:
    return set(zip(quantization.scales, quantization.zero_points, strict=True))
