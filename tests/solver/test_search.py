import contextlib
import dataclasses
import itertools
import random

import pytest

from snugfit.solver import (
    THOROUGH,
    Buffer,
    NoPlacementError,
    Overlap,
    Pool,
    Problem,
    Slot,
    Tie,
    _core,
    first_fit,
    solve,
)
from tests.solver.definitions import (
    ALGORITHMS,
    ONE_POOL,
    brute_force,
    is_valid,
    live,
    may_join,
    planted_chain,
    price_of,
    random_problem,
    sizes_of,
    tied_to,
    with_some_fixed,
)


@pytest.mark.parametrize(
    "pools",
    [
        ONE_POOL,
        (Pool("ram", 8, alignment=2),),
        (Pool("fast", 5), Pool("slow", alignment=2)),
        (Pool("fast", 4), Pool("slow", 5)),
        (Pool("slow", 9, cost=4), Pool("fast", 5, cost=1)),
    ],
    ids=["unlimited", "bounded", "spilling", "both bounded", "priced"],
)
def test_tiny_problems_are_solved_as_brute_force_does(pools):
    for seed in range(60):
        problem = random_problem(seed, 5 if len(pools) == 1 else 4, pools)

        def score(slots, problem=problem):
            return price_of(problem, slots) if pools[0].cost else sizes_of(problem, slots)[-1]

        best = brute_force(problem, score)
        if best is None:
            with pytest.raises(NoPlacementError) as failure:
                solve(problem)
            assert failure.value.proven, seed
        else:
            assert score(solve(problem).slots) == best, seed


@pytest.mark.parametrize("pools", [ONE_POOL, (Pool("fast", 5), Pool("slow", alignment=2))])
def test_tiny_problems_with_fixed_offsets_are_solved_as_brute_force_does(pools):
    for seed in range(50):
        free = random_problem(seed, 6 - len(pools), pools)
        try:
            slots = first_fit(free, [buffer.id for buffer in free.buffers[::-1]])
        except NoPlacementError:
            continue
        problem = with_some_fixed(free, slots, seed)
        best = brute_force(problem, lambda slots, problem=problem: sizes_of(problem, slots)[-1])
        assert sizes_of(problem, solve(problem).slots)[-1] == best, seed


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_fixed_offsets_are_kept_among_every_other_constraint(algorithm):
    for seed in range(8):
        free = random_problem(seed, 40, largest=50)
        problem = with_some_fixed(free, first_fit(free, []), seed)
        assert is_valid(problem, solve(problem, algorithm).slots), seed


def test_no_placement_is_below_the_bound_on_the_sum():
    for seed in range(60):
        problem = random_problem(seed, 4, (Pool("fast", 6, alignment=2), Pool("slow")))
        least = brute_force(problem, lambda slots, problem=problem: sum(sizes_of(problem, slots)))
        if least is not None:
            assert solve(problem).lower_bound <= least, seed


def test_chains_of_overlaps_come_within_a_hundredth_of_a_planted_optimum():
    problems = [planted_chain(seed, links=10, height=20_000) for seed in range(20)]
    assert max(solve(problem).sizes["ram"] for problem in problems) <= 20_200
    assert max(solve(problem, "greedy_by_size").sizes["ram"] for problem in problems) > 24_000


def test_the_bound_counts_tied_and_overlapping_bytes_once():
    buffers = (live("input", 100), live("view", 60), live("output", 80), live("ring", 7))
    overlaps = (Overlap("output", "input", 30), Overlap("output", "view", 30))
    solution = solve(Problem(ONE_POOL, buffers, (Tie("view", "input", 40),), overlaps))
    assert solution.sizes == solution.lower_bounds == {"ram": 137}


def test_the_bound_counts_padding():
    solution = solve(Problem((Pool("ram", alignment=16),), tuple(live(n, 20) for n in "abc")))
    assert solution.sizes["ram"] == solution.lower_bound == 84


def test_an_upper_buffer_may_end_inside_the_lower():
    buffers = (live("large", 100), live("small", 10))
    solution = solve(Problem(ONE_POOL, buffers, overlaps=(Overlap("large", "small", 50),)))
    assert solution.sizes["ram"] == solution.lower_bound == 100


def test_a_proved_optimum_over_several_pools_ends_the_search():
    # The bounds see two buffers of an odd ring, but it needs room for three.
    names = "abcde"
    ring = tuple(Buffer(n, 10, conflicts=(names[at - 1],)) for at, n in enumerate(names))
    problem = Problem((Pool("fast", 40), Pool("slow")), ring, overlaps=(Overlap("a", "b", 9),))
    reports = itertools.count()
    solution = solve(problem, effort=1e9, progress=lambda _: next(reports) >= 100)
    assert solution.sizes == {"fast": 29, "slow": 0}
    assert next(reports) < 100


