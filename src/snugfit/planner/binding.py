"""Writes addresses into a program, and threads pools through its functions."""

from collections.abc import Mapping
from dataclasses import replace

from snugfit.ir.buffer import Buffer
from snugfit.ir.program import (
    Address,
    Allocate,
    Block,
    Branch,
    Call,
    Function,
    Loop,
    Program,
    Statement,
    statements,
)


def bind(program: Program, addresses: Mapping[Buffer, Address]) -> Program:
    """Each function takes, sorted by name, the pools that it or its callees allocate from."""
    bound: dict[Function, Function] = {}

    def bind_block(block: Block) -> Block:
        return tuple(map(bind_statement, block))

    def bind_statement(statement: Statement) -> Statement:
        match statement:
            case Allocate(buffer):
                return Allocate(buffer, addresses.get(buffer))
            case Call(function, arguments):
                return Call(bound[function], arguments)
            case Loop(body):
                return replace(statement, body=bind_block(body))
            case Branch(_, then, otherwise):
                return replace(statement, then=bind_block(then), otherwise=bind_block(otherwise))
        return statement

    for function in program.functions:
        body = bind_block(function.body)
        pools: set[str] = set()
        for statement in statements(body):
            match statement:
                case Allocate(address=Address(base=str(pool))):
                    pools.add(pool)
                case Call(callee):
                    pools.update(callee.pools)
        bound[function] = replace(function, body=body, pools=tuple(sorted(pools)))
    return Program(tuple(replace(e, function=bound[e.function]) for e in program.entries))
