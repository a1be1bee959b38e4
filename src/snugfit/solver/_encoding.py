"""Carries a problem into the core's integer tables, and the core's answers back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from snugfit.errors import InputError
from snugfit.solver import _core
from snugfit.solver._groups import Group, rigid_groups
from snugfit.solver._problem import Buffer, Problem, Slot
from snugfit.solver._validate import MOST_BYTES, validate

_PRICE_RESOLUTION = 2**50


@dataclass(frozen=True)
class Encoding:
    """A problem as the core holds it. The core numbers `groups` and `buffers` in these orders."""

    problem: Problem
    groups: Sequence[Group]
    buffers: Sequence[Buffer]
    instance: _core.Instance

    def slots(self, placement: _core.Placement) -> dict[str, Slot]:
        """Each buffer's slot, in the problem's order."""
        slots = {
            member.buffer.id: Slot(self.problem.pools[pool].name, base + int(member.shift))
            for group, pool, base in zip(self.groups, placement.pools, placement.bases, strict=True)
            for member in group.members
        }
        return {buffer.id: slots[buffer.id] for buffer in self.problem.buffers}

    def groups_in(self, pool: str, slots: Mapping[str, Slot]) -> list[int]:
        """The numbers of the groups that `slots` puts in `pool`."""
        return [
            number
            for number, group in enumerate(self.groups)
            if slots[group.members[0].buffer.id].pool == pool
        ]


def encode(problem: Problem) -> Encoding:
    """Validate `problem` and hand it to the core."""
    validate(problem)
    groups = rigid_groups(problem)
    _refuse_overflow(groups)
    buffers = [member.buffer for group in groups for member in group.members]
    numbers = {buffer.id: number for number, buffer in enumerate(buffers)}
    capacities = [
        _core.UNLIMITED if pool.capacity is None else int(pool.capacity) for pool in problem.pools
    ]
    pieces = (
        (number, member.shift, member.buffer.size)
        for number, group in enumerate(groups)
        for member in group.members
    )
    lifetimes = (
        (number, interval.start, interval.end)
        for number, buffer in enumerate(buffers)
        for interval in buffer.lifetime
    )
    conflicts = (
        (number, numbers[other])
        for number, buffer in enumerate(buffers)
        for other in buffer.conflicts
    )
    overlaps = (
        (numbers[overlap.lower], numbers[overlap.upper], overlap.distance)
        for overlap in problem.overlaps
    )
    instance = _core.Instance(
        capacities=capacities,
        choices=_table(_choice_rows(problem, groups), columns=5),
        pieces=_table(pieces, columns=3),
        lifetimes=_table(lifetimes, columns=3),
        conflicts=_table(conflicts, columns=2),
        overlaps=_table(overlaps, columns=3),
    )
    return Encoding(problem, groups, buffers, instance)


def _table(rows: Iterable[tuple[int, ...]], columns: int) -> NDArray[np.int64]:
    return np.array(list(rows), dtype=np.int64).reshape(-1, columns)


def _refuse_overflow(groups: Sequence[Group]) -> None:
    """No algorithm goes higher than laying everything end to end, so that sum must fit."""
    total = sum(
        int(member.shift) + int(member.buffer.size) + choice.modulus
        for group in groups
        for choice in [max(group.choices, key=lambda choice: choice.modulus)]
        for member in group.members
    )
    if total > MOST_BYTES:
        raise InputError(
            f"The buffers' sizes, alignments and tie offsets add up to {total:,} bytes, past the "
            f"limit of {MOST_BYTES:,}. Give them in a larger unit."
        )


def _choice_rows(problem: Problem, groups: Sequence[Group]) -> Iterable[tuple[int, ...]]:
    """Prices are traffic times cost as scaled integers, which compare alike on every machine.

    A pool of unknown cost cannot be compared, so a group that may use one is not priced.
    """
    numbers = {pool.name: number for number, pool in enumerate(problem.pools)}
    dearest = Fraction(max((pool.cost for pool in problem.pools), default=0) or 1)
    rates = {p.name: int(Fraction(p.cost) / dearest * _PRICE_RESOLUTION) for p in problem.pools}
    all_traffic = sum(int(buffer.traffic) for buffer in problem.buffers) or 1
    for number, group in enumerate(groups):
        priced = all(choice.pool.cost for choice in group.choices)
        traffic = sum(int(member.buffer.traffic) for member in group.members) if priced else 0
        for choice in group.choices:
            price = traffic * rates[choice.pool.name] // all_traffic
            yield number, numbers[choice.pool.name], choice.modulus, choice.residue, price
