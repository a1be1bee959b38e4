"""Says in the program's own terms why it does not fit."""

from snugfit import solver
from snugfit.board import Board, PoolKind
from snugfit.errors import DoesNotFitError, quoted
from snugfit.ir.program import Program
from snugfit.planner.timeline import Timeline

_BUFFERS_SHOWN = 5


class ShortageError(DoesNotFitError):
    def __init__(self, message: str, kind: PoolKind, missing: int) -> None:
        super().__init__(message)
        self.kind = kind
        self.missing = missing


def explain(
    error: solver.NoPlacementError, board: Board, program: Program, timeline: Timeline
) -> ShortageError:
    pool = board.pool(error.pool)
    missing = error.needed - error.available
    lines = [
        f"{pool.kind.value} pool {pool.name!r} is too small: {error.needed:,} bytes needed, "
        f"{error.available:,} available, {missing:,} missing.",
        "Fitting is impossible: no placement of these buffers is small enough."
        if error.proven
        else "No placement was found, but one may exist; --time-limit searches longer.",
    ]
    if pool.kind is PoolKind.WORKSPACE and error.peak_time is not None and timeline.steps:
        step = timeline.steps[min(error.peak_time, len(timeline.steps) - 1)]
        lines.append(f"The peak is at step {error.peak_time}, {step}. Largest there:")
    else:
        lines.append("The largest buffers:")
    buffers = {name: buffer for buffer, name in program.ids.items()}
    lines += (
        f"  {buffers[name].size:>11,}  {quoted(name)}" for name in error.live[:_BUFFERS_SHOWN]
    )
    lines.append(
        f"It would help to raise {pool.name!r} to {error.needed:,} bytes, "
        f"or to add a {pool.kind.value} pool to overflow into."
    )
    return ShortageError("\n".join(lines), pool.kind, missing)
