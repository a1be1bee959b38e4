"""Proves that a history still holds each step when a later run reads it.

The replay shows that nothing else touches a history. Here each is followed by itself: a step is
known by its place plus the turns of all runs so far. Every run does the same, only further round
the ring, so a run that follows enough earlier ones stands for all.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from snugfit.errors import UnsafePlanError
from snugfit.ir.buffer import Access, Buffer, BufferKind, Turning
from snugfit.ir.launch import Launch, Stream
from snugfit.ir.program import Branch, Entry, describe, inlined_launches


class _Touch(NamedTuple):
    launch: Launch
    turning: Turning
    writes: bool


def check_histories(entry: Entry) -> None:
    uses: defaultdict[Buffer, list[_Touch]] = defaultdict(list)
    flooded: set[Buffer] = set()
    for statement in entry.function.body:
        primes = isinstance(statement, Branch) and statement.once
        for launch, buffers in inlined_launches((statement,), {}):
            for operand, buffer in zip(launch.operands, buffers, strict=True):
                writes = operand.access is not Access.READ
                if operand.turning is None:
                    if primes and operand.access is Access.WRITE and operand.extent == buffer.size:
                        flooded.add(buffer)
                elif isinstance(statement, Launch | Stream):
                    uses[buffer].append(_Touch(launch, operand.turning, writes))
                elif writes or not primes or buffer not in flooded:
                    raise UnsafePlanError(
                        f"{describe(launch)} uses the history {buffer.name!r} on some runs only"
                    )
    for buffer, own in uses.items():
        _check_history(buffer, own)


def _check_history(buffer: Buffer, uses: list[_Touch]) -> None:
    (slots, size, turn), *others = {(x.turning.slots, x.turning.size, x.turning.turn) for x in uses}
    if others or turn < 1 or slots * size != buffer.size or buffer.kind is not BufferKind.STATE:
        raise UnsafePlanError(f"the users of the history {buffer.name!r} disagree on its ring")
    places = [
        np.concatenate([np.arange(x.start, x.stop) for x in use.turning.places]) for use in uses
    ]
    span = max(map(np.max, places)) - min(map(np.min, places))
    held = np.full(slots, np.iinfo(np.int64).min)
    for use, steps in _runs(uses, places, turn, earlier=int(span) // turn + 1):
        if use.writes:
            held[steps % slots] = steps
        # One call may write its steps in any order, so they too must all be there.
        if (lost := steps[held[steps % slots] != steps]).size:
            raise UnsafePlanError(
                f"{describe(use.launch)} needs place {lost[0]} of the history {buffer.name!r}, "
                f"but its ring of {slots} does not hold that step"
            )


def _runs(
    uses: list[_Touch], places: list[np.ndarray], turn: int, earlier: int
) -> Iterator[tuple[_Touch, np.ndarray]]:
    """The writes of so many earlier runs, and then all that one run does."""
    for run in range(-earlier, 1):
        for use, own in zip(uses, places, strict=True):
            if use.writes or run == 0:
                yield use, own + run * turn
