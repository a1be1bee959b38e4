"""Carries a problem into the core's integer tables, and the core's answers back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from snugfit.errors import UnsafePlanError
from snugfit.solver import _core
from snugfit.solver._check import check_slots
from snugfit.solver._groups import TiedGroup, rigid_groups
from snugfit.solver._problem import Buffer, Problem, Slot
from snugfit.solver._validate import refuse_overflow, validate

_PRICE_RESOLUTION = 2**50


@dataclass(frozen=True)
class Encoding:
    """A problem as the core holds it. The core numbers `groups` and `buffers` in these orders."""

    problem: Problem
    groups: Sequence[TiedGroup]
    buffers: Sequence[Buffer]
    instance: _core.Instance

    def slots(self, placement: _core.Placement) -> dict[str, Slot]:
        """Each buffer's slot, in the problem's order."""
        slots = {
            member.buffer.id: Slot(self.problem.pools[pool].name, base + member.shift)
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
    refuse_overflow(_end_to_end(groups))
    _refuse_clashing_fixed(problem, groups)
    buffers = [member.buffer for group in groups for member in group.members]
    numbers = {buffer.id: number for number, buffer in enumerate(buffers)}
    capacities = [
        _core.UNLIMITED if pool.capacity is None else pool.capacity for pool in problem.pools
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
        fixed=[number for number, group in enumerate(groups) if group.fixed],
    )
    return Encoding(problem, groups, buffers, instance)


def _table(rows: Iterable[tuple[int, ...]], columns: int) -> NDArray[np.int64]:
    return np.array(list(rows), dtype=np.int64).reshape(-1, columns)


def _end_to_end(groups: Sequence[TiedGroup]) -> int:
    highest_fixed = max((group.choices[0].residue for group in groups if group.fixed), default=0)
    return highest_fixed + sum(
        member.shift + member.buffer.size + choice.modulus
        for group in groups
        for choice in [max(group.choices, key=lambda choice: choice.modulus)]
        for member in group.members
    )


def _refuse_clashing_fixed(problem: Problem, groups: Sequence[TiedGroup]) -> None:
    slots = {
        member.buffer.id: Slot(choice.pool.name, choice.residue + member.shift)
        for group in groups
        if group.fixed
        for choice in group.choices
        for member in group.members
    }
    fixed = Problem(
        tuple(replace(pool, capacity=None) for pool in problem.pools),
        tuple(buffer for buffer in problem.buffers if buffer.id in slots),
        tuple(tie for tie in problem.ties if tie.base in slots),
        tuple(each for each in problem.overlaps if each.lower in slots and each.upper in slots),
    )
    try:
        check_slots(fixed, slots)
    except UnsafePlanError as error:
        raise UnsafePlanError(f"{error} Both are fixed there: move or free one.") from None


def _choice_rows(problem: Problem, groups: Sequence[TiedGroup]) -> Iterable[tuple[int, ...]]:
    """Prices are traffic times cost as scaled integers, which compare alike on every machine.

    A pool of unknown cost cannot be compared, so a group that may use one is not priced.
    """
    numbers = {pool.name: number for number, pool in enumerate(problem.pools)}
    dearest = Fraction(max((pool.cost for pool in problem.pools), default=0) or 1)
    rates = {p.name: int(Fraction(p.cost) / dearest * _PRICE_RESOLUTION) for p in problem.pools}
    all_traffic = sum(buffer.traffic for buffer in problem.buffers) or 1
    for number, group in enumerate(groups):
        priced = all(choice.pool.cost for choice in group.choices)
        traffic = sum(member.buffer.traffic for member in group.members) if priced else 0
        for choice in group.choices:
            price = traffic * rates[choice.pool.name] // all_traffic
            yield number, numbers[choice.pool.name], choice.modulus, choice.residue, price
