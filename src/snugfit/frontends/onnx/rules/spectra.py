"""Fourier transforms, and the mel filters that follow them."""

import math

import numpy as np

from snugfit.frontends import limits
from snugfit.frontends.onnx.arguments import OnnxArguments, Rule
from snugfit.frontends.onnx.rules.elementwise import dtype_of
from snugfit.ir import operations as op
from snugfit.ir.tensor import Tensor

_MEL_KNEE = 700  # in hertz. Mels are proportional to log(1 + hertz / knee).


def _count(args: OnnxArguments, position: int, what: str, default: int | None = None) -> int:
    numbers = args.integers(position, default=None if default is None else [default])
    args.require(
        len(numbers) == 1 and numbers[0] > 0, f"needs one positive {what}, not {numbers[:8]}"
    )
    return numbers[0]


def _length(args: OnnxArguments, position: int, default: int | None = None) -> int:
    length = _count(args, position, "length", default)
    limits.check_limit(f"the length of {args.source}", length, limits.MAX_WINDOW)
    return length


def _dft(args: OnnxArguments) -> Tensor:
    values, flag = args.tensor(0), args.attributes.flag
    inverse, onesided, rank = flag("inverse"), flag("onesided"), len(values.shape)
    axes = args.integers(2, default=[args.attributes.integer("axis", 1 if args.opset < 20 else -2)])
    args.require(len(axes) == 1, f"needs one axis, not {len(axes)}")
    axis = args.axis(axes[0], rank)
    args.require(axis < rank - 1, f"has axis {axes[0]}, which holds the parts of complex numbers")
    args.require(
        not onesided or values.shape[-1] == 1 + inverse,
        f"is onesided, and so needs {'complex' if inverse else 'real'} numbers, "
        f"not {values.describe()}",
    )
    samples = values.shape[axis]
    length = _length(args, 1, 2 * (samples - 1) if inverse and onesided else samples)
    spectra = args.emit(op.Fourier(length, inverse, onesided), args.move_axis(values, axis, -2))
    return args.move_axis(spectra, -2, axis)


def _stft(args: OnnxArguments) -> Tensor:
    signal, step = args.tensor(0), _count(args, 1, "step")
    # As in ONNX Runtime, a real signal may lack its last axis.
    args.require(len(signal.shape) in (2, 3), f"needs a batch of signals, not {signal.describe()}")
    batch, samples, parts = (*signal.shape, 1)[:3]
    limits.check_limit(f"the batch of {args.source}", batch, limits.MAX_BATCH)
    windows = [args.tensor(2, rank=1)] if args.has(2) else []
    length = _length(args, 3, windows[0].count if windows else samples)
    args.require(length <= samples, f"has frames of {length}, too long for {signal.describe()}")
    framing = op.Frames(op.Window(length, min(step, samples)))
    frames = args.emit(framing, args.reshape(signal, (batch, samples, 1, parts)))
    if windows:
        (window,) = windows
        complaint = f"has frames of {length}, but the window {window.describe()}"
        args.require(window.count == length, complaint)
        if window.data is None:
            frames, windows = args.multiply(frames, args.unsqueeze(window, 1)), []
    transform = op.Fourier(length, onesided=args.attributes.flag("onesided", True))
    return args.emit(transform, frames, *windows)


def _mel_weight_matrix(args: OnnxArguments) -> Tensor:
    """Triangles with corners rounded down to bins. They stop a step short of the upper edge."""
    bands, length = _count(args, 0, "number of bands"), _length(args, 1)
    rate, edges = _count(args, 2, "sample rate"), (args.number(3), args.number(4))
    bins = length // 2 + 1
    args.require(
        0 <= edges[0] <= edges[1] and edges[1] * (length + 1) / rate < bins + 1,
        f"needs rising edges from 0 to half of its sample rate, not {edges[0]} and {edges[1]}",
    )
    args.builder.budget.table(bins * bands, args.source)
    low, high = (math.log1p(edge / _MEL_KNEE) for edge in edges)
    hertz = _MEL_KNEE * np.expm1(low + args.arange(bands + 2) * ((high - low) / (bands + 2)))
    corners, at = (length + 1) * hertz // rate, args.arange(bins)[:, None]
    left, peak, right = corners[:-2], corners[1:-1], corners[2:]
    slopes = np.where(at < peak, peak - left, right - peak)
    weights = np.maximum(1 - np.abs(at - peak) / np.maximum(slopes, 1), 0)
    return args.values(weights, dtype_of(args.attributes.integer("output_datatype", 1)))


RULES: dict[str, Rule] = {"DFT": _dft, "MelWeightMatrix": _mel_weight_matrix, "STFT": _stft}
