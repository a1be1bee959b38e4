import pytest

from snugfit.errors import InputError, UnsafePlanError
from snugfit.solver import (
    NoPlacementError,
    Pool,
    Problem,
    Slot,
    algorithm_names,
    find_algorithm,
    first_fit,
    solve,
)
from tests.solver.definitions import ALGORITHMS, ONE_POOL, live

PROBLEM = Problem(ONE_POOL, (live("a", 10, 0, 2), live("b", 20, 1, 3), live("c", 5, 2, 4)))


def in_listed_order(problem, pressure):
    return first_fit(problem, [])


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (tmp_path / "packers.py").write_text(
        "from snugfit.solver import first_fit\n"
        "def backwards(problem, pressure):\n"
        "    return first_fit(problem, [buffer.id for buffer in reversed(problem.buffers)])\n"
    )
    metadata = tmp_path / "packers-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: packers\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(
        "[snugfit.algorithms]\nbackwards = packers:backwards\nbroken = packers:absent\n"
    )
    monkeypatch.syspath_prepend(tmp_path)


def test_a_callable_gets_the_problem_and_the_pressure():
    calls = []

    def spy(problem, pressure):
        calls.append((problem, pressure))
        return find_algorithm("greedy_by_size")(problem, pressure)

    assert solve(PROBLEM, spy) == solve(PROBLEM, "greedy_by_size")
    assert calls == [(PROBLEM, 30)]


@pytest.mark.usefixtures("installed")
def test_entry_points_are_found_and_listed():
    assert solve(PROBLEM, "backwards").slots["b"] == Slot("ram", 5)
    assert {*ALGORITHMS, "backwards"} <= set(algorithm_names())
    with pytest.raises(InputError, match=r"Did you mean 'hill_climb'.*greedy_by_size.*backwards"):
        solve(PROBLEM, "Hill-Climb")
    with pytest.raises(InputError, match=r"'broken' .* failed to load: AttributeError"):
        solve(PROBLEM, "broken")


def test_an_unsafe_answer_is_refused():
    def all_at_zero(problem, pressure):
        return {buffer.id: Slot("ram", 0) for buffer in problem.buffers}

    with pytest.raises(UnsafePlanError, match=r"'all_at_zero' .* 'a' .* and 'b'"):
        solve(PROBLEM, all_at_zero)


@pytest.mark.parametrize(
    "answer", [None, [0, 10, 0], {"a": 0}, {"a": Slot("ram", 0.5)}, {"a": Slot(["ram"], 0)}]
)
def test_nonsense_is_refused(answer):
    with pytest.raises(InputError, match="must return a mapping"):
        solve(PROBLEM, lambda problem, pressure: answer)


def test_an_exception_is_reported_with_its_cause():
    with pytest.raises(InputError, match="raised ZeroDivisionError") as failure:
        solve(PROBLEM, lambda problem, pressure: pressure / 0)
    assert isinstance(failure.value.__cause__, ZeroDivisionError)


def test_a_plug_in_may_say_that_nothing_fits():
    with pytest.raises(NoPlacementError):
        solve(Problem((Pool("ram", 29),), PROBLEM.buffers), in_listed_order)
