"""The commands that runtime/harness.c carries out, and the answers that it gives.

The harness keeps a shadow of each writable area, and data enters and leaves through the shadow.
"""

import struct
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple

MARGIN = 32  # spare bytes on each side of an area that the harness allocates
NOT_FOUND = -1

_COMMAND = struct.Struct("<4i")
_NUMBER = struct.Struct("<q")


class Opcode(IntEnum):
    ALLOCATE = 0  # give an area a new address
    SHADOW = auto()  # give it a poisoned shadow
    LOAD = auto()  # script to shadow
    DUMP = auto()  # shadow to answers
    POISON = auto()
    SAVE = auto()  # memory to shadow
    RESTORE = auto()  # shadow to memory
    FIND_UNPOISONED = auto()  # answers with the first such byte
    FIND_CHANGED = auto()  # answers with the first byte that differs from the shadow
    ALLOW = auto()
    FORBID = auto()  # under AddressSanitizer, any access then traps
    ANNOUNCE = auto()  # show a tracer where an area is
    BIND = auto()  # choose a model, and exchange addresses with it
    RESET = auto()
    RUN_COUNTING = auto()  # like the next, ends the program on an error, unless its subject is 1
    RUN_ON_PAINTED_STACK = auto()
    RUN_FREELY = auto()  # probes stop no more, and conditions go to the file "decisions"
    TESTED = auto()  # the run has just read a condition, and must have found it as stated
    PROBED = auto()  # a kernel has just finished; answers with its instructions
    RETURNED = auto()  # the run has; answers with its measurement
    STATUS = auto()  # answers with what the last run returned
    YIELD = auto()  # back to the library, or to the end of the program


@dataclass(frozen=True, eq=False)
class Area:
    """A pool, an input, an output or a guard."""

    number: int
    description: str
    size: int
    alignment: int = 1
    allocated: bool = False  # by the harness; otherwise the glue knows its address
    writable: bool = True
    in_bss: bool = False

    @property
    def whole(self) -> "Extent":
        return Extent(self, 0, self.size)

    @property
    def with_margins(self) -> "Extent":
        margin = MARGIN if self.allocated else 0
        return Extent(self, -margin, self.size + 2 * margin)


class Extent(NamedTuple):
    area: Area
    offset: int
    size: int

    @property
    def end(self) -> int:
        return self.offset + self.size

    def part(self, offset: int, size: int) -> "Extent":
        return Extent(self.area, self.offset + offset, size)

    def without(self, others: list["Extent"]) -> list["Extent"]:
        """The pieces that none of `others` covers."""
        holes = sorted((other.offset, other.end) for other in others if other.area is self.area)
        pieces, start = [], self.offset
        for low, high in [*holes, (self.end, self.end)]:
            if start < (end := min(low, self.end)):
                pieces.append(Extent(self.area, start, end - start))
            start = max(start, high)
        return pieces


class Answer(NamedTuple):
    """Where the answer to a command will be. A program that dies leaves the later ones out."""

    offset: int
    size: int

    def content(self, answers: bytes) -> bytes | None:
        end = self.offset + self.size
        return answers[self.offset : end] if end <= len(answers) else None

    def number(self, answers: bytes) -> int | None:
        content = self.content(answers)
        return None if content is None else int(_NUMBER.unpack(content)[0])


class Script:
    def __init__(self) -> None:
        self.content = bytearray()
        self._answered = 0

    def command(self, opcode: Opcode, subject: int = 0, offset: int = 0, size: int = 0) -> None:
        self.content += _COMMAND.pack(opcode, subject, offset, size)

    def apply(self, opcode: Opcode, *extents: Extent) -> None:
        for extent in extents:
            self.command(opcode, extent.area.number, extent.offset, extent.size)

    def allocate(self, area: Area) -> None:
        self.command(Opcode.ALLOCATE, area.number, area.alignment, area.size)

    def load(self, extent: Extent, content: bytes) -> None:
        self.apply(Opcode.LOAD, extent)
        self.content += content

    def dump(self, extent: Extent) -> Answer:
        self.apply(Opcode.DUMP, extent)
        return self.answer(extent.size)

    def answer(self, size: int = _NUMBER.size) -> Answer:
        """Note that the last command answers, by default with a number."""
        self._answered += size
        return Answer(self._answered - size, size)
