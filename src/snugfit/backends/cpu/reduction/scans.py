"""Operators that scan along one axis: the Python side of scan.h."""

import math

from snugfit.backends.cpu.common.formats import check_wide_scales, is_plain, plain
from snugfit.backends.cpu.common.formulas import Formula, Parameters, row_length, unsupported_types
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, pitched, rows_of
from snugfit.cores.counts import MIXED, REAL
from snugfit.ir.launch import Candidate, Work
from snugfit.ir.operations import ArgExtreme, Clamp, CumulativeSum, Statistic
from snugfit.ir.tensor import DType


def lower_arg_extreme(lowering: Lowering, extreme: ArgExtreme) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    is_real = source.dtype is DType.FLOAT32
    is_ordered = is_real or source.dtype.numpy.kind in "biu"
    if not is_ordered or output.dtype not in (DType.INT32, DType.INT64):
        raise unsupported_types(lowering)
    if source.quantization and source.quantization.per_channel:
        raise UnsupportedError(f"a scale per channel on {source.describe()}")
    parameters: Parameters = {
        "from": plain(source.dtype),
        "to": plain(output.dtype),
        "is_real": int(is_real),
        "minimum": int(extreme.statistic is Statistic.MIN),
    }
    counts = ((9 if source.dtype.size == 1 else 38) + 44 / source.shape[extreme.axis]) * MIXED
    return _scan(lowering, Formula("arg_extreme", parameters, counts), extreme.axis, in_place=False)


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
    """Along the rows' own axis, the whole input is one row."""
    source = lowering.input
    by_rows = axis > source.row_axis or source.height == 1
    height, count = (source.height, row_length(source)) if by_rows else (1, source.count)
    length, step = source.shape[axis], math.prod(source.shape[axis + 1 :])
    parameters = formula.parameters | {
        "scan": {"count": count // length, "length": length, "step": step}
    }
    if not by_rows:
        parameters["input"] = pitched(1, source.size)
    work = Work(30 * MIXED, 25 * MIXED + count * formula.counts)
    function = kernel(formula.kernel, parameters, work, in_place=["input"] * (in_place and by_rows))
    return lowering.sweep(function, rows_of(source) if by_rows else None, height=height)
