"""How elements become totals, and totals results: the Python side of statistic*.h."""

import math
from dataclasses import dataclass, replace
from enum import Enum, IntEnum

import numpy as np

from snugfit.backends.cpu.common.formats import (
    are_alike,
    check_wide_scales,
    is_plain,
    is_quantized,
    plain,
    plain_limits,
    real_limits,
)
from snugfit.backends.cpu.common.formulas import Parameters, unsupported_types
from snugfit.backends.cpu.common.quantization import clamp_bounds, per_tensor, quantize_multiplier
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.cores.counts import (
    BRANCH,
    DIVIDE,
    LOAD,
    LOOP,
    MIXED,
    REAL,
    REAL_DIVIDE,
    SCALAR,
    Counts,
)
from snugfit.ir.fixed_point import divided
from snugfit.ir.launch import Kernel, Work
from snugfit.ir.operations import Clamp, Reduce, Statistic
from snugfit.ir.rescaling import needs_rescaling
from snugfit.ir.tensor import Array, DType, Tensor


class Reduction(IntEnum):
    """As in statistic.h."""

    MAXIMUM = 0
    AVERAGE = 1
    SCALED_SUM = 2
    MINIMUM = 3
    SUM = 4
    PRODUCT = 5
    TRUNCATED_AVERAGE = 6
    MAXIMUM_OR_NAN = 7
    MINIMUM_OR_NAN = 8


class Elements(Enum):
    """The general kernels come in a set for each, whose names end so."""

    INTEGERS = "integers"
    FLOAT32 = "float32"


_KINDS = {
    Statistic.MAX: Reduction.MAXIMUM,
    Statistic.MEAN: Reduction.AVERAGE,
    Statistic.MIN: Reduction.MINIMUM,
    Statistic.SUM: Reduction.SUM,
    Statistic.PRODUCT: Reduction.PRODUCT,
}
_WITH_NAN = {Statistic.MAX: Reduction.MAXIMUM_OR_NAN, Statistic.MIN: Reduction.MINIMUM_OR_NAN}
_ROW = 2 * DIVIDE + 25 * MIXED
_TOTALS = {
    Elements.INTEGERS: DType.INT64,
    Elements.FLOAT32: DType.FLOAT32,
}


@dataclass(frozen=True)
class Reducer:
    elements: Elements
    kind: Reduction
    constants: Parameters
    zero: int  # of the input
    scaling: dict[str, int]  # of a scaled sum
    divides: bool = False  # a float average, rather than multiplying it by a reciprocal

    def kernel(self, stem: str, parameters: Parameters, row: Counts) -> Kernel:
        statistic = {"kind": int(self.kind), **self.constants, **self.scaling}
        if self.divides:
            statistic["divides"] = 1
        parameters = parameters | {"statistic": statistic}
        return kernel(f"{stem}_{self.elements.value}", parameters, Work(30 * MIXED, _ROW + row))

    def start(self, zeros: int) -> Array:
        """The total of so many real zeros."""
        dtype = _TOTALS[self.elements].numpy
        if self.kind not in (Reduction.MAXIMUM, Reduction.MINIMUM, *_WITH_NAN.values()):
            return np.array(
                zeros == 0 if self.kind is Reduction.PRODUCT else zeros * self.zero, dtype
            )
        real = self.elements is Elements.FLOAT32
        lowest, highest = (
            (-math.inf, math.inf) if real else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        )
        extreme = lowest if self.kind in (Reduction.MAXIMUM, Reduction.MAXIMUM_OR_NAN) else highest
        return np.array(self.zero if zeros else extreme, dtype)

    def count_fold(self, lanes: int, count: float) -> Counts:
        """To fold `count` elements into each of `lanes` totals."""
        compares = self.kind in (Reduction.MAXIMUM, Reduction.MINIMUM, *_WITH_NAN.values())
        if self.elements is Elements.INTEGERS:
            return lanes * (11 + (18 if compares else 22) * count) * MIXED
        turn = 5 * SCALAR + BRANCH if compares else 1.5 * SCALAR + LOOP
        return lanes * count * (LOAD + REAL + turn)

    def count_results(self, lanes: int) -> Counts:
        """To start and conclude so many neighbouring totals."""
        if self.elements is Elements.FLOAT32:
            return lanes * (REAL_DIVIDE + 3 * REAL + 22 * MIXED)
        divides = self.kind in (Reduction.AVERAGE, Reduction.TRUNCATED_AVERAGE)
        return lanes * (130 if divides else 52) * MIXED