def ring_of_overlaps(pools, count=15, **fields):
    """Greedy passes find its best placement, and no bound can show that."""
    pairs = [(f"b{n}", f"b{(n + 1) % count}") for n in range(count)]
    buffers = tuple(Buffer(name, 100, conflicts=(after,), **fields) for name, after in pairs)
    return Problem(pools, buffers, overlaps=tuple(Overlap(*pair, 60) for pair in pairs))


@pytest.mark.parametrize(
    ("problem", "sizes"),
    [
        (ring_of_overlaps(ONE_POOL), [220]),
        (ring_of_overlaps(ONE_POOL, count=101), [220]),
        (ring_of_overlaps(ONE_POOL, alignment=16), [228]),
        (ring_of_overlaps((Pool("ram", 210),)), None),
        (ring_of_overlaps((Pool("fast", 150), Pool("slow"))), [100, 160]),
        (
            ring_of_overlaps((Pool("slow", cost=3), Pool("fast", 150, cost=1)), traffic=5),
            [160, 100],
        ),
    ],
    ids=["short", "long", "aligned", "past its capacity", "spilling", "priced"],
)
def test_the_search_gives_up_when_it_stops_gaining(monkeypatch, problem, sizes):
    made, make = [], _core.SearchControls
    monkeypatch.setattr(
        _core, "SearchControls", lambda *given: made.append(make(*given)) or made[-1]
    )
    with contextlib.nullcontext() if sizes else pytest.raises(NoPlacementError):
        assert list(solve(problem, effort=THOROUGH).sizes.values()) == sizes
    assert 0 < made[0].effort_spent < THOROUGH / 4


def test_only_what_does_not_fit_spills():
    chance = random.Random(0)
    cuts = sorted({0, 140 * 1024, *(4 * chance.randrange(35 * 1024) for _ in range(40))})
    buffers = tuple(live(f"b{n}", cuts[n + 1] - cuts[n]) for n in range(len(cuts) - 1))
    solution = solve(Problem((Pool("fast", 128 * 1024), Pool("slow")), buffers))
    assert 12 * 1024 <= solution.sizes["slow"] <= 12 * 1024 + 64


def test_a_tight_fit_across_bounded_pools_is_found():
    chance = random.Random(1)
    sizes = [chance.randint(100, 900) for _ in range(24)]
    pools = tuple(Pool(f"bank{n}", sum(sizes[n::3]) + 4) for n in range(3))
    problem = Problem(pools, tuple(live(f"b{n}", size) for n, size in enumerate(sizes)))
    with pytest.raises(NoPlacementError) as failure:
        solve(problem, "greedy_by_size")
    assert not failure.value.proven
    assert is_valid(problem, solve(problem).slots)


def test_no_buffer_is_left_in_a_later_pool_while_an_earlier_has_room():
    for seed in range(10):
        problem = random_problem(seed, 30, (Pool("fast", 40), Pool("slow")), largest=20)
        slots = dict(solve(problem).slots)
        for buffer in problem.buffers:
            if slots[buffer.id].pool == "slow" and len(tied_to(problem, buffer.id)) == 1:
                moves = (slots | {buffer.id: Slot("fast", offset)} for offset in range(41))
                assert not any(may_join(problem, buffer, moved) for moved in moves), seed


def test_a_buffers_own_order_of_pools_is_kept():
    problem = Problem((Pool("a"), Pool("b")), (live("x", 4, pools=("b", "a")), live("y", 4)))
    assert solve(problem).slots == {"x": Slot("b", 0), "y": Slot("a", 0)}


def test_the_fast_pool_takes_as_much_traffic_as_a_knapsack_can():
    chance = random.Random(2)
    buffers = tuple(
        live(f"b{n}", chance.randint(50, 900), traffic=chance.randint(1, 10_000)) for n in range(40)
    )
    most = [0] * 5001
    for buffer in buffers:
        for room in range(5000, buffer.size - 1, -1):
            most[room] = max(most[room], most[room - buffer.size] + buffer.traffic)
    slots = solve(Problem((Pool("flash", cost=5), Pool("itcm", 5000, cost=1)), buffers)).slots
    assert sum(b.traffic for b in buffers if slots[b.id].pool == "itcm") >= 0.99 * most[-1]


def test_the_answer_does_not_depend_on_the_order_of_the_buffers():
    problem = random_problem(3, 80, largest=1000)
    backwards = dataclasses.replace(problem, buffers=problem.buffers[::-1])
    assert solve(problem) == solve(backwards)


@pytest.mark.parametrize("seconds", [0, 0.02])
def test_any_time_limit_gives_an_answer_no_worse_than_greedy(seconds):
    problem = planted_chain(0, links=20, height=20_000)
    greedy = solve(problem, "greedy_by_size").sizes["ram"]
    assert solve(problem, time_limit=seconds).sizes["ram"] <= greedy


def test_thousands_of_buffers_live_at_once():
    buffers = tuple(live(f"c{n}", 1 + n % 15, alignment=16) for n in range(10_000))
    solution = solve(Problem(ONE_POOL, (*buffers, live("odd", 3))))
    assert solution.sizes["ram"] == solution.lower_bound == 16 * 9_999 + 1
