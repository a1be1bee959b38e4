"""What a model's reset function writes."""

from collections.abc import Iterator
from dataclasses import dataclass

from snugfit.ir.buffer import BufferKind
from snugfit.ir.layout import Layout
from snugfit.ir.program import Address, Allocate, Entry


@dataclass(frozen=True)
class Reset:
    address: Address
    size: int
    pattern: bytes  # repeated to fill the size


def resets(layout: Layout, entry: Entry) -> Iterator[Reset]:
    for statement in entry.function.body:
        if isinstance(statement, Allocate) and statement.buffer.kind is BufferKind.STATE:
            buffer, address = statement.buffer, layout.program.addresses[statement.buffer]
            if address and buffer.size and buffer.initial:
                yield Reset(address, buffer.size, buffer.initial)
