"""Softmax. An int8 input is at most 255 below the largest, so its exponentials are a table."""

import math

import numpy as np

from snugfit.backends.cpu.elementwise import Formula, lower_row_to_row, unsupported_types
from snugfit.backends.cpu.fixed_point import multiply_high, shift_round
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.backends.cpu.quantization import Multiplier, per_tensor, quantize_multiplier
from snugfit.ir.launch import Parameter, Task
from snugfit.ir.operations import Softmax
from snugfit.ir.tensor import Array, DType

_ONE = 2**31
_EXPONENT_BITS = 26  # after the point, which leaves exponents down to -32
_LOWEST_EXPONENT = -31  # below it, a power counts as zero


def lower_softmax(lowering: Lowering, softmax: Softmax) -> Task:
    source, output = lowering.operator.inputs[0], lowering.operator.output
    depth = source.shape[-1] if source.shape else 1
    parameters: dict[str, Parameter] = {"depth": depth}
    if source.dtype is output.dtype is DType.FLOAT32:
        parameters["beta"] = float(softmax.beta)
        return lower_row_to_row(lowering, Formula("softmax_float32", parameters, 75))
    if source.dtype is not DType.INT8 or output.dtype not in (DType.INT8, DType.INT16):
        raise unsupported_types(lowering)

    bits = 8 * output.dtype.size
    scale, zero_point = per_tensor(output)
    if zero_point != -(2 ** (bits - 1)) or not math.isclose(scale, 2**-bits, rel_tol=1e-3):
        raise UnsupportedError(
            f"an output scale of {scale:g} and zero point of {zero_point}, "
            f"not 1/{2**bits} and {-(2 ** (bits - 1))}"
        )
    powers = _powers(softmax.beta * per_tensor(source)[0])
    parameters |= {"bits": bits, "powers": len(powers)}
    table = lowering.constant("table", powers.astype(np.int32))
    formula = Formula("softmax_int8", parameters, 52 + 150 / depth, (table,))
    return lower_row_to_row(lowering, formula)


def _powers(step: float) -> Array:
    """exp(-step * i) with 31 fractional bits, for as many i below 256 as give more than zero."""
    real = step * 2**_EXPONENT_BITS
    if not real > 1:
        raise UnsupportedError(f"beta times the input's scale at {step:g}, not above 2^-26")
    # From 2**30 on, only the largest input has a power, whatever the multiplier.
    multiplier = quantize_multiplier(real) if real < 2**30 - 1 else Multiplier(2**30, 31)
    radius = (-_LOWEST_EXPONENT << _EXPONENT_BITS) >> multiplier.shift
    distances = np.arange(min(radius, 255) + 1, dtype=np.int64)
    powers = _exponential(multiply_high(-distances << multiplier.shift, multiplier.value))
    return powers[: np.flatnonzero(powers)[-1] + 1]


def _exponential(exponents: Array) -> Array:
    """exp() of exponents up to zero, with every rounding that TFLite Micro makes.

    An exponent is a remainder in [-1/4, 0), which goes through Taylor's series around -1/8,
    less a number of quarters, each bit of which contributes a constant factor.
    """
    quarter = 2 ** (_EXPONENT_BITS - 2)
    remainder = exponents % quarter - quarter
    x = (remainder << (31 - _EXPONENT_BITS)) + _ONE // 8
    square = multiply_high(x, x)
    cube, fourth = multiply_high(square, x), multiply_high(square, square)
    higher = multiply_high(shift_round(fourth, 2) + cube, round(_ONE / 3))
    centre = round(_ONE * math.exp(-1 / 8))
    result = centre + multiply_high(x + shift_round(higher + square, 1), centre)

    quarters = (remainder - exponents) // quarter
    for bit in range(7):
        factor = round(_ONE * math.exp(-(2**bit) / 4))
        result = np.where(quarters >> bit & 1, multiply_high(result, factor), result)
    return np.where(exponents == 0, _ONE - 1, result)
