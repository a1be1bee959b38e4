"""Gives each buffer a pool and an offset. Knows nothing of neural networks."""

from snugfit.solver._algorithms import Algorithm, algorithm_names, find_algorithm, first_fit
from snugfit.solver._check import check
from snugfit.solver._controls import Controls, Progress
from snugfit.solver._csv import read_table, table_csv
from snugfit.solver._failure import NoPlacementError
from snugfit.solver._files import check_document, placement_document, read_problem
from snugfit.solver._pack import THOROUGH, Packing, check_offsets, pack
from snugfit.solver._problem import Buffer, Interval, Overlap, Pool, Problem, Slot, Solution, Tie
from snugfit.solver._solve import solve
from snugfit.solver._table import Gap, Table

__all__ = [
    "THOROUGH",
    "Algorithm",
    "Buffer",
    "Controls",
    "Gap",
    "Interval",
    "NoPlacementError",
    "Overlap",
    "Packing",
    "Pool",
    "Problem",
    "Progress",
    "Slot",
    "Solution",
    "Table",
    "Tie",
    "algorithm_names",
    "check",
    "check_document",
    "check_offsets",
    "find_algorithm",
    "first_fit",
    "pack",
    "placement_document",
    "read_problem",
    "read_table",
    "solve",
    "table_csv",
]
