import random

import pytest

from snugfit.errors import UnsafePlanError
from snugfit.solver import Buffer, Overlap, Pool, Problem, Slot, Tie, check, solve
from tests.solver.definitions import is_valid, live, random_problem

PROBLEM = Problem(
    pools=(Pool("ram", 64, alignment=2), Pool("flash")),
    buffers=(
        live("input", 16, 0, 2, pools=("ram",)),
        live("output", 16, 1, 3),
        live("view", 4, 2, 3),
        Buffer("table", 8, alignment=8, conflicts=("input",)),
    ),
    ties=(Tie("view", "output", 4),),
    overlaps=(Overlap("output", "input", 6),),
)
SLOTS = {
    "input": Slot("ram", 6),
    "output": Slot("ram", 0),
    "view": Slot("ram", 4),
    "table": Slot("ram", 24),
}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"input": Slot("ram", 4)}, "'input' .* and 'output' .* both are live at time 1"),
        ({"output": Slot("ram", 8), "view": Slot("ram", 12)}, "'input' .* and 'output'"),
        ({"table": Slot("ram", 16)}, "'table' .* and 'input' .* listed as conflicting"),
        ({"table": Slot("ram", 28)}, "'table' .* alignment of 8"),
        ({"input": Slot("ram", 7)}, "'input' .* alignment of 2"),
        ({"table": Slot("ram", 64)}, "'table' .* capacity of 64"),
        ({"table": Slot("ram", -8)}, "before the pool's start"),
        ({"input": Slot("flash", 0)}, "may only use 'ram'"),
        ({"table": Slot("rom", 0)}, "may only use 'ram', 'flash'"),
        ({"view": Slot("ram", 6)}, "tie to 'output' puts it at 4"),
        ({"view": Slot("flash", 4)}, "tie to 'output'"),
        ({"view": None}, "'view' has no slot"),
        ({"ghost": Slot("ram", 0)}, "'ghost' has a slot but is not a buffer"),
    ],
)
def test_damage_is_named(damage, message):
    check(PROBLEM, SLOTS)
    with pytest.raises(UnsafePlanError, match=message):
        check(PROBLEM, SLOTS | damage)


def test_the_check_agrees_with_the_definition():
    verdicts = []
    for seed in range(150):
        chance = random.Random(seed)
        problem = random_problem(seed, 12, largest=12)
        solution = solve(problem, "greedy_by_size")
        for buffer in problem.buffers:
            offset = chance.randint(0, solution.sizes["ram"]) // buffer.alignment * buffer.alignment
            slots = {**solution.slots, buffer.id: Slot("ram", offset)}
            verdicts.append(is_valid(problem, slots))
            if verdicts[-1]:
                check(problem, slots)
            else:
                with pytest.raises(UnsafePlanError):
                    check(problem, slots)
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.8
