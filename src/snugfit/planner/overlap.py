"""How far a stream's outputs may reach into the inputs that it uses up."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from snugfit import solver
from snugfit.ir.buffer import Buffer
from snugfit.ir.tensor import Array
from snugfit.planner.timeline import Handover


@dataclass(frozen=True)
class _Hull:
    """For each call, the lowest live byte of a buffer and the end of the highest."""

    low: Array
    high: Array


def overlaps(handover: Handover, ids: Mapping[Buffer, str]) -> Iterator[solver.Overlap]:
    """An input's bytes are live until their last read, an output's from their first write."""
    if not (handover.dying and handover.born):
        return
    calls = list(handover.stream.calls())
    touched: defaultdict[Buffer, _Hull] = defaultdict(
        lambda: _Hull(np.full(len(calls), np.inf), np.full(len(calls), -np.inf))
    )
    watched = {*handover.dying, *handover.born}
    for time, (launch, rows) in enumerate(calls):
        for operand in launch.operands:
            if operand.buffer in watched:
                hull = touched[operand.buffer]
                for span in operand.spans(rows):
                    hull.low[time] = min(hull.low[time], span.offset)
                    hull.high[time] = max(hull.high[time], span.offset + span.size)

    for dying in handover.dying:
        for born in handover.born:
            live = {dying: _spread(touched[dying], -1), born: _spread(touched[born], 1)}
            for lower, upper in ((born, dying), (dying, born)):
                distance = int(np.max(live[lower].high - live[upper].low, initial=0))
                if lower in ids and upper in ids and distance < (lower.size or 0):
                    yield solver.Overlap(ids[lower], ids[upper], distance)


def _spread(hull: _Hull, direction: int) -> _Hull:
    """Keep each byte live for all later calls, or with direction -1 for all earlier ones."""
    return _Hull(
        np.minimum.accumulate(hull.low[::direction])[::direction],
        np.maximum.accumulate(hull.high[::direction])[::direction],
    )
