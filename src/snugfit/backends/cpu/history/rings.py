"""Writing steps to a history, reading them back, and moving its head on."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.common.moves import count_move
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, rows_of
from snugfit.cores.counts import DIVIDE, MIXED, Counts
from snugfit.ir.buffer import HEAD_SIZE, Access, Operand, Turning
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.operations import Advance, Flood, HistoryAccess, Recall, Remember


def lower_remember(lowering: Lowering, access: Remember | Flood) -> list[Candidate]:
    floods, size = isinstance(access, Flood), step_size(lowering, access)
    history = history_operand(lowering, access, Access.UPDATE, access.places)
    if floods:
        history = replace(history, access=Access.WRITE, turning=None)
    count = len(access.places)
    work = Work(DIVIDE + 30 * MIXED + _count_copy(lowering, access, count, adjacent=not floods))
    parameters = {"places": _places(access, size), "count": count, "pitch": 0 if floods else size}
    return lowering.run(
        kernel("remember", parameters, work),
        lowering.operand("input", lowering.input, Access.READ),
        history,
        head_operand(lowering, access),
    )


def lower_recall(lowering: Lowering, access: Recall) -> list[Candidate]:
    output, steps = lowering.output, len(access.places)
    height = output.height if steps % output.height == 0 else 1
    start = _count_copy(lowering, access, 1)
    each = 1 / height * (_count_copy(lowering, access, steps) + -1 * start)
    parameters = {"places": _places(access, step_size(lowering, access)), "count": steps // height}
    return lowering.run(
        kernel("recall", parameters, Work(2 * DIVIDE + 40 * MIXED + start, each)),
        history_operand(lowering, access, Access.READ, access.places),
        head_operand(lowering, access),
        lowering.operand("output", output, Access.WRITE, rows_of(output, height)),
        height=height,
    )


def lower_advance(lowering: Lowering, advance: Advance) -> list[Candidate]:
    rings = np.array([(each.slots, each.turn % each.slots) for each in advance.rings], np.int32)
    return lowering.run(
        kernel("move_heads", {"count": len(rings)}, Work((10 + 10 * len(rings)) * MIXED)),
        lowering.constant("rings", rings),
        replace(lowering.operand("heads", lowering.input, Access.UPDATE), heads=advance.rings),
    )


def step_size(lowering: Lowering, access: HistoryAccess) -> int:
    return lowering.operator.inputs[-2].size // access.ring.slots


def history_operand(
    lowering: Lowering, access: HistoryAccess, how: Access, places: Iterable[int]
) -> Operand:
    ring, touched = access.ring, sorted(set(places))
    turning = Turning(ring, step_size(lowering, access), _in_runs(touched))
    operand = lowering.operand("history", lowering.operator.inputs[-2], how)
    return replace(operand, turning=turning, passes=len(touched) / ring.slots)


def head_operand(lowering: Lowering, access: HistoryAccess) -> Operand:
    operand = lowering.operand("head", lowering.operator.inputs[-1], Access.READ)
    return replace(operand, offset=access.head * HEAD_SIZE, size=HEAD_SIZE, heads=(access.ring,))


def _in_runs(places: list[int]) -> tuple[range, ...]:
    runs = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)
    return tuple(range(int(run[0]), int(run[-1]) + 1) for run in runs)


def _places(access: HistoryAccess, size: int) -> Parameter:
    slots, places = access.ring.slots, access.places
    stride = places.step if len(places) > 1 else 1
    return {"slots": slots, "bytes": size, "first": places.start % slots, "stride": stride}


def _count_copy(
    lowering: Lowering, access: HistoryAccess, steps: int, *, adjacent: bool = True
) -> Counts:
    """Steps that lie side by side go at once, or in two parts where the ring wraps."""
    moves = 1 + (steps - 1) / access.ring.slots if adjacent and access.places.step == 1 else steps
    size = round(steps * step_size(lowering, access) / moves)
    return moves * (22 * MIXED + count_move(lowering.core, size))
