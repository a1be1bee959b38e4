"""Proves that a history still holds each step when a later run reads it.

The replay shows that nothing else touches a history. Here each is followed by itself: a step is
known by its place plus the turns of all runs so far. If each run moves the head once, before it
uses the history, all do the same further round the ring. So one of them stands for all.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from snugfit.errors import UnsafePlanError
from snugfit.ir.buffer import HEAD_SIZE, Access, Buffer, BufferKind, Operand, Revolution, Turning
from snugfit.ir.launch import Launch, Stream
from snugfit.ir.program import Branch, Entry, describe, inlined_launches
from snugfit.ir.tensor import Array

_Head = tuple[Buffer, int]  # and the offset in it


class _Touch(NamedTuple):
    launch: Launch
    turning: Turning
    head: _Head
    writes: bool


def check_histories(entry: Entry) -> None:
    run = _RunOfHistories()
    for statement in entry.function.body:
        always = isinstance(statement, Launch | Stream)
        primes = isinstance(statement, Branch) and statement.once
        for launch, buffers in inlined_launches((statement,), {}):
            run.add(launch, buffers, always=always, primes=primes)
    for (heads, _), mover in run.movers.items():
        if run.writers[heads] != {mover}:
            raise UnsafePlanError(f"the heads in {heads.name!r} are written by several steps")
    for history, touches in run.touches.items():
        _check_history(history, touches)


class _RunOfHistories:
    """What one run does with histories and their heads, in order."""

    def __init__(self) -> None:
        self.touches: defaultdict[Buffer, list[_Touch]] = defaultdict(list)
        self.writers: defaultdict[Buffer, set[Launch]] = defaultdict(set)
        self.movers: dict[_Head, Launch] = {}
        self._moved: dict[_Head, Revolution] = {}
        self._flooded: set[Buffer] = set()

    def add(
        self, launch: Launch, buffers: tuple[Buffer, ...], *, always: bool, primes: bool
    ) -> None:
        who, used = describe(launch), list(zip(launch.operands, buffers, strict=True))
        for operand, buffer in used:
            writes = operand.access is not Access.READ
            if writes:
                self.writers[buffer].add(launch)
            if primes and operand.access is Access.WRITE and operand.extent == buffer.size:
                self._flooded.add(buffer)
            if not (operand.turning or (operand.heads and writes)):
                continue
            if not always:
                # A flooded history is the same in every slot, wherever its head is.
                if writes or not primes or buffer not in self._flooded:
                    raise UnsafePlanError(f"{who} uses {buffer.name!r} on some runs only")
            elif operand.turning:
                (head,) = ((owner, each.offset) for each, owner in used if each.heads)
                if self._moved.get(head) != operand.turning.ring:
                    raise UnsafePlanError(
                        f"{who} uses the history {buffer.name!r}, but its head has not been moved "
                        "on as that ring needs"
                    )
                self.touches[buffer].append(_Touch(launch, operand.turning, head, writes))
            else:
                self._move(launch, operand, buffer)

    def _move(self, launch: Launch, operand: Operand, heads: Buffer) -> None:
        for number, ring in enumerate(operand.heads):
            head = heads, operand.offset + number * HEAD_SIZE
            if head in self._moved or heads.kind is not BufferKind.STATE:
                raise UnsafePlanError(f"{heads.name!r} does not move on once from run to run")
            self._moved[head], self.movers[head] = ring, launch


def _check_history(history: Buffer, touches: list[_Touch]) -> None:
    (ring, size, _), *others = {(x.turning.ring, x.turning.size, x.head) for x in touches}
    is_whole = ring.slots * size == history.size and history.kind is BufferKind.STATE
    if others or ring.turn < 1 or not is_whole:
        raise UnsafePlanError(f"the users of the history {history.name!r} disagree on its ring")
    held = np.full(ring.slots, np.iinfo(np.int64).min)
    for touch, steps in _runs(touches, ring.turn):
        if touch.writes:
            held[steps % ring.slots] = steps
        # One call may write its steps in any order, so they too must all be there.
        if (lost := steps[held[steps % ring.slots] != steps]).size:
            raise UnsafePlanError(
                f"{describe(touch.launch)} needs place {lost[0]} of the history {history.name!r}, "
                f"but its ring of {ring.slots} does not hold that step"
            )


def _runs(touches: list[_Touch], turn: int) -> Iterator[tuple[_Touch, Array]]:
    """The writes of as many earlier runs as the places span, and then all that one run does."""
    places = [
        np.concatenate([np.arange(x.start, x.stop) for x in t.turning.places]) for t in touches
    ]
    span = int(max(map(np.max, places)) - min(map(np.min, places)))
    for run in range(-(span // turn) - 1, 1):
        for touch, own in zip(touches, places, strict=True):
            if touch.writes or run == 0:
                yield touch, own + run * turn
