"""The arithmetic of fixed_point.h on int64 arrays, for tables made at compile time."""

import math

import numpy as np

from snugfit.ir.fixed_point import Multiplier, multiply_high, shift_round
from snugfit.ir.tensor import Array

ONE = 2**31  # with 31 fractional bits


def input_radius(multiplier: Multiplier, fraction_bits: int) -> int:
    """How many steps the multiplier can scale to so many fractional bits without overflow."""
    return int((ONE - (1 << fraction_bits)) * 2.0**-multiplier.shift)


def exponential(exponents: Array, fraction_bits: int) -> Array:
    """exp() of exponents up to zero, with 31 fractional bits and TFLite Micro's roundings.

    An exponent is a remainder in [-1/4, 0), which goes through Taylor's series around -1/8,
    less a number of quarters, each bit of which contributes a constant factor.
    """
    quarter = 2 ** (fraction_bits - 2)
    remainder = exponents % quarter - quarter
    x = (remainder << (31 - fraction_bits)) + ONE // 8
    square = multiply_high(x, x)
    cube, fourth = multiply_high(square, x), multiply_high(square, square)
    higher = multiply_high(shift_round(fourth, 2) + cube, round(ONE / 3))
    centre = round(ONE * math.exp(-1 / 8))
    result = centre + multiply_high(x + shift_round(higher + square, 1), centre)

    quarters = (remainder - exponents) // quarter
    for bit in range(7):
        factor = round(ONE * math.exp(-(2**bit) / 4))
        result = np.where(quarters >> bit & 1, multiply_high(result, factor), result)
    return np.where(exponents == 0, ONE - 1, result)


def invert(mantissas: Array) -> Array:
    """1 / mantissa with 29 fractional bits, for mantissas in [1/2, 1): as reciprocal.h."""
    inverse = round(2**29 * 48 / 17) + multiply_high(mantissas, round(-(2**29) * 32 / 17))
    for _ in range(3):
        inverse = inverse + 4 * multiply_high(inverse, 2**29 - multiply_high(mantissas, inverse))
    return np.asarray(inverse)


def inverse_root(x: Array) -> tuple[Array, Array]:
    """The multipliers and shifts of inverse_root.h, for x from 1 to 2^27."""
    quarterings = (29 - np.frexp(x)[1].astype(np.int64)) // 2  # that would undo its raising
    half, guess = shift_round((x << 2 * quarterings) // 2, 1), np.full_like(x, 2**28)
    for _ in range(5):
        cube = np.minimum(64 * multiply_high(multiply_high(guess, guess), guess), ONE - 1)
        guess = 8 * (multiply_high(guess, 3 << 27) - multiply_high(half, cube))
    shifts = quarterings - 11
    values = multiply_high(guess, round(ONE * math.sqrt(0.5))) << shifts.clip(min=0)
    return np.where(x > 1, values, ONE - 1), np.where(x > 1, shifts.clip(max=0), 0)
