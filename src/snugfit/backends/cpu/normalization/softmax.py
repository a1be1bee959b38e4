"""Softmax and its logarithm, along the last axis."""

import math

import numpy as np

from snugfit.backends.cpu.common.fixed_point import ONE, exponential, input_radius, invert
from snugfit.backends.cpu.common.formats import factor
from snugfit.backends.cpu.common.formulas import Parameters, unsupported_types
from snugfit.backends.cpu.common.lane_counts import (
    LaneCounts,
    count_lane_by_lane,
    has_gnu_vectors,
    lanes_of,
)
from snugfit.backends.cpu.common.lanes import count_line, count_walk
from snugfit.backends.cpu.common.piecewise import knot_table
from snugfit.backends.cpu.common.quantization import per_tensor, quantize_multiplier
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.backends.cpu.normalization.each_line import (
    LineFormula,
    depth_of,
    lower_lines,
    require_output,
)
from snugfit.cores.counts import (
    CHAINED_LOAD,
    EXPONENTIAL,
    LOAD,
    LONG_MULTIPLY,
    LOOP,
    MIXED,
    MULTIPLY,
    OVERLAPPED,
    REAL,
    REAL_DIVIDE,
    SCALAR,
    STORE,
    VECTOR,
    loads,
)
from snugfit.ir.fixed_point import Multiplier, multiply_high, shift_round
from snugfit.ir.launch import Candidate
from snugfit.ir.operations import Softmax
from snugfit.ir.tensor import Array, DType

_SHORT_LINE = 256  # the longest that may take a lane
_BYTES = (DType.INT8, DType.UINT8)
_EXPONENT_BITS = 26  # after the point, which leaves exponents down to -32
_INT16_SPAN = 2**16 - 1
_INT16_EXPONENTS = 10  # below zero, that the table of an int16 softmax covers


def lower_softmax(lowering: Lowering, softmax: Softmax) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    widens = (source.dtype, output.dtype) == (DType.INT8, DType.INT16) and not softmax.logarithm
    if source.dtype is output.dtype is DType.FLOAT32:
        formulas = _softmax_reals(lowering, softmax)
    elif widens or (source.dtype is output.dtype and source.dtype in _BYTES):
        formulas = _softmax_bytes(lowering, softmax)
    elif source.dtype is output.dtype is DType.INT16 and not softmax.logarithm:
        formulas = [_softmax_int16(lowering, softmax)]
    else:
        raise unsupported_types(lowering)
    return lower_lines(lowering, *formulas)


def _softmax_reals(lowering: Lowering, softmax: Softmax) -> list[LineFormula]:
    core, depth = lowering.core, depth_of(lowering.input)
    most = float(np.finfo(np.float32).max)
    parameters: Parameters = {
        "rate": float(np.float32(np.clip(softmax.beta / math.log(2), -most, most)))
    }
    power = LaneCounts(18 * REAL + STORE + 9 * SCALAR, 16 * VECTOR + 4 * OVERLAPPED)
    line = 12 * MIXED + count_line(core, DType.FLOAT32, depth, sums=False)
    line += count_walk(core, depth, 2, power.single, power.vector)
    line += count_walk(core, depth, 4, REAL + STORE + SCALAR, 2 * VECTOR + OVERLAPPED)
    if softmax.logarithm:
        line += EXPONENTIAL + depth * REAL
        return [LineFormula("log_softmax_float32", {"beta": float(softmax.beta)}, line)]
    along = LineFormula("softmax_float32", parameters, line + REAL_DIVIDE)
    if softmax.beta < 0:
        return [along]
    others = LaneCounts(2 * REAL + 3 * LOAD + STORE + 11 * SCALAR, 8 * VECTOR + 4 * SCALAR)
    lanes = LaneCounts(REAL_DIVIDE + 15 * MIXED, 10 * VECTOR + 20 * MIXED).on(core)
    lanes += depth * ((power + others).on(core) + 5 * count_lane_by_lane(core) + 3 * LOOP)
    return [along, LineFormula("short_softmax_float32", parameters, lanes, lines=lanes_of(core))]


