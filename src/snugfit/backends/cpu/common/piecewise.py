"""The Python side of piecewise.h."""

from collections.abc import Callable

import numpy as np

from snugfit.backends.cpu.lowering import UnsupportedError
from snugfit.ir.fixed_point import round_away
from snugfit.ir.tensor import Array

_SEGMENTS = 512
_MOST_MISS = 256  # steps, which make one of int8


def knot_table(
    function: Callable[[Array], Array], scale: float, zero_point: int, output_scale: float
) -> Array:
    """Knots over all of int16, in TFLite's float32 arithmetic.

    Each moves by half of what its segment would miss the function by in the middle.
    """

    if not all(2**-100 < unit < 2**100 for unit in (scale, output_scale)):
        raise UnsupportedError(f"scales of {scale:g} and {output_scale:g}, beyond 2^-100 to 2^100")

    def span(unit: float, zero: int) -> Array:
        return np.float32(unit) * np.array([-(2**15) - zero, 2**15 - 1 - zero], np.float32)

    (lowest, highest), (bottom, top) = span(scale, zero_point), span(output_scale, 0)
    with np.errstate(all="ignore"):
        gain = np.float32(2**16) / (top - bottom)
        step = (highest - lowest) / np.float32(_SEGMENTS)

        def stored(reals: Array) -> Array:
            results = function(reals.astype(np.float64)).astype(np.float32)
            defined = np.nan_to_num(results, nan=bottom, neginf=bottom)
            return np.asarray((defined * gain).clip(-(2**30), 2**30))

        edges = lowest + np.arange(_SEGMENTS + 1, dtype=np.float32) * step
        heights, middles = stored(edges), round_away(stored(edges[:-1] + step / 2))
        starts = round_away(heights[:-1])
        misses = round_away((heights[1:] + starts.astype(np.float32)) / 2) - middles
        knots = np.append(starts - round_away(misses / 2), round_away(stored(np.array([highest]))))
    return knots.clip(-(2**15), 2**15 - 1).astype(np.int16)


def sharp_bend(
    knots: Array, function: Callable[[Array], Array], scale: float, output_scale: float
) -> tuple[int, Array]:
    """The range of inputs in which lines between the knots miss by much: its first, and results."""
    inputs = np.arange(-(2**15), 2**15)
    with np.errstate(all="ignore"):
        steps = np.nan_to_num(function(inputs * scale) / output_scale, nan=-(2**15))
    results = round_away(steps.clip(inputs[0], inputs[-1]))
    lines = np.interp(inputs, np.linspace(-(2**15), 2**15, len(knots)), knots)
    missed = np.flatnonzero(np.abs(lines - results) > _MOST_MISS)
    first, end = (missed[0], missed[-1] + 1) if missed.size else (0, 0)
    return int(inputs[first]), results[first:end].astype(np.int16)
