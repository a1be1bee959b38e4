"""Compiles a model with a placement algorithm of our own."""

import sys

import snugfit
from snugfit import solver


def longest_first(problem, pressure):
    """Long-lived buffers go to the bottom, where they split no gap."""

    def duration(buffer):
        return sum(interval.end - interval.start for interval in buffer.lifetime)

    order = sorted(problem.buffers, key=duration, reverse=True)
    return solver.first_fit(problem, [buffer.id for buffer in order])


library = snugfit.compile(sys.argv[1], algorithm=longest_first, io="caller")
library.write(sys.argv[2])
print(library.plan.summary())
