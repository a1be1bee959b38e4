"""Forks and joins, against a memory that is copied whole, byte by byte."""

import random

import pytest

from snugfit.checker.memory import Bytes, SymbolicMemory

SIZE = 24


def run(choose, memory, cells, depth):
    for _ in range(choose.randrange(4)):
        action = choose.choice(["store", "store", "branch", "skip"]) if depth else "store"
        if action == "store":
            start, end = sorted(choose.sample(range(SIZE + 1), 2))
            held = {name: choose.randrange(9) for name in choose.sample("abc", 2)}
            memory.store(Bytes("pool", start, end), held)
            cells[start:end] = [held] * (end - start)
            continue
        theirs, others = list(cells), ()
        memory.fork()
        if action == "branch":
            run(choose, memory, theirs, depth - 1)
            others = memory.take_back()
        run(choose, memory, cells, depth - 1)
        memory.join(others)
        cells[:] = [
            {name: min(one[name], other[name]) for name in one.keys() & other.keys()}
            for one, other in zip(cells, theirs, strict=True)
        ]
    pieces = memory.pieces(Bytes("pool", 0, SIZE))
    assert [held for where, held in pieces for _ in range(where.start, where.end)] == cells


@pytest.mark.parametrize("depth", [1, 4])
def test_what_is_known_after_nested_paths(depth):
    for seed in range(300):
        memory = SymbolicMemory()
        memory.store(Bytes("pool", 0, SIZE), {"a": 0, "b": 0})
        run(random.Random(seed), memory, [{"a": 0, "b": 0}] * SIZE, depth)
