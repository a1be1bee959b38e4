"""Ways to spoil a correct layout."""

from dataclasses import replace

import pytest

from snugfit.checker import check
from snugfit.errors import UnsafePlanError
from snugfit.ir.launch import Launch, Stream
from snugfit.ir.program import Address, Allocate, Branch, Call, Loop, Program


def refused(layout, message):
    with pytest.raises(UnsafePlanError, match=message):
        check(layout)


def body_of(layout):
    return layout.program.entries[0].function.body


def named(layout, name):
    (buffer,) = (buffer for buffer in layout.program.addresses if buffer.name == name)
    return buffer


def with_body(layout, *bodies):
    """One for each entry."""
    entries = (
        replace(entry, function=replace(entry.function, body=tuple(body)))
        for entry, body in zip(layout.program.entries, bodies, strict=True)
    )
    return replace(layout, program=Program(tuple(entries)))


def rewritten(layout, change):
    """With `change` applied to every statement, at any depth."""

    def block(statements):
        return tuple(change(nested(statement)) for statement in statements)

    def nested(statement):
        match statement:
            case Loop():
                return replace(statement, body=block(statement.body))
            case Branch():
                sides = {"then": block(statement.then), "otherwise": block(statement.otherwise)}
                return replace(statement, **sides)
            case Call(function):
                return replace(statement, function=replace(function, body=block(function.body)))
            case Stream():
                stages = (replace(stage, launch=change(stage.launch)) for stage in statement.stages)
                return replace(statement, stages=tuple(stages))
        return statement

    return with_body(layout, *(block(entry.function.body) for entry in layout.program.entries))


def moved(layout, buffer, address):
    """The pool grows as needed, so that only the new address can be at fault."""

    def change(statement):
        mine = isinstance(statement, Allocate) and statement.buffer is buffer
        return Allocate(buffer, address) if mine else statement

    end = address.offset + buffer.size
    pools = (
        replace(use, size=max(use.size, end)) if use.pool.name == address.base else use
        for use in layout.pools
    )
    return replace(rewritten(layout, change), pools=tuple(pools))


def moved_onto(layout, name, other, shift=0):
    target = layout.program.addresses[named(layout, other)]
    return moved(layout, named(layout, name), Address(target.base, target.offset + shift))


def ring_shortened(layout, buffer):
    def shorten(operand):
        if operand.buffer is not buffer:
            return operand
        return replace(operand, rows=replace(operand.rows, ring=operand.rows.ring - 1))

    def change(statement):
        if not isinstance(statement, Launch):
            return statement
        return replace(statement, operands=tuple(map(shorten, statement.operands)))

    return rewritten(layout, change)
