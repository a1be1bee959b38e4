"""Operators whose results each depend on a window, or on all elements along some axes."""

from snugfit.backends.cpu.statistics.fibres import lower_arg_extreme, lower_cumulative_sum
from snugfit.backends.cpu.statistics.normalization import lower_normalize, lower_softmax
from snugfit.backends.cpu.statistics.pools import lower_pool
from snugfit.backends.cpu.statistics.reductions import lower_reduce

__all__ = [
    "lower_arg_extreme",
    "lower_cumulative_sum",
    "lower_normalize",
    "lower_pool",
    "lower_reduce",
    "lower_softmax",
]
