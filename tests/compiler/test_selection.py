"""Choosing schedules for several models, and by the clock."""

import pytest

import snugfit
from snugfit import solver
from snugfit.board import Board, Pool, PoolKind
from snugfit.errors import DoesNotFitError
from tests.support.tflite_builder import Network


@pytest.fixture
def time_limits(monkeypatch):
    """Of each problem that is searched by the clock."""
    limits, solve = [], solver.solve

    def recording(problem, algorithm, time_limit):
        if time_limit is not None:
            limits.append((problem.pools[0].name, time_limit))
        return solve(problem, algorithm, time_limit=time_limit)

    monkeypatch.setattr(solver, "solve", recording)
    return limits


def test_a_model_makes_room_for_anothers_state(large, tmp_path):
    net = Network(0)
    total = net.input((1, 1000), name="before")
    outputs = [net.add(total, total, like=total, name="after"), net.softmax(net.input((1, 4)))]
    models = net.save(tmp_path / "counter.tflite", outputs), large
    options = {"state": {"after": "before"}, "optimize": "speed"}
    limit = snugfit.plan(*models, **options).ram - 100
    assert snugfit.plan(large, optimize="speed").ram <= limit

    least = snugfit.plan(*models, state=options["state"]).ram
    assert least < snugfit.plan(*models, ram=limit, **options).ram <= limit
    with pytest.raises(DoesNotFitError):
        snugfit.plan(*models, ram=snugfit.trade_off(large)[-1].ram, **options)


def test_several_models_are_searched_by_the_clock_once(small, large, time_limits):
    snugfit.plan(small, large, time_limit=0.05)
    assert [pool for pool, _ in time_limits].count("workspace") == 1


@pytest.mark.parametrize("constants", [["flash"], ["itcm", "flash"]])
def test_the_time_limit_is_for_all_pools_together(small, time_limits, constants):
    board = Board(constant_pools=tuple(Pool(name, PoolKind.CONSTANT) for name in constants))
    snugfit.plan(small, board=board, time_limit=0.05)
    assert sum(limit for _, limit in time_limits) == 0.05
