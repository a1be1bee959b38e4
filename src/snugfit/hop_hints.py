"""Finds what a hop saves, and the options that would save more, by planning again."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from snugfit.options import Goal, Settings
from snugfit.planned import Hint, PlannedModel

_WORTH_TELLING = 0.8  # as a share of the cycles, or of the RAM
_NO_WORSE = 1.05


class Costs(NamedTuple):
    ram: int
    cycles: int


def find_hop_hints(
    model: PlannedModel, ram: int, settings: Settings, plan: Callable[[Settings], Costs | None]
) -> Iterator[Hint]:
    """First one without options, for computing the whole window. `plan` is as in `find_hints`."""
    if not (histories := model.histories):
        return
    whole = plan(replace(settings, hop=None, history_limit=-1, time_axis=settings.joint_axis))
    if whole:
        yield Hint((), *whole)
    saves = whole is not None and model.cycles <= _WORTH_TELLING * whole.cycles
    for options, other in _alternatives(model, settings, saves=saves):
        if found := plan(other):
            is_faster = found.cycles <= _WORTH_TELLING * model.cycles
            is_smaller = found.ram <= _WORTH_TELLING * ram and histories.keeps_results
            if is_faster or (is_smaller and found.cycles <= _NO_WORSE * model.cycles):
                yield Hint(options, *found)


def _alternatives(
    model: PlannedModel, settings: Settings, *, saves: bool
) -> Iterator[tuple[tuple[str, ...], Settings]]:
    histories, hop = model.histories, settings.hop
    assert histories
    if settings.goal is Goal.RAM and histories.size < max(histories.sizes, default=0):
        yield ("--optimize speed",), replace(settings, goal=Goal.SPEED)
    if hop is None or not model.hopping_ports:
        return
    port = next(iter(model.hopping_ports.values()))
    length, unit = port.window.shape[port.axis], histories.stride
    # The multiples of the strides on either side, or else the least hop that shifts every layer.
    hops = {hop // unit * unit, math.ceil(hop / unit) * unit} - {0, hop}
    for other in sorted(hops or (() if saves else {unit} - {hop})):
        if other < length:
            yield (f"--hop {other}",), replace(settings, hop=other)
    for axis, steps in enumerate(port.window.shape):
        if settings.time_axis is None and not saves and axis != port.axis and steps > hop:
            yield (f"--time-axis {axis}",), replace(settings, time_axis=axis)
