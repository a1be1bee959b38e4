"""The search on one pool without ties or overlaps, which it treats as a strip."""

import dataclasses
import itertools
import random
import subprocess
import sys

import numpy as np
import pytest

from snugfit.errors import InputError, UnsafePlanError
from snugfit.solver import (
    Gap,
    Interval,
    NoPlacementError,
    Pool,
    Slot,
    Table,
    _core,
    check,
    check_offsets,
    pack,
    read_table,
    solve,
)
from tests.solver.definitions import brute_force, is_valid, planted_tiling, sizes_of

HEIGHT = 4096


def tiling(seed, count, **fields):
    lower, upper, size, _ = zip(*planted_tiling(seed, count, HEIGHT), strict=True)
    return Table(lower, upper, size, **fields)


def scattered(seed, count, duration=30, largest=1000, **fields):
    chance = random.Random(seed)
    lower = np.array([chance.randrange(count) for _ in range(count)])
    upper = lower + [chance.randint(1, duration) for _ in range(count)]
    return Table(lower, upper, [chance.randint(1, largest) for _ in range(count)], **fields)


def slots_for(offsets):
    return {str(row): Slot("arena", int(offset)) for row, offset in enumerate(offsets)}


def test_tiny_tables_are_packed_as_brute_force_does_and_proved():
    for seed in range(80):
        alignment = random.Random(seed).choices([1, 1, 2, 3, 4], k=5) if seed % 4 else 2
        table = scattered(seed, 5, duration=4, largest=5, alignment=alignment)
        problem = table.problem()
        best = brute_force(problem, lambda slots, problem=problem: sizes_of(problem, slots)[0])
        packing = pack(table)
        assert packing.size == packing.lower_bound == best, seed


def test_the_two_complete_searches_agree():
    # Up to 12 groups go to the branch and bound. Lone buffers send the same problem to the stacker.
    for seed in range(120):
        chance = random.Random(seed)
        free = scattered(seed, 9, duration=6, largest=chance.choice([3, 9]))
        columns = {
            "alignment": chance.choices(chance.choice([[1], [2], [1, 2, 4], [1, 3]]), k=9),
            "offset": [12 if row == seed % 18 else -1 for row in range(9)],
            "gaps": [
                Gap(row, int(free.lower[row]) + 1, int(free.upper[row]) - 1)
                for row in range(seed % 3)
                if free.upper[row] - free.lower[row] > 2
            ],
            "conflicts": [chance.sample(range(9), 2) for _ in range(chance.choice([0, 3, 12]))],
        }
        problem = Table(free.lower, free.upper, free.size, **columns).problem()
        lone = Table(range(100, 104), range(101, 105), [1] * 4, ids="wxyz").problem().buffers
        padded = dataclasses.replace(problem, buffers=problem.buffers + lone)
        small, large = solve(problem, effort=50), solve(padded, effort=50)
        assert small.sizes["arena"] == small.lower_bound, seed
        assert large.sizes["arena"] == large.lower_bound == small.lower_bound, seed


@pytest.mark.parametrize("seed", range(5))
def test_a_planted_tiling_is_found(seed):
    table = tiling(seed, 150)
    assert pack(table, "greedy_by_size").size > HEIGHT
    assert pack(table).size == HEIGHT


