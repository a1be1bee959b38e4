"""Launches a kernel on each line along the last axis: the Python side of each_line.h."""

import math
from dataclasses import replace
from typing import NamedTuple

from snugfit.backends.cpu.common.formulas import Parameters, row_length
from snugfit.backends.cpu.common.quantization import per_tensor
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, rows_of
from snugfit.cores.counts import MIXED, Counts
from snugfit.ir.buffer import Operand
from snugfit.ir.launch import Candidate, Work
from snugfit.ir.tensor import Tensor


class LineFormula(NamedTuple):
    """A kernel, its constants beside the depth, and its operations for each turn of `lines`."""

    kernel: str
    parameters: Parameters
    counts: Counts
    table: Operand | None = None  # of which an element reads about one entry
    lines: int = 1


def lower_lines(lowering: Lowering, *formulas: LineFormula) -> list[Candidate]:
    """By the fastest of the formulas. The output may be the input, if they are as large."""
    source, output = lowering.input, lowering.output
    depth = depth_of(source)

    def work_of(formula: LineFormula) -> Work:
        # A call's last turn has half of its other lanes idle, on average.
        line = 1 / formula.lines * formula.counts
        return Work(55 * MIXED + (formula.lines - 1) / 2 * line, row_length(source) / depth * line)

    def cycles(formula: LineFormula) -> float:
        turns = math.ceil(source.count / depth / formula.lines)
        return turns * lowering.core.cycles(formula.counts)

    best = min(formulas, key=cycles)
    in_place = ["input"] if source.size == output.size else []
    function = kernel(
        best.kernel, {"depth": depth, **best.parameters}, work_of(best), in_place=in_place
    )
    table = best.table
    tables = [replace(table, passes=output.count * table.alignment / table.extent)] if table else []
    return lowering.sweep(function, rows_of(source), *tables, height=output.height)


def depth_of(source: Tensor, limit: int | None = None) -> int:
    depth = source.shape[-1] if source.shape else 1
    if limit is not None and depth > limit:
        raise UnsupportedError(f"{depth:,} elements along the last axis; the limit is {limit:,}")
    return depth


def require_output(output: Tensor, steps_to_one: int, zero: int) -> None:
    scale, zero_point = per_tensor(output)
    if zero_point != zero or not math.isclose(scale, 1 / steps_to_one, rel_tol=1e-3):
        raise UnsupportedError(
            f"an output scale of {scale:g} and zero point of {zero_point}, "
            f"not 1/{steps_to_one} and {zero}"
        )
