"""Fourier transforms, and the parts of complex numbers."""

from functools import partial

from snugfit.frontends import limits
from snugfit.frontends.tflite.arguments import Rules, TfliteArguments
from snugfit.ir import operations as op
from snugfit.ir.tensor import DType


def _rfft2d(args: TfliteArguments) -> None:
    """Transforms the rows, then the columns. That of a single axis comes with a height of 1."""
    values, (height, width) = args.tensor(0), args.integers(1, 2)
    rank = len(values.shape)
    args.require(rank > 1, f"needs two axes or more, not {values.describe()}")
    args.require(values.dtype is DType.FLOAT32, f"needs float32, not {values.describe()}")
    complaint = f"gives complex64, but its output is {args.output.dtype.value}"
    args.require(args.output.dtype is DType.COMPLEX64, complaint)
    args.require(min(height, width) > 0, f"has the lengths {height} and {width}")
    limits.check_limit(f"a length of {args.source}", max(height, width), limits.MAX_WINDOW)
    rows = args.slice(values, {rank - 2: range(min(height, values.shape[-2]))})
    signals, across = args.unsqueeze(rows, rank), op.Fourier(width, onesided=True)
    if height == 1:
        args.give(across, signals)
        return
    columns = args.move_axis(args.emit(across, signals, dtype=DType.COMPLEX64), -1, -2)
    spectra = args.emit(op.Fourier(height), columns)
    args.give(op.Transpose((*range(rank - 2), rank - 1, rank - 2)), spectra)


def _part(part: op.Measure, args: TfliteArguments) -> None:
    values = args.tensor(0)
    args.require(values.dtype.numpy.kind == "c", f"needs complex numbers, not {values.describe()}")
    args.give(op.ComplexPart(part), values)


RULES: Rules = {
    "COMPLEX_ABS": partial(_part, op.Measure.MAGNITUDE),
    "IMAG": partial(_part, op.Measure.IMAGINARY),
    "REAL": partial(_part, op.Measure.REAL),
    "RFFT2D": _rfft2d,
}
