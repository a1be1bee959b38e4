"""Launches kernels that work along runs, and counts their loops: the Python side of runs.h."""

from dataclasses import replace

from snugfit.backends.cpu.common.formulas import Formula, row_length
from snugfit.backends.cpu.common.lane_counts import LaneCounts, lanes_of
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, rows_of
from snugfit.cores.counts import (
    LOOP,
    MIXED,
    NOTHING,
    OVERLAPPED,
    REAL,
    SCALAR,
    STORE,
    VECTOR,
    Counts,
    loads,
)
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.launch import Candidate, Launch, Parameter, Work
from snugfit.ir.operations import Clamp
from snugfit.ir.operations.base import UNCLAMPED
from snugfit.ir.tensor import DType, Tensor

_LIMIT = LaneCounts(REAL + 3 * SCALAR, VECTOR + SCALAR)  # on one side
# Each with its shift.
_SATURATE, _CLAMP = LaneCounts(2 * SCALAR, NOTHING), LaneCounts(6 * SCALAR, NOTHING)


def count_run(lowering: Lowering, formula: LaneCounts, ways: int, inputs: int = 1) -> Counts:
    """For one element of SNUGFIT_RUN."""
    if lowering.core.vector_bytes:
        moves = inputs * VECTOR + (inputs - 1) * SCALAR + OVERLAPPED
        return 1 / lanes_of(lowering.core) * (formula.vector + moves + LOOP)
    store = STORE + SCALAR if lowering.output.dtype is DType.FLOAT32 else STORE
    turn = loads(inputs * ways) + (inputs + 1) * (ways > 1) * SCALAR + LOOP
    return formula.single + store + 1 / ways * turn


def count_steps(
    lowering: Lowering, formula: LaneCounts, bounds: tuple[int, int], ways: int, inputs: int = 1
) -> Counts:
    """For one element of SNUGFIT_RUN_STEPS."""
    if lowering.core.vector_bytes:  # Most of the loads, the clamp and the store overlap.
        turn = formula.vector + 2 * VECTOR + (inputs + 2) * OVERLAPPED + LOOP
        return 1 / lanes_of(lowering.core) * turn
    if bounds[1] - bounds[0] == 256**lowering.output.dtype.size - 1:
        return count_run(lowering, formula + _SATURATE, ways, inputs)
    if bounds == (0, 2**15 - 1):
        return count_run(lowering, formula + _SATURATE, 2, inputs)
    return count_run(lowering, formula + _CLAMP, 1, inputs)


def limit_run(
    lowering: Lowering, clamp: Clamp, *, always: bool = False
) -> tuple[Parameter, Counts]:
    """A snugfit_real_limits, and what its pass takes for one element."""
    sides = 0 if clamp == UNCLAMPED and not always else 1 if clamp.high == UNCLAMPED.high else 2
    limits: Parameter = {"sides": sides, "low": float(clamp.low), "high": float(clamp.high)}
    if not sides:
        return limits, NOTHING
    return limits, count_run(lowering, _LIMIT if sides == 1 else _LIMIT + _LIMIT, 4)


def lower_runs(
    lowering: Lowering, formula: Formula, source: Tensor | None = None
) -> list[Candidate]:
    """For a kernel that is written with SNUGFIT_EACH_RUN. The source is by default the input."""
    source = source or lowering.input
    operand = lowering.operand("input", source, Access.READ, rows_of(source))
    in_place = ["input"] if source.size == lowering.output.size else []
    return [Candidate((launch_runs(lowering, formula, [operand], in_place, Work(70 * MIXED)),))]


def launch_runs(
    lowering: Lowering, formula: Formula, inputs: list[Operand], in_place: list[str], overhead: Work
) -> Launch:
    output = lowering.output
    work = overhead + Work(row=row_length(output) * formula.counts)
    function = kernel(formula.kernel, formula.parameters, work, in_place=in_place)
    result = lowering.operand("output", output, Access.WRITE, rows_of(output))
    tables = (replace(t, passes=output.count * t.alignment / t.extent) for t in formula.tables)
    return lowering.launch(function, *inputs, *tables, result, height=output.height)
