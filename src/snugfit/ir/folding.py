"""Computes at compile time what depends only on constants.

Results are the kernels' own, corner cases included. What would make a run fail, such as an index
out of range or an integer division by zero, is left for the run to meet.
"""

from collections.abc import Callable, Sequence

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.conversions import Pointwise, cast, conversion
from snugfit.ir.functions import PREDICATES, evaluate
from snugfit.ir.tensor import Array, DType, Tensor

_BLOCK = 1 << 14  # elements computed at once, which bounds the arrays on the way to a result
_SLOW_ELEMENT = 32  # steps for an element of a function, a power or a rounded division
_PRODUCTS_PER_STEP = 8  # in a matrix product


def _divide(left: Array, right: Array) -> Array:
    if left.dtype.kind == "f":
        return np.asarray(left / right)
    return np.asarray((left - np.fmod(left, right)) // right)


def _floor_divide(left: Array, right: Array) -> Array:
    if left.dtype.kind == "f":
        return np.where(np.isfinite(left) & np.isfinite(right), left // right, left / right)
    return np.asarray(left // right)


def _floor_modulo(left: Array, right: Array) -> Array:
    """Unlike NumPy's, a float remainder of zero has the dividend's sign."""
    rest = np.mod(left, right)
    return np.where(rest == 0, np.fmod(left, right), rest)


def _power(base: Array, exponent: Array) -> Array:
    """Integers wrap. With a negative exponent, only 1 and -1 do not round to zero."""
    if base.dtype.kind == "f":
        return np.asarray(np.float_power(base, exponent))
    powers = np.power(base, np.where(exponent < 0, exponent % 2, exponent))
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, powers)


_ARITHMETIC: dict[op.Arithmetic, Callable[[Array, Array], Array]] = {
    op.Arithmetic.ADD: np.add,
    op.Arithmetic.SUBTRACT: np.subtract,
    op.Arithmetic.MULTIPLY: np.multiply,
    op.Arithmetic.DIVIDE: _divide,
    op.Arithmetic.FLOOR_DIVIDE: _floor_divide,
    op.Arithmetic.FLOOR_MODULO: _floor_modulo,
    op.Arithmetic.POWER: _power,
    op.Arithmetic.MAXIMUM: np.maximum,
    op.Arithmetic.MINIMUM: np.minimum,
    op.Arithmetic.SQUARED_DIFFERENCE: lambda left, right: np.square(left - right),
    op.Arithmetic.PRELU: lambda values, slope: np.where(values < 0, values * slope, values),
    **PREDICATES,
}
_CHOICES: dict[op.Arithmetic, Callable[[Array, Array], Array]] = {  # which drop a NaN on the left
    op.Arithmetic.MAXIMUM: lambda left, right: np.where(left > right, left, right),
    op.Arithmetic.MINIMUM: lambda left, right: np.where(left < right, left, right),
}
_DIVISIONS = (op.Arithmetic.DIVIDE, op.Arithmetic.FLOOR_DIVIDE, op.Arithmetic.FLOOR_MODULO)
_STATISTICS: dict[op.Statistic, Callable[..., Array]] = {
    op.Statistic.MAX: np.maximum.reduce,
    op.Statistic.MIN: np.minimum.reduce,
    op.Statistic.SUM: np.add.reduce,
    op.Statistic.PRODUCT: np.multiply.reduce,
}


def folding_cost(
    operation: op.Operation, inputs: Sequence[Tensor], output: Tensor
) -> tuple[int, int]:
    """The bytes that `fold` would allocate, and its work, in steps as long as one addition."""
    steps = 1
    match operation:
        case op.Reshape() if inputs[0].data is not None and inputs[0].data.flags.c_contiguous:
            return 0, 0
        case op.Slice() | op.Transpose() | op.Broadcast():
            # These are views, but at their full size to whatever reads them.
            return output.size, 0
        case op.Unary(function) if function is not op.UnaryFunction.IDENTITY:
            steps = _SLOW_ELEMENT
        case op.Elementwise(
            op.Arithmetic.POWER | op.Arithmetic.FLOOR_DIVIDE | op.Arithmetic.FLOOR_MODULO
        ):
            steps = _SLOW_ELEMENT
        case op.Fourier(length):
            # NumPy works in complex128, on the whole length of even a onesided spectrum.
            return 8 * output.size, _SLOW_ELEMENT * (length + output.count) + inputs[0].count
        case op.FullyConnected():
            steps += inputs[1].shape[-1] // _PRODUCTS_PER_STEP
        case op.MatrixProduct(transpose_left):
            steps += inputs[0].shape[-2 if transpose_left else -1] // _PRODUCTS_PER_STEP
    return output.size, steps * output.count + sum(tensor.count for tensor in inputs)


def fold(operation: op.Operation, inputs: Sequence[Tensor], output: Tensor) -> Array | None:
    """The output's value, or None where it is left to a kernel.

    Quantized arithmetic always is, so that its rounding is defined in one place.
    """
    values = [tensor.data for tensor in inputs if tensor.data is not None]
    if len(values) < len(inputs):
        return None
    plain = not any(x.quantization or x.dtype.numpy.kind == "c" for x in (*inputs, output))
    with np.errstate(all="ignore"):
        pointwise: Pointwise | None = None
        if isinstance(operation, op.Cast):
            pointwise = np.asarray, values
        elif isinstance(operation, op.Convert):
            pointwise = conversion(operation, inputs[0], output)
        elif plain and (formula := _formula(operation, values)):
            pointwise = formula, values
        if pointwise:
            result: Array | None = _by_blocks(*pointwise, output.dtype)
        else:
            result = _moved(operation, values, output)
        if result is None and plain:
            result = _summarized(operation, values)
        if result is None:
            return None
        return np.asarray(result).astype(output.dtype.numpy, copy=False).reshape(output.shape)


def _by_blocks(function: Callable[..., Array], operands: list[Array], dtype: DType) -> Array:
    result = np.empty(np.broadcast(*operands).size, dtype.numpy)
    blocks = np.nditer(
        operands, ["buffered", "external_loop", "zerosize_ok"], order="C", buffersize=_BLOCK
    )
    for _ in blocks:
        values = cast(function(*blocks[:]), dtype)
        result[blocks.iterindex : blocks.iterindex + len(values)] = values
    return result


def _formula(operation: op.Operation, values: list[Array]) -> Callable[..., Array] | None:
    match operation:
        case op.Elementwise(arithmetic, clamp, propagates_nan) if not _fails(arithmetic, *values):
            combine = (_ARITHMETIC if propagates_nan else _ARITHMETIC | _CHOICES)[arithmetic]
            return lambda left, right: _clamped(combine(left, right), clamp)
        case op.Unary(function, alpha, clamp):
            return lambda block: _clamped(evaluate(function, block, alpha), clamp)
        case op.Select():
            return np.where
    return None


def _fails(arithmetic: op.Arithmetic, left: Array, right: Array) -> bool:
    """Whether it may divide by zero where that makes the run return an error."""
    if right.dtype.kind == "f":
        return arithmetic is op.Arithmetic.FLOOR_DIVIDE and not right.all()
    if arithmetic is op.Arithmetic.POWER:
        return not left.all() and right.min(initial=0) < 0
    return arithmetic in _DIVISIONS and not right.all()


def _moved(operation: op.Operation, values: list[Array], output: Tensor) -> Array | None:
    match operation:
        case op.Reshape():
            return values[0]
        case op.Transpose(permutation):
            return values[0].transpose(permutation)
        case op.Broadcast():
            return np.broadcast_to(values[0], output.shape)
        case op.Concatenate(axis):
            return np.concatenate(values, axis)
        case op.Slice(starts, steps, counts):
            onward = (slice(start, None, step) for start, step in zip(starts, steps, strict=True))
            return np.asarray(values[0][tuple(onward)][tuple(map(slice, counts))])
        case op.Pad(before, value):
            padded = np.full(output.shape, output.zero if value is None else value, values[0].dtype)
            box = zip(before, values[0].shape, strict=True)
            padded[tuple(slice(start, start + length) for start, length in box)] = values[0]
            return padded
        case op.MirrorPad(before, repeats_edge, after=after) if values[0].size and before:
            margins = list(zip(before, after, strict=True))
            return np.pad(values[0], margins, "symmetric" if repeats_edge else "reflect")
        case op.Frames(window) if not (window.pad or window.pad_after):
            frames = np.lib.stride_tricks.sliding_window_view(values[0][:, :, 0], window.extent, 1)
            return frames[:, :: window.stride, :, :: window.dilation].swapaxes(2, 3)
        case op.Gather(axis, batch_axes=0):
            length, indices = values[0].shape[axis], values[1]
            if np.all((-length <= indices) & (indices < length)):
                return np.take(values[0], indices, axis)
        case op.GatherElements(axis):
            length, indices = values[0].shape[axis], values[1]
            if np.all((-length <= indices) & (indices < length)):
                return np.take_along_axis(values[0], indices, axis)
        case op.GatherNd() if places := _places(*values):
            return np.asarray(values[0][places])
        case op.ScatterNd() if places := _places(*values[:2]):
            updated = values[0].copy()
            shape = (*places[0].shape, *updated.shape[len(places) :])
            updated[places] = values[2].reshape(shape)
            return updated
    return None


def _places(values: Array, indices: Array) -> tuple[Array, ...] | None:
    """The coordinates along each indexed axis, unless one is out of range."""
    lengths = np.array(values.shape[: indices.shape[-1]])
    inside = np.all((-lengths <= indices) & (indices < lengths))
    return tuple(np.moveaxis(indices, -1, 0)) if inside else None


def _summarized(operation: op.Operation, values: list[Array]) -> Array | None:
    real = all(value.dtype.kind == "f" and value.size for value in values)
    match operation:
        case op.Reduce(op.Statistic.MAX, axes, propagates_nan=False) if real:
            return np.asarray(np.fmax.reduce(values[0], axes, initial=-np.inf))
        case op.Reduce(op.Statistic.MIN, axes, propagates_nan=False) if real:
            return np.asarray(np.fmin.reduce(values[0], axes, initial=np.inf))
        case op.Reduce(statistic, axes) if statistic in _STATISTICS and values[0].size:
            return _STATISTICS[statistic](values[0], axes, values[0].dtype)
        case op.Reduce(op.Statistic.MEAN, axes) if real:
            return np.asarray(values[0].mean(axes, np.float64))
        case op.FullyConnected(clamp) if real:
            rows, weights, bias = values
            return _clamped(_product(rows.reshape(-1, weights.shape[1]), weights.T) + bias, clamp)
        case op.MatrixProduct(transpose_left, transpose_right) if real:
            sides = zip(values, (transpose_left, transpose_right), strict=True)
            return _product(*(x.swapaxes(-1, -2) if flipped else x for x, flipped in sides))
        case op.ComplexPart(op.Measure.POWER) if real:
            return np.asarray(np.square(values[0]).sum(-1))
        case op.Fourier() if real:
            return _transformed(operation, *values)
    return None


def _transformed(fourier: op.Fourier, parts: Array, *windows: Array) -> Array:
    signals = parts[..., 0].astype(np.complex128)
    signals.imag = parts[..., 1] if parts.shape[-1] == 2 else 0
    for window in windows:
        signals *= window
    if fourier.inverse and fourier.onesided:
        return np.fft.irfft(signals, fourier.length)
    spectra = (np.fft.ifft if fourier.inverse else np.fft.fft)(signals, fourier.length)
    return np.stack([spectra.real, spectra.imag], -1)[..., : fourier.bins, :]


def _product(left: Array, right: Array) -> Array:
    """NumPy is many times slower on float16, and on views."""
    dtype = np.promote_types(left.dtype, np.float32)
    return np.asarray(np.ascontiguousarray(left, dtype) @ np.ascontiguousarray(right, dtype))


def _clamped(values: Array, clamp: op.Clamp) -> Array:
    if clamp == op.Clamp():
        return values
    low, high = clamp.low, clamp.high
    if values.dtype.kind in "iu":  # which a float's bounds would turn into floats
        ends = np.iinfo(values.dtype)
        low, high = (int(min(max(bound, ends.min), ends.max)) for bound in (low, high))
    return np.clip(values, low, high)
