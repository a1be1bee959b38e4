"""Which bytes of a region a part's commands use, and whether it finds values there."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import as_strided

from snugfit.backends.ethosu.commands import Touch, touches
from snugfit.backends.ethosu.executable import Executable
from snugfit.ir.tensor import Array


def used_ranges(executable: Executable, region: int) -> list[range]:
    """They cover all that the commands touch, and the inputs and outputs."""
    slots = (s for s in executable.inputs + executable.outputs if s.region == region)
    hulls = (range(each.start, each.end) for each in _touches(executable, region))
    return [*hulls, *(range(slot.offset, slot.end) for slot in slots)]


def may_inherit(executable: Executable, region: int) -> bool:
    """False only if each byte that it reads or gives out is an input, or one that it wrote."""
    known = np.zeros(executable.sizes[region], bool)
    for slot in executable.inputs:
        known[slot.offset : slot.end] |= slot.region == region
    for touch in _touches(executable, region):
        is_regular = math.prod(count for count, _ in touch.steps) <= touch.end - touch.start
        if not (is_regular and touch.start >= 0 and touch.end <= len(known)):
            return True
        for view in _bytes_of(touch, known):
            if touch.writes:
                view[...] = True
            elif not view.all():
                return True
    return not all(known[s.offset : s.end].all() for s in executable.outputs if s.region == region)


def _touches(executable: Executable, region: int) -> Iterator[Touch]:
    return (each for each in touches(executable.payload.commands) if each.region == region)


def _bytes_of(touch: Touch, region: Array) -> Iterator[Array]:
    """Views of just those that hold its values."""
    if not touch.steps:
        yield region[touch.start : touch.end]
        return
    first = touch.start - sum(min((count - 1) * stride, 0) for count, stride in touch.steps)
    shape, strides = zip(*touch.steps, strict=True)
    runs = as_strided(region[first:], shape, strides)
    yield runs[..., :-1, :]
    yield runs[..., -1, : runs.shape[-1] - touch.padding]
