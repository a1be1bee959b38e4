"""The solver's entry point: run an algorithm, check its answer, and add the bounds."""

import reprlib
from collections.abc import Mapping
from typing import Unpack

from snugfit.errors import DoesNotFitError, InputError, UnsafePlanError
from snugfit.solver._algorithms import Algorithm, BuiltIn, find_algorithm
from snugfit.solver._check import check_slots
from snugfit.solver._controls import Controls, Search
from snugfit.solver._encoding import encode
from snugfit.solver._failure import pool_sizes, slots_that_fit
from snugfit.solver._problem import Problem, Slot, Solution


def solve(
    problem: Problem, algorithm: str | Algorithm = "search", **controls: Unpack[Controls]
) -> Solution:
    """Place every buffer, or raise NoPlacementError.

    The default `effort` of 1 suits a compiler that tries many problems; `pack`'s is `THOROUGH`.
    """
    return solve_under(Search(**controls), problem, algorithm)


def solve_under(run: Search, problem: Problem, algorithm: str | Algorithm) -> Solution:
    """`solve`, with its controls checked."""
    if isinstance(algorithm, str):
        name, algorithm = algorithm, find_algorithm(algorithm)
    else:
        name = getattr(algorithm, "__name__", type(algorithm).__name__)
    encoding = encode(problem)
    proved: dict[int, int] = {}
    if isinstance(algorithm, BuiltIn):
        placement = algorithm.place(encoding, run)
        slots = slots_that_fit(encoding, placement, run, algorithm.remedy)
        proved = dict(enumerate(placement.least_sizes))
    else:
        slots = _run_plug_in(name, algorithm, problem, encoding.instance.pressure())
    try:
        check_slots(problem, slots)
    except UnsafePlanError as error:
        raise UnsafePlanError(f"The algorithm {name!r} gave an unsafe answer. {error}") from None
    bounds = {}
    for number, pool in enumerate(problem.pools):
        peak = encoding.instance.peak(encoding.groups_in(pool.name, slots), number)
        bounds[pool.name] = max(peak.bytes, proved.get(number, 0))
    lower_bound = max(encoding.instance.lower_bound(), sum(proved.values()))
    return Solution(slots, pool_sizes(problem, slots), bounds, lower_bound)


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
            isinstance(slot, Slot) and isinstance(slot.pool, str) and isinstance(slot.offset, int)
        ):
            raise nonsense(f"{reprlib.repr(slot)} for {key!r}")
    return dict(answer)
