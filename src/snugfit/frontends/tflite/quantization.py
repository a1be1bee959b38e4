"""TFLite's rules for scales and zero points, where a kernel would break them in silence."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from snugfit.errors import InputError, quoted
from snugfit.ir.graph import Source
from snugfit.ir.tensor import Quantization, Shape, Tensor

_REMEDY = "quantize the model again"
_SCALE_NOISE = 1e-6  # relative: a few roundings to float32
_BIAS_ERROR = 0.5  # in the output's steps


def quantization_flaws(
    tensor: Tensor, scales: Sequence[float], zero_points: Sequence[int]
) -> Iterator[str]:
    """What leaves its real values undefined. Each completes "ADD with ..."."""
    name, limits = quoted(tensor.name), np.iinfo(tensor.dtype.numpy)
    if any(scales) and not zero_points:
        yield f"a scale but no zero point on {name}"
    if any(zero_points) and not scales:
        yield f"a zero point but no scale on {name}"
    if outside := [each for each in zero_points if not limits.min <= each <= limits.max]:
        yield f"a zero point of {outside[0]} on {tensor.describe()}"


def decode_quantization(
    label: str, shape: Shape, scales: Sequence[float], zero_points: Sequence[int], axis: int
) -> Quantization:
    if not all(0 <= scale < math.inf for scale in scales):
        raise InputError(f"{label} has a scale that is negative or not finite")
    if len(zero_points) == 1:
        zero_points = [*zero_points] * len(scales)
    # Real files give vectors the axis of the weights that they belong to.
    axis = axis if len(shape) > 1 and len(scales) > 1 else 0
    fits = len(scales) == 1 or (0 <= axis < len(shape) and shape[axis] == len(scales))
    if not fits or len(zero_points) != len(scales):
        raise InputError(
            f"{label} has {len(scales)} scales and {len(zero_points)} zero points "
            f"for axis {axis} of shape {list(shape)}"
        )
    return Quantization(tuple(scales), tuple(zero_points), axis)


def check_channel_axis(source: Source, weights: Tensor, axis: int) -> None:
    """A sum is scaled once, so its weights may differ in scale only by output channel."""
    found = weights.quantization
    if found and found.per_channel and found.axis != axis:
        raise InputError(
            f"{source} has scales along axis {found.axis} of its weights {weights.describe()}, "
            f"but its output channels are axis {axis}; {_REMEDY}"
        )


def check_bias(source: Source, values: Tensor, weights: Tensor, bias: Tensor, step: float) -> None:
    """Kernels add the stored bias to the sum of products, as if it had the products' scale.

    That must be right to within the rounding of the scales, or of an output with this `step`.
    """
    if not (values.quantization and weights.quantization and bias.quantization):
        return
    if not any(bias.quantization.scales):  # as in the interpreters, 0 means that it has none
        return
    if len(bias.quantization.scales) not in (1, bias.count):
        raise InputError(
            f"{source} has a bias {bias.describe()} with scales that are not per channel"
        )
    wanted = values.quantization.scales[0] * np.array(weights.quantization.scales)
    scales = np.array(bias.quantization.scales)
    zero_points = np.array(bias.quantization.zero_points)
    widest = 2.0 ** (8 * bias.dtype.size - 1)
    stored = np.full(bias.count, widest) if bias.data is None else bias.data.ravel().astype(float)
    drift = np.where(np.isclose(scales, wanted, _SCALE_NOISE, 0), 0, scales - wanted)
    errors = np.abs(drift * stored) + np.abs(scales * zero_points)
    if np.any(errors > _BIAS_ERROR * step):
        worst = int(errors.argmax())
        has, zero, needs = (
            np.broadcast_to(x, errors.shape)[worst] for x in (scales, zero_points, wanted)
        )
        raise InputError(
            f"{source} has a bias {bias.describe()} of scale {has:.7g} and zero point {zero}, but "
            f"needs its input's scale times its weights', {needs:.7g}, and 0; {_REMEDY}"
        )
