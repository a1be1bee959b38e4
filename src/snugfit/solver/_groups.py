"""Turns ties into rigid groups, the units that algorithms move."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from snugfit.errors import InputError
from snugfit.solver._problem import Buffer, Pool, Problem


@dataclass(frozen=True, slots=True)
class Member:
    """A buffer and its distance from the group's base, which is its lowest member's start."""

    buffer: Buffer
    shift: int


@dataclass(frozen=True, slots=True)
class PoolChoice:
    """A pool for a group. All members are aligned there when base % modulus == residue."""

    pool: Pool
    modulus: int
    residue: int


@dataclass(frozen=True, slots=True)
class TiedGroup:
    """Tied buffers, or one that has no ties, with the pools they may use in order of preference."""

    members: tuple[Member, ...]
    choices: tuple[PoolChoice, ...]
    fixed: bool = False  # If so it has one choice, and the residue is its base.


def rigid_groups(problem: Problem) -> list[TiedGroup]:
    """The groups in order of id, so that no result depends on how the buffers were listed."""
    buffers = {buffer.id: buffer for buffer in problem.buffers}
    pools = {pool.name: pool for pool in problem.pools}
    links: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
    for tie in problem.ties:
        links[tie.base].append((tie.buffer, tie.offset))
        links[tie.buffer].append((tie.base, -tie.offset))

    groups = []
    seen: set[str] = set()
    for root in sorted(buffers):
        if root not in seen:
            starts = _relative_starts(root, links)
            seen.update(starts)
            base = min(starts.values())
            members = tuple(Member(buffers[name], start - base) for name, start in starts.items())
            groups.append(_fixed_if_asked(TiedGroup(members, _choices(members, pools))))
    return groups


def _fixed_if_asked(group: TiedGroup) -> TiedGroup:
    for member in group.members:
        buffer, choice = member.buffer, group.choices[0]
        if buffer.fixed_offset is None:
            continue
        base = buffer.fixed_offset - member.shift
        where = f"Buffer {buffer.id!r} is fixed at {buffer.fixed_offset}"
        if base < 0 or (group.fixed and base != choice.residue):
            raise InputError(f"{where}, where its ties cannot put it. Change the offset or a tie.")
        if (base - choice.residue) % choice.modulus:
            raise InputError(
                f"{where}, which breaks the alignment of {choice.modulus}. Change one of the two."
            )
        group = TiedGroup(
            group.members, (PoolChoice(choice.pool, choice.modulus, base),), fixed=True
        )
    return group


def _relative_starts(root: str, links: Mapping[str, list[tuple[str, int]]]) -> dict[str, int]:
    starts = {root: 0}
    pending = [root]
    while pending:
        name = pending.pop()
        for other, offset in links.get(name, ()):
            if other not in starts:
                starts[other] = starts[name] + offset
                pending.append(other)
            elif starts[other] - starts[name] != offset:
                raise InputError(
                    f"The ties put {other!r} both {offset} and {starts[other] - starts[name]} "
                    f"bytes after {name!r}. Remove or correct one of them."
                )
    return starts


def _choices(members: Sequence[Member], pools: Mapping[str, Pool]) -> tuple[PoolChoice, ...]:
    lists = [member.buffer.pools for member in members if member.buffer.pools] or [tuple(pools)]
    shared = [name for name in dict.fromkeys(lists[0]) if all(name in each for each in lists)]
    choices = tuple(choice for name in shared if (choice := _aligned_in(pools[name], members)))
    if choices:
        return choices
    names = ", ".join(repr(member.buffer.id) for member in members[:8])
    if not shared:
        raise InputError(f"The tied buffers {names} have no candidate pool in common. Add one.")
    raise InputError(
        f"The tied buffers {names} cannot all be aligned in pool {shared[0]!r} (alignment "
        f"{pools[shared[0]].alignment}). Change the ties' offsets or lower an alignment."
    )


def _aligned_in(pool: Pool, members: Sequence[Member]) -> PoolChoice | None:
    """Join the members' alignments by the Chinese remainder theorem, if they agree."""
    modulus, residue = 1, 0
    for member in members:
        alignment = math.lcm(member.buffer.alignment, pool.alignment)
        if error := -(residue + member.shift) % alignment:
            common = math.gcd(modulus, alignment)
            if error % common:
                return None
            period = alignment // common
            residue += modulus * (error // common * pow(modulus // common, -1, period) % period)
        modulus = math.lcm(modulus, alignment)
    return PoolChoice(pool, modulus, residue)
