import csv
import itertools
import pickle
import random

import pytest

from snugfit.errors import DoesNotFitError, InputError
from snugfit.solver import (
    Buffer,
    NoPlacementError,
    Pool,
    Problem,
    Slot,
    Tie,
    first_fit,
    read_problem,
    solve,
)
from tests.solver.definitions import (
    ALGORITHMS,
    ONE_POOL,
    is_valid,
    live,
    may_join,
    random_problem,
    sizes_of,
)
from tests.support.corpus import corpus_file

every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


@every_algorithm
def test_every_constraint_is_honoured(algorithm):
    for seed in range(25):
        pools = (Pool("fast", 200, alignment=2, cost=seed % 2), Pool("slow", cost=3))
        problem = random_problem(seed, 25, pools, largest=50)
        try:
            solution = solve(problem, algorithm)
        except NoPlacementError:
            problem = random_problem(seed, 25, largest=50)
            solution = solve(problem, algorithm)
        assert is_valid(problem, solution.slots), seed
        assert list(solution.sizes.values()) == sizes_of(problem, solution.slots)
        assert all(solution.lower_bounds[name] <= size for name, size in solution.sizes.items())
        assert solution.lower_bound <= sum(solution.sizes.values())


def test_tvms_problems_take_no_more_than_in_tvm(corpus):
    with corpus_file("problems/tvm_bytes.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert {row["file"] for row in rows} == {p.name for p in corpus.glob("problems/*.json")}
    for row, algorithm in itertools.product(rows, ALGORITHMS):
        problem = read_problem(corpus / "problems" / row["file"])
        solution = solve(problem, algorithm)
        assert is_valid(problem, solution.slots)
        figure = row["hill_climb" if algorithm == "search" else algorithm]
        if figure != "overlaps":
            assert sum(solution.sizes.values()) <= int(figure), (row["file"], algorithm)


@every_algorithm
def test_a_buffer_is_rounded_to_its_own_alignment_not_its_neighbours(algorithm):
    problem = Problem(ONE_POOL, (live("large", 21), live("strict", 4, alignment=16)))
    assert solve(problem, algorithm).slots["strict"].offset % 16 == 0
    problem = Problem(ONE_POOL, (live("large", 21, alignment=16), live("loose", 4)))
    assert solve(problem, algorithm).sizes["ram"] == 25


@every_algorithm
def test_a_pool_that_one_neighbour_fills_is_not_reinstated_by_a_lower_one(algorithm):
    buffers = (
        Buffer("high", 90, pools=("fast",)),
        Buffer("low", 40, pools=("fast",)),
        Buffer("last", 20, conflicts=("high", "low")),
    )
    problem = Problem((Pool("fast", 100), Pool("slow")), buffers)
    if algorithm == "greedy_by_conflicts":  # It places `last` first, which leaves `high` no room.
        with pytest.raises(NoPlacementError):
            solve(problem, algorithm)
    else:
        assert solve(problem, algorithm).slots["last"] == Slot("slow", 0)


@every_algorithm
def test_a_neighbour_at_the_limit_does_not_hide_a_gap_below_it(algorithm):
    buffers = (live("early", 60, 0, 1), live("top", 40, 0, 2), live("late", 30, 1, 2))
    solution = solve(Problem((Pool("fast", 100), Pool("slow")), buffers), algorithm)
    assert solution.sizes == {"fast": 100, "slow": 0}


def test_hill_climb_returns_its_best_placement_not_its_last():
    # It starts from the size order, and accepts any swap at all while nothing fits.
    for seed in range(20):
        problem = random_problem(seed, 30, (Pool("ram", 50),), largest=100)
        needed = {}
        for algorithm in ("greedy_by_size", "hill_climb"):
            with pytest.raises(NoPlacementError) as failure:
                solve(problem, algorithm)
            needed[algorithm] = failure.value.needed
        assert needed["hill_climb"] <= needed["greedy_by_size"], seed


def test_greedy_orders_descend_by_their_keys_and_then_by_name():
    buffers = (live("a", 8), live("b", 8), live("c", 2, 0, 2), live("d", 1, 1, 2))
    for algorithm, order in (("greedy_by_size", "bacd"), ("greedy_by_conflicts", "cbad")):
        problem = Problem(ONE_POOL, buffers)
        assert solve(problem, algorithm).slots == first_fit(problem, list(order))


@pytest.mark.parametrize("crowded", [False, True])
def test_first_fit_takes_the_lowest_offset_in_the_first_pool_with_room(crowded):
    for seed in range(2 if crowded else 20):
        pools = (Pool("fast", 30), Pool("slow"))
        drawn = random_problem(seed, 150 if crowded else 20, pools, largest=2 if crowded else 12)
        buffers = [
            live(b.id, b.size, alignment=b.alignment + 2)
            if crowded
            else Buffer(b.id, b.size, b.alignment, b.lifetime, b.conflicts)
            for b in drawn.buffers
        ]
        problem = Problem(pools, tuple(buffers), overlaps=() if crowded else drawn.overlaps)
        random.Random(seed).shuffle(buffers)
        expected = {}
        for buffer in buffers:
            slots = (Slot(pool.name, offset) for pool in pools for offset in range(1000))
            expected[buffer.id] = next(
                slot for slot in slots if may_join(problem, buffer, expected | {buffer.id: slot})
            )
        assert first_fit(problem, [buffer.id for buffer in buffers]) == expected, seed


def test_first_fit_places_ties_together_and_appends_what_the_order_omits():
    buffers = (live("rest", 5), live("whole", 10), live("part", 4, alignment=4))
    problem = Problem(ONE_POOL, buffers, (Tie("whole", "part", -3),))
    assert first_fit(problem, ["part"]) == {
        "whole": Slot("ram", 1),
        "part": Slot("ram", 4),
        "rest": Slot("ram", 11),
    }
    with pytest.raises(InputError, match="Did you mean 'whole'"):
        first_fit(problem, ["hole"])


@every_algorithm
def test_empty_problems_and_buffers(algorithm):
    assert solve(Problem((), ()), algorithm).slots == {}
    solution = solve(Problem((Pool("ram", 0),), (live("a", 0), live("b", 0))), algorithm)
    assert solution.sizes == {"ram": 0}


@every_algorithm
def test_a_failure_names_the_pool_the_bytes_and_the_peak(algorithm):
    buffers = (live("in", 600, 0, 5), live("out", 900, 4, 8), live("late", 50, 7, 9))
    with pytest.raises(DoesNotFitError) as failure:
        solve(Problem((Pool("tiny", 16), Pool("sram", 1024)), buffers), algorithm)
    error = pickle.loads(pickle.dumps(failure.value))
    assert (error.pool, error.needed, error.available) == ("sram", 1500, 1024)
    assert (error.proven, error.peak_time, error.live) == (True, 4, ("out", "in"))
    for words in ("'sram'", "1,500", "476 missing", "impossible", "time 4", "'out' (900)", "Raise"):
        assert words in str(error)


def test_only_a_complete_search_proves_what_no_bound_shows():
    ring = tuple(Buffer(f"b{n}", 10, conflicts=(f"b{(n + 1) % 5}",)) for n in range(5))
    for algorithm, proven in (("search", True), ("greedy_by_size", False)):
        with pytest.raises(NoPlacementError) as failure:
            solve(Problem((Pool("ram", 25),), ring), algorithm)
        assert (failure.value.proven, failure.value.peak_time) == (proven, None)
        assert ("none was found" in str(failure.value)) != proven
