"""Rewrites of a graph that keep its results. Each returns a new graph."""

from snugfit.passes.boundary import separate_outputs, stream_input
from snugfit.passes.dead_code import remove_dead_code
from snugfit.passes.padding import fold_padding

__all__ = ["fold_padding", "remove_dead_code", "separate_outputs", "stream_input"]
