"""What a model's reset function writes."""

from collections.abc import Iterator
from dataclasses import dataclass

from snugfit.ir.buffer import Kind
from snugfit.ir.layout import Layout
from snugfit.ir.program import Address, Allocate, Entry


@dataclass(frozen=True)
class Reset:
    address: Address
    size: int
    pattern: bytes  # one byte to repeat, or all of them


def resets(layout: Layout, entry: Entry) -> Iterator[Reset]:
    for statement in entry.function.body:
        if isinstance(statement, Allocate) and statement.buffer.kind is Kind.STATE:
            address, initial = layout.program.addresses[statement.buffer], statement.buffer.initial
            if address and initial:
                yield Reset(
                    address, len(initial), initial if len(set(initial)) > 1 else initial[:1]
                )
