"""Gives each buffer a pool and an offset. Knows nothing of neural networks."""

from snugfit.solver._algorithms import Algorithm, algorithm_names, find_algorithm, first_fit
from snugfit.solver._check import check
from snugfit.solver._failure import NoPlacementError
from snugfit.solver._files import placement_document, read_problem
from snugfit.solver._problem import Buffer, Interval, Overlap, Pool, Problem, Slot, Solution, Tie
from snugfit.solver._solve import solve

__all__ = [
    "Algorithm",
    "Buffer",
    "Interval",
    "NoPlacementError",
    "Overlap",
    "Pool",
    "Problem",
    "Slot",
    "Solution",
    "Tie",
    "algorithm_names",
    "check",
    "find_algorithm",
    "first_fit",
    "placement_document",
    "read_problem",
    "solve",
]