def _softmax_bytes(lowering: Lowering, softmax: Softmax) -> list[LineFormula]:
    """An input is at most 255 below the largest, so its exponentials are a table."""
    core, source, output = lowering.core, lowering.input, lowering.output
    span, name = np.iinfo(output.dtype.numpy), source.dtype.value
    require_output(output, *((16, span.max) if softmax.logarithm else (2**span.bits, span.min)))
    multiplier = _exponent_multiplier(softmax.beta * per_tensor(source)[0])
    nonzero, depth = _powers(multiplier), depth_of(source)
    powers = np.pad(nonzero, (0, 257 - len(nonzero)))
    table = lowering.constant("table", powers[::-1].astype(np.int32))

    gather = count_lane_by_lane(core)
    look_up = LaneCounts(1.25 * CHAINED_LOAD, 3 * VECTOR + OVERLAPPED + gather)
    term = look_up + LaneCounts(MULTIPLY, 1.5 * VECTOR + OVERLAPPED)
    share = look_up + LaneCounts(2 * LONG_MULTIPLY + SCALAR + STORE, 4 * VECTOR + OVERLAPPED)
    reciprocal = LaneCounts(7 * LONG_MULTIPLY + 20 * SCALAR, 24 * VECTOR)
    line = 45 * MIXED + count_line(core, source.dtype, depth, sums=False)
    line += count_walk(core, depth, 4, term.single, term.vector) + reciprocal.on(core)
    if softmax.logarithm:
        line += 9 * LONG_MULTIPLY + 80 * MIXED
        line += count_walk(core, depth, 1, LONG_MULTIPLY + 16 * SCALAR + STORE, 14 * VECTOR)
        exponents = {"count": len(nonzero), **factor(multiplier)}
        return [LineFormula(f"log_softmax_{name}", {"exponents": exponents}, line, table)]
    line += count_walk(core, depth, 4, share.single, share.vector)
    if output.dtype is DType.INT16:
        return [LineFormula("softmax_int8_to_int16", {}, line + depth * 4 * SCALAR, table)]
    if depth == 2:
        shares = lowering.constant("table", _shares_of_pairs(powers) + np.uint8(span.min % 256), 1)
        both = LaneCounts(2 * loads(2) + 2 * STORE + 4 * SCALAR, 3 * VECTOR)
        pair = (both.single if has_gnu_vectors(core) else both.on(core)) + LOOP
        return [LineFormula(f"pair_softmax_{name}", {}, pair, shares)]
    formulas = [LineFormula(f"softmax_{name}", {}, line, table)]
    if 2 < depth <= _SHORT_LINE:
        others = LaneCounts(2 * LOAD + 3 * SCALAR, 6.5 * VECTOR + 2 * SCALAR + 4 * gather)
        lanes = 15 * MIXED + reciprocal.on(core)
        lanes += depth * ((term + share + others).on(core) + 3 * LOOP)
        formulas.append(LineFormula(f"short_softmax_{name}", {}, lanes, table, lanes_of(core)))
    return formulas


def _shares_of_pairs(powers: Array) -> Array:
    """In 256ths, for an input from 255 below the other to 255 above. As softmax_bytes.h."""
    above = np.arange(-255, 256)
    own = powers[np.maximum(-above, 0)]
    sums = shift_round(powers[[0]], 12) + shift_round(powers[abs(above)], 12)
    exponents = sums >> 20
    products = multiply_high(own, np.minimum(2 * invert(sums << 11 >> exponents), ONE - 1))
    return np.asarray(np.minimum((products >> 22 + exponents) + 1 >> 1, 255), np.uint8)


def _exponent_multiplier(step: float) -> Multiplier:
    if not step > 0:
        raise UnsupportedError(f"beta times the input's scale at {step:g}, not above 0")
    # An untrained network's logits have finer steps. Raising them moves no power by 2**-18.
    real = max(step * 2**_EXPONENT_BITS, 1)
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


def _softmax_int16(lowering: Lowering, softmax: Softmax) -> LineFormula:
    source, output = lowering.input, lowering.output
    require_output(output, 2**15, 0)
    step = softmax.beta * per_tensor(source)[0]
    if not 0 < step < 2**10:
        raise UnsupportedError(f"beta times the input's scale at {step:g}, not between 0 and 1024")
    real = step / (_INT16_EXPONENTS / _INT16_SPAN)
    multiplier, depth = quantize_multiplier(real), depth_of(source, limit=2**16)
    parameters: Parameters = {
        **factor(multiplier),
        "radius": min(math.ceil(2**17 / real), _INT16_SPAN),
    }
    unit = 2 / _INT16_SPAN
    powers = knot_table(np.exp, _INT16_EXPONENTS / _INT16_SPAN, 2**15 - 1, unit)
    reciprocals = knot_table(
        lambda x: 1 / (1 + x).astype(np.float32), 1 / _INT16_SPAN, -(2**15), unit
    )
    table = lowering.constant("table", np.concatenate([powers, reciprocals]), 2)
    core = lowering.core
    line = 85 * MIXED + count_line(core, DType.INT16, depth, sums=False)
    line += count_walk(core, depth, 1, LONG_MULTIPLY + loads(2) + STORE + 26 * SCALAR, 23 * VECTOR)
    line += count_walk(core, depth, 4, MULTIPLY + STORE + 4 * SCALAR, 4 * VECTOR + OVERLAPPED)
    return LineFormula("softmax_int16", parameters, line, table)
