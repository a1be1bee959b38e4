"""Shortcuts that TFLite's integer kernels take, and when each is no worse than rounding.

There Snugfit takes them too, so that its bits are the same. Elsewhere it is exact, and
`tflm_faults` names the operator.
"""

import math
from dataclasses import replace

import numpy as np

from snugfit.ir.fixed_point import nearest_multiplier, requantize
from snugfit.ir.functions import PREDICATES
from snugfit.ir.operations import Arithmetic, ResizeLinear, ResizeNearest, UnaryFunction
from snugfit.ir.rescaling import needs_rescaling, scale_of
from snugfit.ir.tensor import Array, Quantization, Shape, Tensor

PIXEL_STEPS = 1024  # positions to a pixel in a bilinear resize
_MOST_DRIFT = 1 / 8  # of a pixel
# An int8 sigmoid's output, and the input scale from which one step counts as infinite too early.
_SIGMOIDS = {
    UnaryFunction.LOGISTIC: (Quantization((2**-8,), (-128,)), 4),
    UnaryFunction.TANH: (Quantization((2**-7,), (0,)), 8),
}


def compares_in_256ths(comparison: Arithmetic, left: Tensor, right: Tensor) -> bool:
    """Whether rounding bytes to 256ths misjudges only values less than half a step apart."""
    scales = scale_of(left), scale_of(right)
    if not all(0 < scale < 1 for scale in scales):
        return False
    (a, rounded_a), (b, rounded_b) = _in_256ths(left), _in_256ths(right)
    holds = PREDICATES[comparison]
    wrong = holds(a[:, np.newaxis], b) != holds(rounded_a[:, np.newaxis], rounded_b)
    return bool(np.abs(a[:, np.newaxis] - b).max(where=wrong, initial=0) < min(scales) / 2)


def _in_256ths(tensor: Tensor) -> tuple[Array, Array]:
    """Every value that a byte can stand for, and what TFLite's comparisons make of it."""
    steps = np.arange(256) + np.iinfo(tensor.dtype.numpy).min - tensor.zero
    multiplier = nearest_multiplier(scale_of(tensor))
    assert multiplier
    return steps * scale_of(tensor), requantize(steps << 8, multiplier)


def is_near_power_of_two(scale: float) -> bool:
    """By TFLite's measure, for kernels that then take it for that power."""
    return abs(math.log2(scale) - round(math.log2(scale))) < 1e-3


def suits_fixed_sigmoid(function: UnaryFunction, scale: float, output: Tensor) -> bool:
    """The int8 kernel takes its output's quantization for granted."""
    usual, coarsest = _SIGMOIDS[function]
    return scale < coarsest and not needs_rescaling(replace(output, quantization=usual), output)


def starts_from_stored_zero(values: Tensor, output: Tensor) -> bool:
    """Whether a sum may start from a stored 0, which misses real zero by the zero point."""
    return abs(values.zero) * scale_of(values) < scale_of(output) / 2


def resize_ratio(align_corners: bool, old: int, new: int) -> tuple[int, int]:
    """The same distance in the input's pixels and in the output's."""
    corners = int(align_corners and new > 1)
    return old - corners, new - corners


def resize_scale(resize: ResizeLinear | ResizeNearest, old: int, new: int) -> float:
    """From one output to the next, in the input's pixels and in float32."""
    inputs, outputs = resize_ratio(resize.align_corners, old, new)
    return float(np.float32(inputs) / np.float32(outputs))


def rounded_stride(inputs: int, outputs: int) -> int:
    """From one output to the next, in `PIXEL_STEPS`."""
    return (PIXEL_STEPS * inputs + outputs // 2) // outputs


def may_round_stride(resize: ResizeLinear, old: Shape, new: Shape) -> bool:
    """Whether positions then stay near the true ones, and inside the image, along both axes."""
    for axis in (1, 2):
        inputs, outputs = resize_ratio(resize.align_corners, old[axis], new[axis])
        stride = rounded_stride(inputs, outputs) / PIXEL_STEPS
        last = (new[axis] - 1) * stride + (stride - 1) / 2 * resize.half_pixel_centers
        if abs(stride * outputs - inputs) > _MOST_DRIFT or last >= old[axis]:
            return False
    return True
