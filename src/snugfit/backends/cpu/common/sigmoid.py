"""The Python side of sigmoid_int16.h."""

import numpy as np

from snugfit.ir.tensor import Array

_KNOTS_PER_UNIT = 24


def sigmoid_table() -> Array:
    """The logistic function at 256 knots from zero, as uint16 with 16 fractional bits.

    A chord lies below the curve, so each knot is raised by half the gap in the middle of its own.
    """

    def logistic(knots: Array) -> Array:
        return np.asarray(2**16 / (1 + np.exp(-knots / _KNOTS_PER_UNIT)))

    knots = np.arange(255, dtype=np.float64)
    gaps = logistic(knots + 0.5) - (logistic(knots) + logistic(knots + 1)) / 2
    return np.append(np.round(logistic(knots) + gaps / 2), 2**16 - 1).astype(np.uint16)