@pytest.mark.parametrize("constraint", ["alignment", "offset", "gaps", "conflicts"])
def test_a_planted_tiling_is_found_under_each_constraint(constraint):
    lower, upper, size, offset = map(np.array, zip(*planted_tiling(7, 80, HEIGHT), strict=True))
    rows = range(len(size))
    if constraint == "alignment":
        table = Table(lower, upper, size, alignment=np.gcd(offset, 64))
    elif constraint == "offset":
        table = Table(lower, upper, size, offset=np.where(np.arange(len(size)) % 9, -1, offset))
    elif constraint == "gaps":
        gaps = [Gap(row, -1, int(lower[row])) for row in rows]
        gaps += [Gap(row, -2 - len(size), -2 - row) for row in rows]
        table = Table(
            -2 - len(size), upper, size, gaps=gaps + [Gap(row, -1 - row, -1) for row in rows]
        )
    else:
        pairs = itertools.combinations(rows, 2)
        meeting = [(a, b) for a, b in pairs if lower[a] < upper[b] and lower[b] < upper[a]]
        table = Table(0, 0, size, conflicts=meeting)
    packing = pack(table)
    assert packing.size == HEIGHT < pack(table, "greedy_by_size").size
    check(table.problem(), slots_for(packing.offsets))


def test_nothing_spills_if_a_tight_packing_fits_the_first_pool():
    pools = (Pool("fast", HEIGHT), Pool("slow"))
    problem = dataclasses.replace(tiling(0, 150).problem(), pools=pools)
    assert solve(problem, effort=100).sizes == {"fast": HEIGHT, "slow": 0}


@pytest.mark.parametrize(
    ("count", "duration"), [(400, 400), (20_000, 60)], ids=["lanes", "regions"]
)
def test_neither_threads_nor_the_order_of_rows_change_the_answer(count, duration):
    table = scattered(0, count, duration, alignment=np.arange(count) % 3 + 1)
    packings = [pack(table, effort=12, threads=threads) for threads in (1, 2, 7)]
    assert packings[0].lower_bound < packings[0].size < pack(table, effort=0, time_limit=0).size
    assert all(np.array_equal(each.offsets, packings[0].offsets) for each in packings)
    columns = (column[::-1] for column in (table.lower, table.upper, table.size))
    backwards = Table(*columns, alignment=table.alignment[::-1])
    assert pack(backwards, effort=12).size == packings[0].size
    check(table.problem(), slots_for(packings[0].offsets))


def test_stating_the_problem_counts_against_the_time_limit(monkeypatch):
    given, controls = [], _core.SearchControls
    monkeypatch.setattr(
        _core, "SearchControls", lambda *rest: given.append(rest[0]) or controls(*rest)
    )
    pack(Table([0, 1], [2, 3], [4, 4], offset=[0, -1]), time_limit=600)
    assert 0 < given[0] < 600


def test_progress_can_end_the_search():
    heard = []
    table = scattered(0, 400, 400, alignment=np.arange(400) % 3 + 1)
    packing = pack(
        table, time_limit=1e6, progress=lambda best: heard.append(best) or len(heard) > 1
    )
    assert (
        heard[0].size >= heard[1].size >= packing.size > packing.lower_bound >= heard[0].lower_bound
    )


@pytest.mark.parametrize("name", "ABCDEFGHIJK")
def test_minimallocs_challenging_instances_fit(corpus, name):
    table = read_table(corpus / "traces" / "challenging" / f"{name}.1048576.csv")
    assert pack(table, capacity=2**20).size <= 2**20
    if name not in "DJ":
        packing = pack(Table(-table.upper, -table.lower, table.size))
        assert packing.size == packing.lower_bound


def test_the_fewest_buffers_past_a_capacity_are_named():
    for rows in (6, 3000):
        size = [50, 40, 30, 5, 5, 80] + [1] * (rows - 6)
        lower = [0, 1, 2, 2, 2, 9, *range(10, rows + 4)]
        with pytest.raises(
            NoPlacementError, match=r"alone cannot fit \(3, of 120 bytes"
        ) as failure:
            pack(Table(lower, [3] * 5 + [time + 1 for time in lower[5:]], size), capacity=100)
        assert (failure.value.culprits, failure.value.needed) == (("0", "1", "2"), 130)


def test_buffers_that_only_a_search_shows_not_to_fit_are_named():
    ring = [(row, (row + 1) % 5) for row in range(5)]
    hangers = [(row, row % 5) for row in range(5, 30)]
    with pytest.raises(NoPlacementError) as failure:
        pack(Table(0, 0, [10] * 5 + [12, 3, 7, 9, 1] * 5, conflicts=ring + hangers), capacity=25)
    assert failure.value.proven
    assert failure.value.culprits == tuple("01234")


