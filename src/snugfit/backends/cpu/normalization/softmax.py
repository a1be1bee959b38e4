"""Softmax and division by the norm, along the last axis."""

import math

import numpy as np

from snugfit.backends.cpu.common.fixed_point import exponential, input_radius
from snugfit.backends.cpu.common.formats import factor, integers
from snugfit.backends.cpu.common.formulas import (
    Formula,
    Parameters,
    lower_row_to_row,
    unsupported_types,
)
from snugfit.backends.cpu.common.piecewise import knot_table
from snugfit.backends.cpu.common.quantization import per_tensor, quantize_multiplier
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.cores.counts import (
    EXPONENTIAL,
    LONG_MULTIPLY,
    MIXED,
    NOTHING,
    REAL,
    REAL_DIVIDE,
    Counts,
)
from snugfit.ir.fixed_point import Multiplier, multiply_high
from snugfit.ir.launch import Candidate
from snugfit.ir.operations import Normalize, Softmax
from snugfit.ir.tensor import Array, DType, Tensor

_BYTES = (DType.INT8, DType.UINT8)
_EXPONENT_BITS = 26  # after the point, which leaves exponents down to -32
_INT16_SPAN = 2**16 - 1
_INT16_EXPONENTS = 10  # below zero, that the table of an int16 softmax covers


def lower_softmax(lowering: Lowering, softmax: Softmax) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    widens = (source.dtype, output.dtype) == (DType.INT8, DType.INT16) and not softmax.logarithm
    if source.dtype is output.dtype is DType.FLOAT32:
        kernel = "log_softmax_float32" if softmax.logarithm else "softmax_float32"
        # The sum's logarithm is subtracted from each element, or else each is divided by the sum.
        each, line = (NOTHING, EXPONENTIAL) if softmax.logarithm else (REAL_DIVIDE, NOTHING)
        counts = _share(source, each + EXPONENTIAL + 6 * REAL + 25 * MIXED, line + 15 * MIXED)
        formula = Formula(kernel, {"depth": _depth(source), "beta": float(softmax.beta)}, counts)
    elif widens or (source.dtype is output.dtype and source.dtype in _BYTES):
        formula = _softmax_bytes(lowering, softmax)
    elif source.dtype is output.dtype is DType.INT16 and not softmax.logarithm:
        formula = _softmax_int16(lowering, softmax)
    else:
        raise unsupported_types(lowering)
    return lower_row_to_row(lowering, formula)


def lower_normalize(lowering: Lowering, _: Normalize) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    if source.dtype is output.dtype is DType.FLOAT32:
        counts = _share(source, REAL_DIVIDE + 3 * REAL + 7 * MIXED, REAL_DIVIDE + 18 * MIXED)
        formula = Formula("normalize_float32", {"depth": _depth(source)}, counts)
    elif source.dtype is output.dtype and source.dtype in _BYTES:
        _require_output(output, 128, int(np.iinfo(output.dtype.numpy).min) + 128)
        depth = _depth(source, limit=2**15)
        parameters: Parameters = {"depth": depth, "from": integers(source), "to": integers(output)}
        parameters["early_bits"] = 7 if source.dtype is DType.UINT8 else 0
        counts = _share(source, LONG_MULTIPLY + 46 * MIXED, 15 * LONG_MULTIPLY + 245 * MIXED)
        formula = Formula("normalize_bytes", parameters, counts)
    else:
        raise unsupported_types(lowering)
    return lower_row_to_row(lowering, formula)


def _softmax_bytes(lowering: Lowering, softmax: Softmax) -> Formula:
    """An input is at most 255 below the largest, so its exponentials are a table."""
    source, output = lowering.input, lowering.output
    span, bits = np.iinfo(output.dtype.numpy), 8 * output.dtype.size
    _require_output(output, *((16, span.max) if softmax.logarithm else (2**bits, span.min)))
    multiplier = _exponent_multiplier(softmax.beta * per_tensor(source)[0])
    powers, depth = _powers(multiplier), _depth(source)
    flip = 0x80 if source.dtype is DType.UINT8 else 0
    parameters: Parameters = {"powers": {"depth": depth, "count": len(powers), "flip": flip}}
    tables = (lowering.constant("table", powers.astype(np.int32)),)
    element = LONG_MULTIPLY + 52 * MIXED
    if softmax.logarithm:
        counts = _share(source, element, 12 * LONG_MULTIPLY + 190 * MIXED)
        return Formula("log_softmax_bytes", parameters | factor(multiplier), counts, tables)
    counts = _share(source, element, 7 * LONG_MULTIPLY + 115 * MIXED)
    return Formula("softmax_bytes", parameters | {"bits": bits}, counts, tables)


def _exponent_multiplier(step: float) -> Multiplier:
    real = step * 2**_EXPONENT_BITS
    if not real > 1:
        raise UnsupportedError(f"beta times the input's scale at {step:g}, not above 2^-26")
    if real < 2**30 - 1:
        return quantize_multiplier(real)
    # From 2**30 on, only the largest input has a power, whatever the multiplier.
    return Multiplier(2**30, 31)


def _powers(multiplier: Multiplier) -> Array:
    """exp(-i steps) with 31 fractional bits, for as many i below 256 as give more than zero."""
    distances = np.arange(min(input_radius(multiplier, _EXPONENT_BITS), 255) + 1, dtype=np.int64)
    exponents = multiply_high(-distances << multiplier.shift, multiplier.value)
    powers = exponential(exponents, _EXPONENT_BITS)
    return powers[: np.flatnonzero(powers)[-1] + 1]


def _softmax_int16(lowering: Lowering, softmax: Softmax) -> Formula:
    source, output = lowering.input, lowering.output
    _require_output(output, 2**15, 0)
    step = softmax.beta * per_tensor(source)[0]
    if not 0 < step < 2**10:
        raise UnsupportedError(f"beta times the input's scale at {step:g}, not between 0 and 1024")
    real = step / (_INT16_EXPONENTS / _INT16_SPAN)
    multiplier, depth = quantize_multiplier(real), _depth(source, limit=2**16)
    parameters: Parameters = {
        "depth": depth,
        **factor(multiplier),
        "radius": min(math.ceil(2**17 / real), _INT16_SPAN),
    }
    unit = 2 / _INT16_SPAN
    powers = knot_table(np.exp, _INT16_EXPONENTS / _INT16_SPAN, 2**15 - 1, unit)
    reciprocals = knot_table(
        lambda x: 1 / (1 + x).astype(np.float32), 1 / _INT16_SPAN, -(2**15), unit
    )
    table = lowering.constant("table", np.concatenate([powers, reciprocals]), 2)
    counts = _share(source, LONG_MULTIPLY + 66 * MIXED, 160 * MIXED)
    return Formula("softmax_int16", parameters, counts, (table,))


def _share(source: Tensor, element: Counts, line: Counts) -> Counts:
    """An element's own counts, and its share of those for a line along the last axis."""
    return element + 1 / _depth(source) * line


def _depth(source: Tensor, limit: int | None = None) -> int:
    depth = source.shape[-1] if source.shape else 1
    if limit is not None and depth > limit:
        raise UnsupportedError(f"{depth:,} elements along the last axis; the limit is {limit:,}")
    return depth


def _require_output(output: Tensor, steps_to_one: int, zero: int) -> None:
    scale, zero_point = per_tensor(output)
    if zero_point != zero or not math.isclose(scale, 1 / steps_to_one, rel_tol=1e-3):
        raise UnsupportedError(
            f"an output scale of {scale:g} and zero point of {zero_point}, "
            f"not 1/{steps_to_one} and {zero}"
        )
