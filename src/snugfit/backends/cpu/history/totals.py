"""Exact sums of integers, which a mean over time keeps from run to run."""

import math
from dataclasses import replace

from snugfit.backends.cpu.common.formats import SCALED_TYPES
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.reduction.folds import finish_kernel
from snugfit.backends.cpu.reduction.reducer import axis_reducer, window_reducer
from snugfit.backends.cpu.reduction.vector_reducer import on_vectors
from snugfit.cores.counts import LOOP, MIXED, SCALAR, Counts, loads
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.launch import Candidate, Launch, Work
from snugfit.ir.operations import Clamp, Conclude, Reduce, Total
from snugfit.ir.tensor import DType

_LANES, _WAITING = 4, 32  # channels: in registers, and SNUGFIT_TOTAL_CHANNELS


def lower_total(lowering: Lowering, total: Total) -> list[Candidate]:
    output = lowering.output
    totals = lowering.operand("totals", output, Access.WRITE)
    return [Candidate(_add_up(lowering, total, totals, output.dtype, output.shape[-1]))]


def lower_conclude(lowering: Lowering, conclude: Conclude) -> list[Candidate]:
    operation, terms, output = conclude.operation, conclude.terms, lowering.output
    operator = replace(lowering.operator, operation=operation, inputs=(conclude.values,))
    plain = replace(lowering, operator=operator)
    if isinstance(operation, Reduce):
        reducer = on_vectors(plain, axis_reducer(plain, operation, terms), terms, Clamp())
    else:
        pooling = window_reducer(plain, operation.statistic, terms, operation.clamp)
        reducer = on_vectors(plain, pooling, terms, operation.clamp)
    totals = lowering.scratch("totals", output.count * DType.INT32.size)
    total, start = Total((1,) * len(lowering.operator.inputs)), int(reducer.start(terms, terms))
    finish = lowering.launch(
        finish_kernel(reducer, output.count, terms),
        replace(totals, access=Access.READ),
        lowering.operand("output", output, Access.WRITE),
    )
    return [
        Candidate((*_add_up(lowering, total, totals, DType.INT32, output.count, start), finish))
    ]


def _add_up(
    lowering: Lowering, total: Total, totals: Operand, dtype: DType, channels: int, start: int = 0
) -> tuple[Launch, ...]:
    launches: list[Launch] = []
    for values, factor in zip(lowering.operator.inputs, total.factors, strict=True):
        axis = total.axis
        outer, rows = (
            (1, 1) if axis is None else (math.prod(values.shape[:axis]), values.shape[axis])
        )
        inner = values.count // (outer * rows * channels)
        parameters = {
            "type": SCALED_TYPES.index(values.dtype),
            "total_type": SCALED_TYPES.index(dtype),
            "outer": outer,
            "rows": rows,
            "inner": inner,
            "channels": channels,
            "factor": factor,
            "adds": int(bool(launches)),
            "start": start,
        }
        work = Work(40 * MIXED + rows * _count_row(outer, inner, channels))
        launches.append(
            lowering.launch(
                kernel("total", parameters, work),
                lowering.operand("input", values, Access.READ),
                replace(totals, access=Access.UPDATE if launches else Access.WRITE),
            )
        )
    return tuple(launches)


def _count_row(outer: int, inner: int, channels: int) -> Counts:
    counts = math.ceil(channels / _WAITING) * (70 + 35 * outer) * MIXED + channels * 8 * MIXED
    for lanes, count in zip((_LANES, 1), divmod(channels, _LANES), strict=True):
        term = loads(lanes) + (lanes + 1) * SCALAR + LOOP
        counts += count * outer * ((6 + 2 * lanes) * MIXED + inner * term)
    return counts