def test_a_gap_frees_all_but_the_bytes_it_keeps():
    def size_with(keeps):
        return pack(Table([0, 3], [9, 6], [100, 60], gaps=[Gap(0, 3, 6, keeps)])).size

    assert [size_with(keeps) for keeps in (None, Interval(0, 40), Interval(20, 50))] == [
        100,
        100,
        110,
    ]


def test_gaps_at_one_time_keep_all_that_any_keeps():
    gaps = [Gap(0, 3, 6, Interval(start, start + 20)) for start in (0, 80, 80)]
    assert pack(Table([0, 3], [9, 6], [100, 60], gaps=gaps)).offsets.tolist() == [0, 20]


def test_fixed_buffers_that_clash_are_named():
    with pytest.raises(UnsafePlanError, match=r"'0' .* and '1' .* Both are fixed"):
        pack(Table(0, 1, [8, 8], offset=[0, 4]))


def test_checking_offsets_agrees_with_the_definition():
    verdicts = []
    for seed in range(300):
        chance = random.Random(seed)
        drawn = scattered(seed, 10, duration=5, largest=6)
        table = Table(drawn.lower, drawn.upper - seed % 2, drawn.size - 1, alignment=1 + seed % 2)
        offsets = pack(table, effort=0).offsets
        offsets[chance.randrange(10)] = chance.randint(-1, 14)
        verdicts.append(is_valid(table.problem(16), slots_for(offsets)))
        if verdicts[-1]:
            assert check_offsets(table, offsets, capacity=16) == max(offsets + table.size)
        else:
            with pytest.raises(UnsafePlanError):
                check_offsets(table, offsets, capacity=16)
    assert 0.2 < np.mean(verdicts) < 0.8


def test_extreme_numbers_are_exact():
    far = 2**63 - 1
    packing = pack(Table([-far, -far, 0, 5], [0, far, far, 5], [2**57, 2**58, 2**57 + 1, 7]))
    assert packing.size == packing.lower_bound == 2**58 + 2**57 + 1
    assert pack(Table([], [], [])).size == 0


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"size": [2**60] * 16, "lower": 0}, "add up to"),
        ({"size": [2**63, 1]}, "int64"),
        ({"size": [2**64, 1]}, "int64"),
        ({"size": [1.5, 2]}, "float64"),
        ({"size": [[1], [2, 3]]}, "not an array"),
        ({"size": 4}, "one number a buffer"),
        ({"size": [4, -4]}, "'1' has size -4"),
        ({"lower": [0, 0, 0]}, "there are 2 sizes"),
        ({"upper": [5, 0]}, "'1' has upper 0"),
        ({"alignment": 0}, "alignment 0"),
        ({"ids": ["a"]}, "1 ids for 2"),
        ({"conflicts": [(0, 2)]}, "row 2"),
        ({"conflicts": [0, 1, 1]}, "pairs"),
        ({"gaps": [Gap(1, 0, 2)]}, "gap of buffer '1' has lower 0"),
    ],
)
def test_a_senseless_table_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        Table(**{"lower": [0, 1], "upper": 5, "size": [4, 4]} | columns)


@pytest.mark.parametrize(
    "control", [{"effort": -1}, {"threads": 0}, {"seed": -1}, {"capacity": -1}]
)
def test_senseless_controls_are_refused(control):
    with pytest.raises(InputError, match=next(iter(control))):
        pack(Table(0, 1, [4]), **control)


def test_the_solver_imports_none_of_the_compiler():
    code = (
        "import sys, snugfit.solver; print(*(m for m in sys.modules if m.startswith('snugfit.')))"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.split(".")[1] for name in modules} == {"errors", "solver"}
