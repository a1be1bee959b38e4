"""Maxima and sums on vectors: the Python side of totals.h and conclusion.h."""

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from snugfit.backends.cpu.common.formats import is_quantized
from snugfit.backends.cpu.common.formulas import Parameters
from snugfit.backends.cpu.common.lane_counts import lanes_of
from snugfit.backends.cpu.common.lanes import count_line, count_walk, packed_lanes
from snugfit.backends.cpu.common.quantization import clamp_bounds
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.reduction.reducer import Reducer, Reduction
from snugfit.cores import Core
from snugfit.cores.counts import (
    DIVIDE,
    LOAD,
    LONG_MULTIPLY,
    LOOP,
    MIXED,
    NOTHING,
    OVERLAPPED,
    REAL,
    REAL_DIVIDE,
    SCALAR,
    STORE,
    VECTOR,
    Counts,
)
from snugfit.ir.operations import Clamp
from snugfit.ir.tensor import Array, DType

WAITING_BYTES = 256  # SNUGFIT_WAITING_BYTES
SHORT_TERMS = 128  # bytes that sum within int16, less any zero point


class Folding(Enum):
    """As in totals.h, and in the kernels' names."""

    MAXIMUM = "maximum"
    MAXIMUM_OR_NAN = "maximum_or_nan"
    SUM = "sum"
    SHORT_SUM = "short_sum"

    @property
    def sums(self) -> bool:
        return self in (Folding.SUM, Folding.SHORT_SUM)


_FOLDINGS = {
    Reduction.MAXIMUM: Folding.MAXIMUM,
    Reduction.MAXIMUM_OR_NAN: Folding.MAXIMUM_OR_NAN,
    **dict.fromkeys((Reduction.AVERAGE, Reduction.SUM, Reduction.SCALED_SUM), Folding.SUM),
}


@dataclass(frozen=True, kw_only=True)
class VectorReducer:
    """What a `Reducer` is to the general kernels."""

    core: Core
    dtype: DType
    folding: Folding
    kind: Reduction
    zero: int  # of the input
    constants: Parameters
    divides: bool = False
    is_limited: bool = False

    @property
    def name(self) -> str:
        return f"{self.folding.value}_{self.dtype.value}"

    @property
    def is_real(self) -> bool:
        return self.dtype is DType.FLOAT32

    @property
    def sums_wait(self) -> bool:
        """Whether totals are of another type than results."""
        return not self.is_real and self.folding.sums

    @property
    def lanes(self) -> int:
        if self.is_real or self.folding is Folding.SUM:
            return lanes_of(self.core)
        if self.folding is Folding.SHORT_SUM and self.core.vector_bytes:
            return self.core.vector_bytes // 2
        return packed_lanes(self.core, self.dtype)

    @property
    def table(self) -> Parameters:
        flags = {"divides": int(self.divides), "is_limited": int(self.is_limited)}
        return {"kind": int(self.kind), "input_zero": self.zero, **flags, **self.constants}

    def shortened(self, taps: int) -> "VectorReducer | None":
        """The same with short sums, if they hold so many taps and have more lanes."""
        short = replace(self, folding=Folding.SHORT_SUM)
        fits = self.sums_wait and self.dtype.size == 1 and taps <= SHORT_TERMS
        return short if fits and short.lanes > self.lanes else None

    def start(self, cells: int, terms: int) -> Array:
        """As `snugfit_start_of`, for totals that are accumulated."""
        if not self.folding.sums:
            lowest = -np.inf if self.is_real else np.iinfo(self.dtype.numpy).min
            return np.array(self.zero if terms > cells else lowest, self.dtype.numpy)
        zeros = -cells if self.kind is Reduction.SCALED_SUM else terms - cells
        return np.array(zeros * self.zero, np.float32 if self.is_real else np.int32)

    @property
    def step(self) -> Counts:
        """To fold a loaded term, without vector registers."""
        if self.folding is Folding.MAXIMUM_OR_NAN:
            return 2 * REAL + 5 * SCALAR
        if self.is_real:
            return REAL + 3 * SCALAR * (self.folding is Folding.MAXIMUM)
        return SCALAR if self.folding is Folding.SUM else 2 * SCALAR

    @property
    def vector_step(self) -> Counts:
        """The same with them, beyond the load that it overlaps."""
        return OVERLAPPED + 4 * VECTOR * (self.folding is Folding.MAXIMUM_OR_NAN)

    def count_line(self, length: int) -> Counts:
        """To fold so many adjacent elements into one total."""
        if self.folding is not Folding.MAXIMUM_OR_NAN:
            return count_line(self.core, self.dtype, length, sums=self.folding.sums)
        across = (self.lanes - 1) * (LOAD + self.step + LOOP)
        return across + count_walk(self.core, length, 4, self.step, VECTOR + self.vector_step)

    def count_conclusion(self, count: float) -> Counts:
        """For so many neighbouring results."""

        def loop(ways: int, single: Counts, vector: Counts) -> Counts:
            return count_walk(self.core, count, ways, single + STORE, vector)

        counts = NOTHING
        if self.kind is Reduction.SCALED_SUM:
            counts = 12 * MIXED + loop(2, LONG_MULTIPLY + 8 * SCALAR, 6 * VECTOR + 3 * OVERLAPPED)
        elif self.divides:
            counts = count * (REAL_DIVIDE + SCALAR if self.is_real else DIVIDE + 11 * MIXED)
        elif self.kind is Reduction.AVERAGE and self.is_real:
            counts = REAL_DIVIDE + loop(4, REAL + SCALAR, 2 * VECTOR + OVERLAPPED)
        elif self.kind is Reduction.AVERAGE:
            counts = DIVIDE + 8 * MIXED + loop(4, LONG_MULTIPLY + SCALAR, 3 * VECTOR + OVERLAPPED)
        if self.is_limited:
            compare = 2 * REAL + 8 * SCALAR if self.is_real else 6 * SCALAR
            counts += loop(1, compare, 4 * VECTOR)
        return counts


