"""Fixed-point constants, rounded exactly as TFLite Micro rounds them."""

import math

import numpy as np

from snugfit.backends.cpu.lowering import UnsupportedError
from snugfit.ir.fixed_point import Multiplier, nearest_multiplier
from snugfit.ir.operations import Clamp
from snugfit.ir.rescaling import stored_bounds
from snugfit.ir.tensor import Tensor


def quantize_multiplier(real: float) -> Multiplier:
    multiplier = nearest_multiplier(real)
    if multiplier is None:
        raise UnsupportedError(f"scales whose ratio, {real:g}, is not between 0 and 2^30")
    return multiplier


def per_tensor(tensor: Tensor) -> tuple[float, int]:
    """The one scale and zero point of an integer tensor."""
    quantization = tensor.quantization
    if quantization is None or not quantization.scales:
        raise UnsupportedError(f"no scale on {tensor.describe()}")
    if quantization.per_channel:
        raise UnsupportedError(f"a scale per channel on {tensor.describe()}")
    scale, zero_point = quantization.scales[0], quantization.zero_points[0]
    if not 0 < scale < math.inf:
        raise UnsupportedError(f"a scale of {scale:g} on {tensor.describe()}")
    limits = np.iinfo(tensor.dtype.numpy)
    if not limits.min <= zero_point <= limits.max:
        raise UnsupportedError(f"a zero point of {zero_point} on {tensor.describe()}")
    return scale, zero_point


def clamp_bounds(clamp: Clamp, tensor: Tensor) -> tuple[int, int]:
    """As `stored_bounds`, for a tensor whose scale is yet to be checked."""
    per_tensor(tensor)
    return stored_bounds(clamp, tensor)
