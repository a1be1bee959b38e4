"""Functions of 8-bit integers, worked out for every input at compile time.

Each gives steps of the output from real zero, for the steps of `every_step`.
"""

import math

import numpy as np

from snugfit.backends.cpu.common.fixed_point import (
    ONE,
    exponential,
    input_radius,
    inverse_root,
    invert,
)
from snugfit.backends.cpu.common.quantization import per_tensor, quantize_multiplier
from snugfit.ir.approximations import suits_fixed_sigmoid
from snugfit.ir.fixed_point import Multiplier, requantize, round_away, shift_round
from snugfit.ir.functions import evaluate
from snugfit.ir.operations import Unary, UnaryFunction
from snugfit.ir.tensor import Array, DType, Tensor

_SIGMOID_BITS = 27  # after the point of the argument
_FAR = 2**20  # steps, beyond any output


def every_step(source: Tensor) -> Array:
    """What each byte means, in steps from real zero."""
    stored = np.arange(256, dtype=np.uint8).view(source.dtype.numpy)
    return stored.astype(np.int64) - per_tensor(source)[1]


def tabulate_roots(source: Tensor, factor: Multiplier, fraction_bits: int) -> Array:
    """As rsqrt_quantized.c, for a source that cannot be negative."""
    steps = every_step(source)
    values, shifts = inverse_root(steps.clip(min=1))
    # To multiply one by a root is to shift its multiplier.
    roots = (values + (2**30 >> shifts + fraction_bits)) >> (31 - shifts - fraction_bits)
    return np.where(steps > 0, requantize(roots, factor), _FAR)


def tabulate(unary: Unary, source: Tensor, output: Tensor) -> Array:
    """In TFLite Micro's fixed point where it has one for these scales, and else in float32."""
    steps, scale, target = every_step(source), per_tensor(source)[0], per_tensor(output)
    sigmoid = {UnaryFunction.LOGISTIC: _logistic, UnaryFunction.TANH: _tanh}.get(unary.function)
    fixed = source.dtype is DType.INT8 and scale > 2**-_SIGMOID_BITS
    if sigmoid and fixed and suits_fixed_sigmoid(unary.function, scale, output):
        return sigmoid(steps, scale)
    if unary.function is UnaryFunction.HARD_SWISH and 2**-99 < scale < min(127 * target[0], 2**10):
        return _hard_swish(steps, np.float32(scale), np.float32(target[0]))
    with np.errstate(all="ignore"):
        reals = np.float32(scale) * steps.astype(np.float32)
        results = evaluate(unary.function, reals.astype(np.float64), unary.alpha)
        results = results.astype(np.float32) * (np.float32(1) / np.float32(target[0]))
    return round_away(np.nan_to_num(results, nan=-_FAR).clip(-_FAR, _FAR))


def _sigmoid_arguments(steps: Array, scale: float) -> tuple[Array, Array]:
    """The arguments' magnitudes, and which of them count as infinite."""
    multiplier = quantize_multiplier(scale * 2**_SIGMOID_BITS)
    far = np.abs(steps) >= input_radius(multiplier, _SIGMOID_BITS)
    return np.abs(requantize(np.where(far, 0, steps), multiplier)), far


def _logistic(steps: Array, scale: float) -> Array:
    magnitudes, far = _sigmoid_arguments(steps, scale)
    upper = 2 * invert((exponential(-magnitudes, _SIGMOID_BITS) + ONE) // 2)
    upper = np.where(far, ONE - 1, np.where(magnitudes == 0, ONE // 2, upper.clip(max=ONE - 1)))
    return shift_round(np.where(steps < 0, ONE - 1 - upper, upper), 23)


def _tanh(steps: Array, scale: float) -> Array:
    magnitudes, far = _sigmoid_arguments(steps, scale)
    # With one fractional bit less, an argument is twice as large.
    upper = 4 * invert((exponential(-magnitudes, _SIGMOID_BITS - 1) + ONE) // 2) - ONE
    upper = np.where(far, ONE, np.where(magnitudes == 0, 0, upper))
    return shift_round(np.sign(steps) * upper, 24)


def _hard_swish(steps: Array, scale: np.float32, output_scale: np.float32) -> Array:
    """x times a ramp from 0 at -3 to 1 at 3, all in 16 bits."""

    def scaled(values: Array, ratio: np.float32) -> Array:
        """By the ratio's mantissa alone."""
        mantissa = min((quantize_multiplier(float(ratio)).value + 2**15) >> 16, 2**15 - 1)
        return np.asarray((values * mantissa + 2**14) >> 15)

    def saturated(values: Array) -> Array:
        return np.asarray(values.clip(-(2**15), 2**15 - 1))

    fine, fine_scale = steps * 128, scale / np.float32(128)
    to_ramp, to_output = fine_scale / np.float32(3 / 2**15), fine_scale / output_scale
    ramp_shift, output_shift = math.frexp(to_ramp)[1], math.frexp(to_output)[1]
    if ramp_shift > 0:
        ramp = saturated(2 * scaled(saturated(fine << (ramp_shift - 1)), to_ramp))
    elif -32 < ramp_shift <= -16:
        # TFLite Micro's rounding mask is then all ones, which leaves the sign in the last bit.
        ramp = np.where(fine < 0, -1, 1)
    else:
        ramp = shift_round(scaled(fine, to_ramp), min(-ramp_shift, 31))
    product = ((ramp + 2**15) >> 1) * scaled(fine, to_output)
    return shift_round(np.sign(product) * (np.abs(product) >> 15), min(-output_shift, 31))
