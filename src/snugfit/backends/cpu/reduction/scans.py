"""Operators that scan along one axis: the Python side of scan.h."""

import math
from dataclasses import dataclass, replace

from snugfit.backends.cpu.common.formats import check_wide_scales, is_plain, plain
from snugfit.backends.cpu.common.formulas import Formula, Parameters, row_length, unsupported_types
from snugfit.backends.cpu.common.lane_counts import LaneCounts, count_lane_by_lane, lanes_of
from snugfit.backends.cpu.common.lanes import count_line
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, as_general, pitched, rows_of
from snugfit.cores.counts import (
    BRANCH,
    DIVIDE,
    LOAD,
    LOAD_USE,
    LOOP,
    MIXED,
    MULTIPLY,
    REAL,
    SCALAR,
    VECTOR,
)
from snugfit.ir.launch import Candidate, Kernel, Parameter, Work
from snugfit.ir.operations import ArgExtreme, Clamp, CumulativeSum, Statistic
from snugfit.ir.tensor import DType, Tensor

_IN_LANES = (DType.INT8, DType.UINT8, DType.INT16, DType.FLOAT32)
_LONGEST_IN_LANES = 2**15
_RANK_INTEGER = LaneCounts(LOAD + MULTIPLY + 4 * SCALAR, 3.5 * VECTOR)
_RANK_REAL = LaneCounts(LOAD + 14 * SCALAR, 19 * VECTOR)


@dataclass(frozen=True)
class Scan:
    """As in scan.h. Along the rows' own axis, the whole input is one row."""

    count: int
    length: int
    step: int
    by_rows: bool

    @staticmethod
    def along(source: Tensor, axis: int) -> "Scan":
        by_rows, length = axis > source.row_axis or source.height == 1, source.shape[axis]
        count = (row_length(source) if by_rows else source.count) // length
        return Scan(count, length, math.prod(source.shape[axis + 1 :]), by_rows)

    def table(self) -> Parameter:
        return {"count": self.count, "length": self.length, "step": self.step}

    def sweep(self, lowering: Lowering, function: Kernel) -> list[Candidate]:
        source = lowering.input
        if self.by_rows:
            return lowering.sweep(function, rows_of(source), height=source.height)
        whole = {**function.parameters, "input": pitched(1, source.size)}
        return lowering.sweep(replace(function, parameters=whole), None, height=1)


def lower_arg_extreme(lowering: Lowering, extreme: ArgExtreme) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    is_real = source.dtype is DType.FLOAT32
    is_ordered = is_real or source.dtype.numpy.kind in "biu"
    if not is_ordered or output.dtype not in (DType.INT32, DType.INT64):
        raise unsupported_types(lowering)
    if source.quantization and source.quantization.per_channel:
        raise UnsupportedError(f"a scale per channel on {source.describe()}")
    minimum, length = int(extreme.statistic is Statistic.MIN), source.shape[extreme.axis]
    scanned = DType.UINT8 if source.dtype is DType.BOOL else source.dtype
    if scanned in _IN_LANES and length <= _LONGEST_IN_LANES:
        return _arg_in_lanes(lowering, scanned, extreme.axis, minimum)
    parameters: Parameters = {
        "from": plain(source.dtype),
        "to": plain(output.dtype),
        "is_real": int(is_real),
        "minimum": minimum,
    }
    counts = (38 + 44 / length) * MIXED
    found = _scan(
        lowering, Formula("arg_extreme", parameters, counts), extreme.axis, in_place=False
    )
    too_long = f"its axis has over {_LONGEST_IN_LANES:,} elements"
    why = too_long if scanned in _IN_LANES else f"its elements are {source.dtype.value}"
    return [as_general(each, why) for each in found]


def _arg_in_lanes(lowering: Lowering, dtype: DType, axis: int, minimum: int) -> list[Candidate]:
    core, words = lowering.core, lowering.output.dtype.size // 4
    scan = Scan.along(lowering.input, axis)
    # Along the last axis lines follow each other, and along others they are interleaved.
    lines, spacing = (scan.count, scan.length) if scan.step == 1 else (scan.step, 1)
    parameters: Parameters = {
        "groups": scan.count // lines,
        "lines": lines,
        "spacing": spacing,
        "length": scan.length,
        "step": scan.step,
        "minimum": minimum,
        "words": words,
    }
    element = _RANK_REAL if dtype is DType.FLOAT32 else _RANK_INTEGER
    turn = scan.length * (element.on(core) + count_lane_by_lane(core) + LOOP)
    turn += (22 + 3 * words * lanes_of(core)) * MIXED
    row = scan.count // lines * math.ceil(lines / lanes_of(core)) * turn
    if dtype is not DType.FLOAT32 and scan.step == 1 and not minimum:
        search = 14 * MIXED + (scan.length + 1) / 2 * (LOAD + LOAD_USE + 2 * SCALAR + BRANCH)
        searches = lines * (count_line(core, dtype, scan.length, sums=False) + search)
        if core.cycles(searches) < core.cycles(row):
            parameters["searches"], row = 1, searches
    row += 2 * DIVIDE + 20 * MIXED
    return scan.sweep(lowering, kernel(f"arg_{dtype.value}", parameters, Work(20 * MIXED, row)))


def lower_cumulative_sum(lowering: Lowering, sums: CumulativeSum) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    parameters: Parameters = {"exclusive": int(sums.exclusive), "reverse": int(sums.reverse)}
    if source.dtype is output.dtype is DType.FLOAT32:
        formula = Formula("cumulate_float32", parameters, REAL + 13 * MIXED)
    elif source.dtype is output.dtype is not DType.BOOL and is_plain(source) and is_plain(output):
        check_wide_scales(lowering.operator, Clamp(), keeps_unit=True)
        formula = Formula("cumulate_plain", parameters | {"type": plain(source.dtype)}, 35 * MIXED)
    else:
        raise unsupported_types(lowering)
    return _scan(lowering, formula, sums.axis, in_place=True)


def _scan(lowering: Lowering, formula: Formula, axis: int, *, in_place: bool) -> list[Candidate]:
    scan = Scan.along(lowering.input, axis)
    parameters = formula.parameters | {"scan": scan.table()}
    work = Work(30 * MIXED, 25 * MIXED + scan.count * scan.length * formula.counts)
    shared = ["input"] * (in_place and scan.by_rows)
    return scan.sweep(lowering, kernel(formula.kernel, parameters, work, in_place=shared))
