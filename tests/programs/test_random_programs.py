"""Random programs are planned, and then run on real bytes, down random paths."""

import random
from itertools import count

import pytest

from snugfit.board import Board, Device, Pool
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Launch
from snugfit.ir.program import Allocate, Branch, Call, Loop
from snugfit.programs import FunctionBuilder, Program

ALGORITHMS = ("search", "greedy_by_size", "greedy_by_conflicts", "hill_climb")


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.callees = []

    def program(self):
        for number in range(self.random.randrange(4)):
            callee = FunctionBuilder(f"f{number}", device=self.random.choice(["cpu", "dsp"]))
            self.block(callee, [callee.parameter("p", 48)], depth=1)
            self.callees.append(callee)
        main = FunctionBuilder("main")
        x, y = main.input("x", 48, keep=self.random.random() < 0.3), main.output("y", 48)
        main.kernel("first", reads=[x], writes=[first := main.buffer("first", 48)])
        main.kernel("last", reads=self.block(main, [first], depth=0)[-2:], writes=[y])
        return Program(main, io=self.random.choice(["pool", "caller"]))

    def block(self, function, defined, depth):
        choose, defined = self.random, list(defined)
        for _ in range(choose.randint(1, 5)):
            kind = choose.choice(
                ["new", "new", "update", "call"] + ["loop", "branch"] * (depth < 3)
            )
            some = choose.sample(defined, min(len(defined), 2))
            if kind == "new":
                size = choose.choice([48, choose.randint(1, 200)])
                defined.append(function.buffer("t", size, alignment=choose.choice([1, 4, 32])))
                function.kernel("new", reads=some, writes=defined[-1:])
            elif kind == "update":
                scratch = function.buffer("s", choose.choice([None, 24, 100]))
                function.kernel("update", reads=some, writes=some[:1], scratch=[scratch])
            elif kind == "call" and self.callees:
                argument = choose.choice([buffer for buffer in defined if buffer.size == 48])
                function.call(choose.choice(self.callees), argument)
            elif kind == "loop":
                with function.loop(choose.choice([None, 3]), parallel=choose.random() < 0.15):
                    self.block(function, defined, depth + 1)
            elif kind == "branch":
                with function.branch(some[0]):
                    self.block(function, defined, depth + 1)
                with function.otherwise():
                    self.block(function, defined, depth + 1)
        return defined


def run(planned, choose):
    """Each write leaves a fresh number in all its bytes; each read must find its buffer's."""
    (entry,) = planned._layout.program.entries
    pools = {name: [None] * size for name, size in planned.pools.items()}
    latest, numbers = {}, count()

    def write(buffer):
        latest[buffer] = next(numbers)
        if slot := planned.slot(buffer):
            pools[slot.pool][slot.offset : slot.offset + buffer.size] = [
                latest[buffer]
            ] * buffer.size

    def read(buffer):
        if slot := planned.slot(buffer):
            assert slot.offset % buffer.alignment == 0
            assert set(pools[slot.pool][slot.offset : slot.offset + buffer.size]) == {
                latest[buffer]
            }

    def block(statements, arguments):
        for statement in statements:
            match statement:
                case Launch(_, operands):
                    used = [(arguments.get(o.buffer, o.buffer), o.access) for o in operands]
                    for buffer, access in used:
                        if access in (Access.READ, Access.UPDATE):
                            read(buffer)
                    for buffer, access in used:
                        if access is not Access.READ:
                            write(buffer)
                    for buffer, _ in used:
                        read(buffer)
                case Call(function, passed):
                    actual = [arguments.get(buffer, buffer) for buffer in passed]
                    block(function.body, dict(zip(function.parameters, actual, strict=True)))
                case Loop(body, repeats):
                    for _ in range(2 if repeats else choose.randrange(3)):
                        block(body, arguments)
                case Branch(condition, then, otherwise):
                    read(arguments.get(condition.buffer, condition.buffer))
                    block(choose.choice([then, otherwise]), arguments)
                case _:
                    assert isinstance(statement, Allocate)

    write(*entry.inputs)
    block(entry.function.body, {})
    for buffer in entry.outputs + entry.preserved:
        read(buffer)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_random_programs_are_accepted_and_run(algorithm):
    devices = (Device("cpu", "portable"), Device("dsp", "portable"))
    for seed in range(60):
        choose = random.Random(seed)
        capacity = choose.randrange(300)
        fast = Pool("fast", capacity=capacity, devices=("cpu",), alignment=choose.choice([1, 8]))
        planned = (
            Generator(seed)
            .program()
            .plan(Board(devices, (fast, Pool("slow"))), algorithm=algorithm)
        )
        assert planned.pools.get("fast", 0) <= capacity
        for _ in range(3):
            run(planned, choose)
