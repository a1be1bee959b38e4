"""The factors of TFLite Micro's arithmetic between quantized integers, and their results."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from snugfit.backends.cpu.common.formats import are_alike, is_quantized
from snugfit.backends.cpu.common.quantization import clamp_bounds, per_tensor, quantize_multiplier
from snugfit.backends.cpu.lowering import UnsupportedError
from snugfit.ir.fixed_point import SUM_FRACTION_BITS, Multiplier, requantize
from snugfit.ir.graph import Operator
from snugfit.ir.operations import Arithmetic, Elementwise
from snugfit.ir.tensor import Array, DType, Tensor


@dataclass(frozen=True)
class Scalings:
    """Sums and squared differences give their inputs fractional bits and a common scale. PRELU
    scales by `left` from zero up, and by `result` below."""

    arithmetic: Arithmetic
    left: Multiplier | None = None
    right: Multiplier | None = None
    result: Multiplier | None = None
    fraction_bits: int = 0

    def apply(self, x: Array, y: Array) -> Array:
        """As arithmetic_quantized.c, with all three in steps from real zero."""
        if self.result is None:
            return np.maximum(x, y) if self.arithmetic is Arithmetic.MAXIMUM else np.minimum(x, y)
        if self.left is None:
            return requantize(x * y, self.result)
        if self.right is None:
            return np.where(x < 0, requantize(x * y, self.result), requantize(x, self.left))
        x = requantize(x << self.fraction_bits, self.left)
        y = requantize(y << self.fraction_bits, self.right)
        z = x + y if self.arithmetic is Arithmetic.ADD else x - y
        squares = self.arithmetic is Arithmetic.SQUARED_DIFFERENCE
        return requantize(z * z if squares else z, self.result)


def scalings_of(arithmetic: Arithmetic, *tensors: Tensor) -> Scalings | None:
    """Given both inputs and the output. None for a division, a power or a comparison."""
    left, right, output = (per_tensor(tensor)[0] for tensor in tensors)
    wide, unit = tensors[0].dtype is DType.INT16, 2 * max(left, right)
    match arithmetic:
        case Arithmetic.MAXIMUM | Arithmetic.MINIMUM:
            if not are_alike(*tensors):
                raise UnsupportedError("an output quantized unlike the inputs")
            return Scalings(arithmetic)
        case Arithmetic.MULTIPLY:
            return Scalings(arithmetic, result=quantize_multiplier(left * right / output))
        case Arithmetic.PRELU:
            above, below = map(quantize_multiplier, (left / output, left * right / output))
            return Scalings(arithmetic, left=above, result=below)
        case Arithmetic.ADD | Arithmetic.SUBTRACT:
            bits = 15 if wide else SUM_FRACTION_BITS
            result = quantize_multiplier(unit / 2**bits / output)
            if result.shift > 0:
                raise UnsupportedError(f"an input scale {unit / 2 / output:g} times the output's")
        case Arithmetic.SQUARED_DIFFERENCE:
            bits = 0 if wide else 7
            result = quantize_multiplier(unit**2 / (4**bits * output))
        case _:
            return None
    first, second = quantize_multiplier(left / unit), quantize_multiplier(right / unit)
    return Scalings(arithmetic, first, second, result, bits)


def combine_bytes(operator: Operator, left: Array, right: Array) -> Array | None:
    """The results of 8-bit arithmetic for these stored inputs, if it is of the kinds above."""
    operation, output, tensors = (
        operator.operation,
        operator.output,
        (*operator.inputs, operator.output),
    )
    assert isinstance(operation, Elementwise)
    if output.dtype.size > 1 or not all(
        is_quantized(t) and t.dtype is output.dtype for t in tensors
    ):
        return None
    with suppress(UnsupportedError):
        if scalings := scalings_of(operation.arithmetic, *tensors):
            x, y = left.astype(np.int64) - tensors[0].zero, right.astype(np.int64) - tensors[1].zero
            stored: Array = scalings.apply(x, y) + output.zero
            return stored.clip(*clamp_bounds(operation.clamp, output)).astype(output.dtype.numpy)
    return None


def scalar_table(operator: Operator) -> Array | None:
    """For 8-bit arithmetic with one constant, the result at each unsigned value of the other."""
    variables = {tensor for tensor in operator.inputs if tensor.data is None or tensor.count > 1}
    if len(variables) != 1 or (variable := variables.pop()).data is not None:
        return None
    if variable.shape != operator.output.shape or variable.dtype.size > 1:
        return None
    every = np.arange(256, dtype=np.uint8).view(variable.dtype.numpy)
    left, right = (every if x.data is None else x.data.reshape(1) for x in operator.inputs)
    return combine_bytes(operator, left, right)
