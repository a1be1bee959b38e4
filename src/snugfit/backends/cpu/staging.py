"""Variants of any candidate that read its constants from a slow memory fewer times.

To stage them is to copy them to RAM, in a launch of its own before each call. So the planner places
the copy, and the checker proves it. A kernel that has a `Slicing` can take them a slice at a time,
which then need only fit the room in RAM, or the slow memory's cache.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise

from snugfit.backends.cpu.kernels import kernel
from snugfit.cores.counts import BRANCH, MIXED, SCALAR, STORE, loads
from snugfit.ir.buffer import Access, Buffer, BufferKind, Operand
from snugfit.ir.launch import Candidate, Launch, Slicing, Work

_SLICES = (2, 4, 8, 16)  # each takes two more calls and their tables in flash
_WORD, _TURN = 4, 32  # bytes
_TURN_COUNTS = loads(8) + 8 * STORE + 3 * SCALAR + BRANCH

_Launches = tuple[Launch, ...]
# For a launch's operand, any launch that writes its bytes to the start of its own last operand.
Copier = Callable[[Launch, Operand], Launch | None]


def sparing_variants(
    candidate: Candidate, cache: int, pools: tuple[str, ...]
) -> Iterator[Candidate]:
    """The slow memory has a `cache` of so many bytes, and `pools` are faster than it."""
    if _reread_bytes(candidate.launches) <= cache:
        return
    ways = list(_divisions(candidate.launches))
    if cached := next((x for x in ways if max(map(_reread_bytes, x)) <= cache), None):
        yield replace(candidate, launches=tuple(chain.from_iterable(cached)))
    for slices in ways if pools else ():
        launches = (x for each in slices for x in reading_copies(each, partial(_stage, pools)))
        yield replace(candidate, launches=tuple(launches), spends_ram=True)


def _divisions(launches: _Launches) -> Iterator[list[_Launches]]:
    """Whole, and in ever more slices. A batch's launches stay together, as they share constants."""
    yield [launches]
    kernels = {launch.kernel for launch in launches}
    if len(kernels) == 1 and (slicing := kernels.pop().slicing):
        for count in _SLICES:
            if count <= slicing.blocks:
                yield list(_slices(launches, slicing, count))


def _reread_bytes(launches: _Launches) -> int:
    return max(sum(o.extent for o in each.operands if _is_reread(o)) for each in launches)


def _is_reread(operand: Operand) -> bool:
    buffer = operand.buffer
    aligned = buffer.alignment % _WORD == operand.offset % _WORD == 0
    constant = buffer.kind is BufferKind.CONSTANT and operand.rows is None
    return constant and aligned and operand.passes + operand.passes_per_call > 1


def _slices(launches: _Launches, slicing: Slicing, count: int) -> Iterator[_Launches]:
    """A footprint has all of a row's channels, so slices after the first update their output."""

    def narrowed(operand: Operand, blocks: range) -> Operand:
        if operand.name == slicing.operand:
            record = operand.extent // slicing.blocks
            offset = operand.offset + blocks.start * record
            return replace(operand, offset=offset, size=len(blocks) * record)
        if operand.access is Access.WRITE:
            access = Access.UPDATE if blocks.start else Access.WRITE
            return replace(operand, access=access, passes=len(blocks) / slicing.blocks)
        return replace(operand, passes=max(operand.passes * len(blocks) / slicing.blocks, 1))

    for start, stop in pairwise(slicing.blocks * each // count for each in range(count + 1)):
        blocks = range(start, stop)
        part = slicing.kernel(blocks)
        yield tuple(
            replace(each, kernel=part, operands=tuple(narrowed(o, blocks) for o in each.operands))
            for each in launches
        )


def reading_copies(launches: _Launches, copier: Copier) -> Iterator[Launch]:
    """With a launch that copies an operand to RAM before the first that reads it."""
    copies: dict[tuple[Buffer, int, int], Launch | None] = {}
    for launch in launches:
        operands = []
        for operand in launch.operands:
            if (key := (operand.buffer, operand.offset, operand.extent)) not in copies:
                copies[key] = copier(launch, operand)
                yield from filter(None, [copies[key]])
            copy = copies[key]
            moved = copy and replace(operand, buffer=copy.operands[-1].buffer, offset=0)
            operands.append(moved or operand)
        yield replace(launch, operands=tuple(operands))


def _stage(pools: tuple[str, ...], user: Launch, constants: Operand) -> Launch | None:
    if not _is_reread(constants):
        return None
    stored, size = constants.buffer, constants.extent
    name = f"{stored.name}:staged"
    staged = Buffer(name, size, stored.alignment, BufferKind.SCRATCH, pools=pools)
    turns, rest = divmod(size, _TURN)
    work = Work(call=turns * _TURN_COUNTS + (25 + 4 * rest) * MIXED)
    source = replace(constants, name="constants", alignment=_WORD, passes=0, passes_per_call=1)
    target = replace(source, name="staged", buffer=staged, access=Access.WRITE, offset=0)
    return replace(user, kernel=kernel("stage", {"bytes": size}, work), operands=(source, target))
