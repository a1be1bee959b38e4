"""Rewrites of a graph that keep its results. Each returns a new graph."""

from snugfit.passes.activations import fuse_activations
from snugfit.passes.boundary import give_scratch, separate_outputs, stream_input
from snugfit.passes.dead_code import remove_dead_code
from snugfit.passes.flattening import fold_flattening
from snugfit.passes.fusion import fuse_arithmetic
from snugfit.passes.nesting import everywhere
from snugfit.passes.padding import fold_padding
from snugfit.passes.state import feed_back, is_fed_back_as_stored
from snugfit.passes.swap_axes import swap_height_and_width
from snugfit.passes.transposes import defer_transposes

__all__ = [
    "defer_transposes",
    "everywhere",
    "feed_back",
    "fold_flattening",
    "fold_padding",
    "fuse_activations",
    "fuse_arithmetic",
    "give_scratch",
    "is_fed_back_as_stored",
    "remove_dead_code",
    "separate_outputs",
    "stream_input",
    "swap_height_and_width",
]
