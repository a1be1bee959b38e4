"""Resize and Upsample: by a resize kernel where one agrees, and otherwise axis by axis."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from snugfit.frontends import limits
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.onnx.arguments import OnnxArguments, Rule
from snugfit.frontends.onnx.rules.images import channels_first, channels_last
from snugfit.ir import operations as op
from snugfit.ir.tensor import Array, DType, Tensor

_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda positions: np.ceil(positions - 0.5),
    "round_prefer_ceil": lambda positions: np.floor(positions + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}
_TRANSFORMS = (
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_half_pixel_for_nn",
)
_KERNELS = {
    "half_pixel": op.ResizeLinear(half_pixel_centers=True),
    "align_corners": op.ResizeLinear(align_corners=True),
    "asymmetric": op.ResizeLinear(),
}


@dataclass(frozen=True)
class _Stretch:
    """How one axis changes. Where the scale is given, the new length is rounded down from it."""

    old: int
    new: int
    scale: float

    def positions(self, transform: str) -> Array:
        """Where each output lies in the input, in float32 as in ONNX Runtime, for its ties."""
        outputs, scale = np.arange(self.new, dtype=np.float32), np.float32(self.scale)
        if transform == "align_corners":
            return outputs * (self.old - 1) / max(self.new - 1, 1)
        if transform == "asymmetric" or (transform == "pytorch_half_pixel" and self.new == 1):
            return outputs / scale
        centres = (outputs + 0.5) / scale
        if transform == "half_pixel_symmetric":
            centres += (self.old - self.new / self.scale) / 2
        return centres if transform == "tf_half_pixel_for_nn" else centres - 0.5


def _stretches(args: OnnxArguments, legacy: bool) -> dict[int, _Stretch]:
    shape, scales_at = args.given(0).shape, 1 if legacy else 2
    axes = args.axes(args.attributes.integers("axes", range(len(shape))), len(shape))
    old = [shape[axis] for axis in axes]
    policy = args.attributes.choice(
        "keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller"
    )
    if not all(shape):
        raise NotUnderstoodError("empty tensors")
    if args.has(3) and args.given(3).count:
        args.require(not (args.has(2) and args.given(2).count), "has both scales and sizes")
        new = args.integers(3)
        args.require(len(new) == len(old), f"has {len(new)} sizes for {len(old)} axes")
        scales = [size / length for size, length in zip(new, old, strict=True)]
        if policy != "stretch":
            scales = [(min if policy == "not_larger" else max)(scales)] * len(old)
            new = [math.floor(scales[0] * length + 0.5) for length in old]
    else:
        listed = "scales" in args.attributes
        scales = (
            args.attributes.reals("scales") if listed else args.constant(scales_at).ravel().tolist()
        )
        args.require(
            len(scales) == len(old) and all(0 < scale <= limits.MAX_DIMENSION for scale in scales),
            f"needs {len(old)} positive scales, not {scales[:8]}",
        )
        new = [int(np.float32(scale) * length) for scale, length in zip(scales, old, strict=True)]
    args.require(min(new, default=1) > 0, f"gives the sizes {new}")
    limits.check_tensor(f"the output of {args.source}", tuple(new), args.given(0).dtype)
    stretches = zip(axes, map(_Stretch, old, new, scales), strict=True)
    changed = {axis: x for axis, x in stretches if x.scale != 1 or x.new != x.old}
    args.builder.budget.table(sum(x.new for x in changed.values()), args.source)
    return changed


def _by_kernel(
    args: OnnxArguments, operation: op.Operation, values: Tensor, stretches: dict[int, _Stretch]
) -> Tensor | None:
    """For a signal or an image, whose channels come first or last."""
    shape = tuple(stretches[n].new if n in stretches else x for n, x in enumerate(values.shape))
    if len(shape) not in (3, 4) or shape[0] > limits.MAX_BATCH or not stretches:
        return None
    if stretches.keys() <= {2, 3}:
        batch, channels, height, width = (*shape, 1)[:4]
        image = channels_last(args, values)
        resized = args.emit(operation, image, shape=(batch, height, width, channels))
        return channels_first(args, resized, values)
    if stretches.keys() <= {1, 2} and len(shape) == 4:
        return args.emit(operation, values, shape=shape)
    return None


def _nearest(
    args: OnnxArguments, stretches: dict[int, _Stretch], transform: str, legacy: bool
) -> Tensor:
    values, indices = args.stored(0), {}
    rounding = "" if legacy else args.attributes.choice("nearest_mode", *_ROUNDINGS)
    for axis, stretch in stretches.items():
        if legacy:
            rounding = "ceil" if stretch.scale < 1 else "floor"
        rounded = _ROUNDINGS[rounding](stretch.positions(transform))
        indices[axis] = np.clip(rounded, 0, stretch.old - 1).astype(np.int64)
    if all(
        np.array_equal(indices[axis], _kernel_indices(stretch))
        for axis, stretch in stretches.items()
    ) and (resized := _by_kernel(args, op.ResizeNearest(), values, stretches)):
        return resized
    for axis, taken in indices.items():
        values = args.take(values, axis, taken)
    return values


def _kernel_indices(stretch: _Stretch) -> Array:
    """What a plain `ResizeNearest` takes."""
    step = np.float32(stretch.old) / np.float32(stretch.new)
    return (np.arange(stretch.new, dtype=np.float32) * step).astype(np.int64)


def _linear(args: OnnxArguments, stretches: dict[int, _Stretch], transform: str) -> Tensor:
    """A QOperator model resizes quantized values as they are: the QDQ form, at one scale."""
    values = args.stored(0)
    if values.dtype is DType.FLOAT32:
        return _interpolate(args, values, stretches, transform)
    if not values.quantization:
        raise NotUnderstoodError(f"linear interpolation of {values.dtype.value}")
    resized = _interpolate(args, args.dequantize(values), stretches, transform)
    quantize = op.Convert(halves_to_even=True)
    return args.emit(quantize, resized, dtype=values.dtype, quantization=values.quantization)


def _interpolate(
    args: OnnxArguments, values: Tensor, stretches: dict[int, _Stretch], transform: str
) -> Tensor:
    if args.attributes.flag("antialias") and any(x.scale < 1 for x in stretches.values()):
        raise NotUnderstoodError("antialias")
    positions = {axis: stretch.positions(transform) for axis, stretch in stretches.items()}
    for name, kernel in _KERNELS.items():
        if all(
            np.allclose(
                positions[axis], _Stretch(x.old, x.new, x.new / x.old).positions(name), 1e-6, 1e-6
            )
            for axis, x in stretches.items()
        ) and (resized := _by_kernel(args, kernel, values, stretches)):
            return resized
    for axis, stretch in stretches.items():
        inside = np.clip(positions[axis], 0, stretch.old - 1)
        low, high = (
            args.take(values, axis, to(inside).astype(np.int64)) for to in (np.floor, np.ceil)
        )
        share = args.along(args.values(inside % 1, values.dtype), axis, low)
        values = args.add(args.multiply(args.subtract(high, low), share), low)
    return values


def _resize(args: OnnxArguments) -> Tensor:
    legacy = args.source.type == "Upsample" or args.opset < 11
    # These matter only to cubic interpolation, to antialiasing and to cropping.
    args.attributes.ignore("cubic_coeff_a", "exclude_outside", "extrapolation_value")
    if not legacy:
        args.ignore(1)
    transforms = ("asymmetric",) if legacy else _TRANSFORMS
    transform = args.attributes.choice("coordinate_transformation_mode", *transforms)
    stretches = _stretches(args, legacy)
    if args.attributes.choice("mode", "nearest", "linear", "bilinear") == "nearest":
        args.attributes.ignore("antialias")
        return _nearest(args, stretches, transform, legacy)
    args.attributes.ignore("nearest_mode")
    return _linear(args, stretches, transform)


RULES: dict[str, Rule] = {"Resize": _resize, "Upsample": _resize}