def window_reducer(lowering: Lowering, statistic: Statistic, terms: int, clamp: Clamp) -> Reducer:
    source, output = lowering.input, lowering.output
    _check(lowering, statistic, terms, clamp)
    if statistic is Statistic.SUM and is_quantized(output):
        return _reducer(lowering, Reduction.SCALED_SUM, clamp, _scaling(lowering, 1))
    if needs_rescaling(source, output):
        raise UnsupportedError("an output quantized unlike the input")
    return _reducer(lowering, _KINDS[statistic], clamp, {})


def axis_reducer(lowering: Lowering, reduce: Reduce, terms: int) -> Reducer:
    source, output = lowering.input, lowering.output
    statistic = reduce.statistic
    _check(lowering, statistic, terms, Clamp())
    if source.dtype is DType.FLOAT32 and reduce.propagates_nan and statistic in _WITH_NAN:
        return _reducer(lowering, _WITH_NAN[statistic], Clamp(), {})
    if source.dtype is DType.FLOAT32 and statistic is Statistic.MEAN:
        # A normalization would magnify the error of a reciprocal. A power of two's has none.
        averaging = _reducer(lowering, Reduction.AVERAGE, Clamp(), {})
        return replace(averaging, divides=terms.bit_count() > 1)
    if is_quantized(source) and statistic in (Statistic.MEAN, Statistic.SUM):
        scaling = _scaling(lowering, terms if statistic is Statistic.MEAN else 1)
        return _reducer(lowering, Reduction.SCALED_SUM, Clamp(), scaling)
    if not are_alike(source, output):
        raise UnsupportedError("an output quantized unlike the input")
    truncates = is_plain(source) and statistic is Statistic.MEAN
    return _reducer(
        lowering, Reduction.TRUNCATED_AVERAGE if truncates else _KINDS[statistic], Clamp(), {}
    )


def _reducer(lowering: Lowering, kind: Reduction, clamp: Clamp, scaling: dict[str, int]) -> Reducer:
    source, output = lowering.input, lowering.output
    if source.dtype is DType.FLOAT32:
        return Reducer(Elements.FLOAT32, kind, real_limits(clamp), 0, scaling)
    if not (is_quantized(source) or is_quantized(output)):
        constants = {"type": plain(source.dtype), "limits": plain_limits(clamp, output.dtype)}
        return Reducer(Elements.INTEGERS, kind, constants, 0, scaling)
    zero, (low, high) = per_tensor(source)[1], clamp_bounds(clamp, output)
    limits = {"low": low, "high": high, "has_low": 1, "has_high": 1}
    constants = {"input_zero": zero, "type": plain(source.dtype), "limits": limits}
    return Reducer(Elements.INTEGERS, kind, constants, zero, scaling)


def _scaling(lowering: Lowering, divisor: int) -> dict[str, int]:
    source_scale, _ = per_tensor(lowering.input)
    output_scale, output_zero = per_tensor(lowering.output)
    multiplier = divided(quantize_multiplier(source_scale / output_scale), divisor)
    return {"multiplier": multiplier.value, "shift": multiplier.shift, "output_zero": output_zero}


def _check(lowering: Lowering, statistic: Statistic, terms: int, clamp: Clamp) -> None:
    source, output = lowering.input, lowering.output
    if source.dtype is not output.dtype or not _takes(source, statistic):
        raise unsupported_types(lowering)
    if is_plain(source):
        check_wide_scales(lowering.operator, clamp, keeps_unit=statistic is not Statistic.PRODUCT)
    if is_quantized(source) and statistic in (Statistic.MEAN, Statistic.SUM):
        # So many elements, in steps from real zero, sum within 32 bits.
        limit = 2**23 if source.dtype.size == 1 else 2**15 if source.zero else 2**16
        if terms > limit:
            raise UnsupportedError(f"{terms:,} elements to a result; the limit is {limit:,}")


def _takes(source: Tensor, statistic: Statistic) -> bool:
    if source.dtype is DType.BOOL:
        return statistic in (Statistic.MAX, Statistic.MIN)
    if is_quantized(source):
        return statistic is not Statistic.PRODUCT
    return source.dtype is DType.FLOAT32 or (is_plain(source) and source.dtype is not DType.UINT64)
