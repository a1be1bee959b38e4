"""Fourier transforms, the framing before them, and the parts of their complex results."""

from dataclasses import dataclass
from enum import Enum

from snugfit.ir.operations.base import Operation, Tensors, require
from snugfit.ir.operations.layers import Window
from snugfit.ir.operations.movement import Movement
from snugfit.ir.tensor import DType, Shape, Tensor


def shape_in_parts(tensor: Tensor) -> Shape:
    """With a last axis for the parts of a number: one if it is real, or real and imaginary.

    A tensor of a complex type has that axis implicitly. Any other must have it already.
    """
    return (*tensor.shape, 2) if tensor.dtype.numpy.kind == "c" else tensor.shape


@dataclass(frozen=True)
class Frames(Movement):
    """The samples under each place of a window. Padding is real zero.

    From [batch, samples, 1, channels] to [batch, frames, size, channels].
    """

    vertical: Window

    def result_shape(self, inputs: Tensors) -> Shape:
        (signal,) = inputs
        require(signal.shape[2:-1] == (1,), f"cannot take frames of {signal.describe()}")
        batch, samples, _, channels = signal.shape
        return batch, self.vertical.positions(samples), self.vertical.size, channels


@dataclass(frozen=True)
class Fourier(Operation):
    """The discrete Fourier transform of each signal of [..., samples, parts], scaled as NumPy's.

    Each is first multiplied by the second input, a constant window [samples], if there is one. It
    is then cut or padded with zeros to `length`. A complex64 result lacks the axis of parts.

    A `onesided` spectrum is the first length // 2 + 1 bins, which stand for all of a real signal's.
    It is the result of a forward transform, or the input of an inverse one with a real result.
    """

    length: int
    inverse: bool = False
    onesided: bool = False

    @property
    def bins(self) -> int:
        return self.length // 2 + 1 if self.onesided else self.length

    def result_shape(self, inputs: Tensors) -> Shape:
        values, *windows = inputs
        shape = shape_in_parts(values)
        require(
            len(shape) > 1 and shape[-1] in (1, 2),
            f"needs signals with a last axis of 1 or 2 parts, not {values.describe()}",
        )
        require(self.length > 0, f"has a length of {self.length}")
        for window in windows:
            complaint = f"cannot apply the window {window.describe()} to {values.describe()}"
            require(window.shape == shape[-2:-1], complaint)
        is_real = self.inverse and self.onesided
        return (*shape[:-2], self.length, 1) if is_real else (*shape[:-2], self.bins, 2)

    def infer(
        self, inputs: Tensors, shape: Shape | None = None, dtype: DType | None = None
    ) -> tuple[Shape, DType]:
        chosen = self.result_dtype(inputs, dtype)
        if chosen.numpy.kind != "c":
            return super().infer(inputs, shape, dtype)
        in_parts, _ = super().infer(inputs, None if shape is None else (*shape, 2))
        require(in_parts[-1] == 2, f"gives real numbers, but its output is {chosen.value}")
        return in_parts[:-1], chosen


class Measure(Enum):
    REAL = "real"
    IMAGINARY = "imaginary"
    MAGNITUDE = "magnitude"  # which is right even where its square is out of range
    POWER = "power"  # the sum of the squares of both parts


@dataclass(frozen=True)
class ComplexPart(Operation):
    """A real number for each complex one. A last axis of two parts keeps a length of one."""

    part: Measure

    def result_shape(self, inputs: Tensors) -> Shape:
        (values,) = inputs
        complaint = f"needs complex numbers, not {values.describe()}"
        require(shape_in_parts(values)[-1:] == (2,), complaint)
        return values.shape if values.dtype.numpy.kind == "c" else (*values.shape[:-1], 1)

    def result_dtype(self, inputs: Tensors, chosen: DType | None) -> DType:
        dtype = inputs[0].dtype
        return {DType.COMPLEX64: DType.FLOAT32, DType.COMPLEX128: DType.FLOAT64}.get(dtype, dtype)