def why_general(lowering: Lowering, reducer: Reducer, terms: int) -> str | None:
    """None if the kernels on vectors take the statistic. A result has up to so many `terms`."""
    source = lowering.input
    if source.dtype is not DType.FLOAT32 and not is_quantized(source):
        return f"its {source.dtype.value} elements are not quantized"
    if reducer.kind not in _FOLDINGS:
        return "only sums, means and maxima have tuned kernels"
    sums_integers = _FOLDINGS[reducer.kind] is Folding.SUM and is_quantized(source)
    if sums_integers and _largest_sum(source.dtype, reducer, terms) >= 2**30:
        return "its sums are too large"
    return None


def on_vectors(lowering: Lowering, reducer: Reducer, terms: int, clamp: Clamp) -> VectorReducer:
    """For a statistic that has no reason to be general."""
    core, dtype, kind = lowering.core, lowering.input.dtype, reducer.kind
    constants: Parameters
    if dtype is DType.FLOAT32:
        constants = {"real_low": float(clamp.low), "real_high": float(clamp.high)}
        divides, is_limited = reducer.divides, clamp != Clamp()
    else:
        ends, (low, high) = np.iinfo(dtype.numpy), clamp_bounds(clamp, lowering.output)
        constants = {**reducer.scaling, "low": low, "high": high}
        # A product's error must stay below the least distance from a half.
        is_exact = _largest_sum(dtype, reducer, terms) * terms < 2**30
        multiplies = is_exact and core.cycles(LONG_MULTIPLY) < core.cycles(DIVIDE)
        divides = kind is Reduction.AVERAGE and not multiplies
        is_limited = (low, high) != (ends.min, ends.max)
    return VectorReducer(
        core=core,
        dtype=dtype,
        folding=_FOLDINGS[kind],
        kind=kind,
        zero=reducer.zero,
        constants=constants,
        divides=divides,
        is_limited=is_limited,
    )


def _largest_sum(dtype: DType, reducer: Reducer, terms: int) -> int:
    ends, origin = np.iinfo(dtype.numpy), reducer.zero * (reducer.kind is Reduction.SCALED_SUM)
    return terms * max(ends.max - origin, origin - ends.min)
