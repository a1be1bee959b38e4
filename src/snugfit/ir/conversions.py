"""Constants in another type or quantization, with the bits that the kernels would give."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from snugfit.ir.fixed_point import Multiplier, nearest_multiplier, requantize, round_away
from snugfit.ir.operations import Convert
from snugfit.ir.tensor import Array, DType, Tensor

# A function of elements, and the arrays to broadcast and apply it to.
Pointwise = tuple[Callable[..., Array], list[Array]]

_QUANTIZED = (DType.INT8, DType.UINT8, DType.INT16)
_RESCALED = (*_QUANTIZED, DType.INT32)
_FAR = 2**16  # steps, beyond any quantized value


def cast(values: Array, dtype: DType) -> Array:
    """Floats become integers towards zero and saturating, with NaN as zero. Integers wrap."""
    if values.dtype.kind != "f" or dtype.numpy.kind not in "iu":
        return values.astype(dtype.numpy, copy=False)
    ends, reals = np.iinfo(dtype.numpy), values.astype(np.float64)
    inside = (ends.min <= reals) & (reals < float(ends.max + 1))
    whole = np.where(inside, reals, 0).astype(dtype.numpy)
    whole[~inside & (reals > 0)] = ends.max
    whole[~inside & (reals < 0)] = ends.min
    return whole


def conversion(convert: Convert, source: Tensor, output: Tensor) -> Pointwise | None:
    """None for types or scales that have no meaning, which the backend then refuses by name."""
    assert source.data is not None
    from_reals, to_reals = (tensor.dtype.numpy.kind == "f" for tensor in (source, output))
    if from_reals and to_reals:
        return np.asarray, [source.data]
    if to_reals and source.quantization:
        return _dequantized, [source.data, *_scaling(source)]
    if source.dtype is DType.FLOAT32 and output.dtype in _QUANTIZED and _is_scaled(output):
        rounding = np.rint if convert.halves_to_even else round_away
        return partial(_quantized, rounding, output.dtype), [source.data, *_scaling(output)]
    if all(tensor.dtype in _RESCALED and _is_scaled(tensor) for tensor in (source, output)):
        (scale, zero), (target_scale, _) = _scaling(source), _scaling(output)
        if scale.size == target_scale.size == 1 and (
            multiplier := nearest_multiplier(scale.item() / target_scale.item())
        ):
            return partial(_rescaled, multiplier, output), [source.data, zero]
    return None


def _is_scaled(tensor: Tensor) -> bool:
    quantization, ends = tensor.quantization, np.iinfo(tensor.dtype.numpy)
    return (
        quantization is not None
        and all(0 < scale < math.inf for scale in quantization.scales)
        and all(ends.min <= zero <= ends.max for zero in quantization.zero_points)
    )


def _scaling(tensor: Tensor) -> tuple[Array, Array]:
    assert tensor.quantization
    return tensor.quantization.arrays(len(tensor.shape))


def _dequantized(stored: Array, scale: Array, zero: Array) -> Array:
    return np.asarray(scale.astype(np.float32) * (stored - zero).astype(np.float32))


def _quantized(
    rounding: Callable[[Array], Array], dtype: DType, reals: Array, scale: Array, zero: Array
) -> Array:
    """NaN becomes the lowest value."""
    steps = np.fmin(np.fmax(reals / scale.astype(np.float32), -_FAR), _FAR)
    return _saturated(rounding(steps) + zero, dtype)


def _rescaled(multiplier: Multiplier, output: Tensor, stored: Array, zero: Array) -> Array:
    return _saturated(requantize(stored - zero, multiplier) + output.zero, output.dtype)


def _saturated(values: Array, dtype: DType) -> Array:
    ends = np.iinfo(dtype.numpy)
    return np.asarray(np.clip(values, ends.min, ends.max), dtype.numpy)
