"""The solver's entry point: run an algorithm, check its answer, and add the bounds."""

import math
import reprlib
from collections.abc import Mapping

import numpy as np

from snugfit.errors import DoesNotFitError, InputError, UnsafePlanError
from snugfit.solver._algorithms import Algorithm, BuiltIn, find_algorithm
from snugfit.solver._check import check_slots
from snugfit.solver._encoding import encode
from snugfit.solver._failure import pool_sizes
from snugfit.solver._problem import Problem, Slot, Solution


def solve(
    problem: Problem, algorithm: str | Algorithm = "search", *, time_limit: float | None = None
) -> Solution:
    """Place every buffer, or raise NoPlacementError.

    With `time_limit`, in seconds, `search` and `hill_climb` stop by the clock. Without it they
    count their work, and give the same answer on every machine.
    """
    if time_limit is not None and not 0 <= time_limit < math.inf:
        raise InputError(f"The time limit is {time_limit}. Give zero or more seconds.")
    if isinstance(algorithm, str):
        name, run = algorithm, find_algorithm(algorithm)
    else:
        name, run = getattr(algorithm, "__name__", type(algorithm).__name__), algorithm
    encoding = encode(problem)
    if isinstance(run, BuiltIn):
        slots = run.place(encoding, time_limit)
    else:
        slots = _run_plug_in(name, run, problem, encoding.instance.pressure())
    try:
        check_slots(problem, slots)
    except UnsafePlanError as error:
        raise UnsafePlanError(f"The algorithm {name!r} gave an unsafe answer. {error}") from None
    bounds = {
        pool.name: encoding.instance.peak(encoding.groups_in(pool.name, slots), number).bytes
        for number, pool in enumerate(problem.pools)
    }
    return Solution(slots, pool_sizes(problem, slots), bounds, encoding.instance.lower_bound())


def _run_plug_in(name: str, run: Algorithm, problem: Problem, pressure: int) -> dict[str, Slot]:
    try:
        answer: object = run(problem, pressure)
    except DoesNotFitError:
        raise
    except Exception as error:
        raise InputError(
            f"The algorithm {name!r} raised {type(error).__name__}: {error}. "
            "Repair it, or choose another algorithm."
        ) from error

    def nonsense(what: str) -> InputError:
        return InputError(
            f"The algorithm {name!r} returned {what}. It must return a mapping from each "
            "buffer's id to Slot(pool name, whole offset)."
        )

    if not isinstance(answer, Mapping):
        raise nonsense(reprlib.repr(answer))
    for key, slot in answer.items():
        if not (
            isinstance(slot, Slot)
            and isinstance(slot.pool, str)
            and isinstance(slot.offset, (int, np.integer))
        ):
            raise nonsense(f"{reprlib.repr(slot)} for {key!r}")
    return {key: Slot(slot.pool, int(slot.offset)) for key, slot in answer.items()}
