"""Schedules and places prepared models, with smaller histories for as long as they take too much.

The scheduler weighs only what lives within a run. So where a plan with a hop does not fit, or by
default needs more RAM than TFLite Micro, the models are prepared again to keep less.
Only when all that fails do they get the board's overflow pools.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from snugfit import selection
from snugfit.board import Pool
from snugfit.ir.layout import MIN_POOL_ALIGNMENT
from snugfit.options import Goal, Settings
from snugfit.planner import Planner, ShortageError
from snugfit.preparation import PreparedModel, prepare_again
from snugfit.schedule import Technique
from snugfit.scheduling import ScheduledModel
from snugfit.selection import PlacedSchedules
from snugfit.sizes import align_up

_MOST_TRADED = 20  # sizes of histories whose schedules a trade-off lists

_Limits = Mapping[str, int]  # on some pools, by name


class Fit(NamedTuple):
    scheduled: list[ScheduledModel]
    choice: PlacedSchedules

    def cycles(self, settings: Settings) -> int:
        return sum(self.choice.cycles(each.name, settings.costs) for each in self.scheduled)

    @property
    def beyond_tflm(self) -> int:
        """The bytes that it takes over what TFLite Micro would, with the same state and windows."""
        layout, models = self.choice.layout, [each.model for each in self.scheduled]
        tflm = max(each.tflm_arena for each in models) + layout.state
        return layout.workspace - tflm + sum(each.state_beyond_tflm for each in models)


def fit(models: Sequence[PreparedModel], settings: Settings) -> Fit:
    """Raises the `ShortageError` that comes nearest to fitting."""
    scheduled = [ScheduledModel(each, settings) for each in models]
    if limits := _without_overflow(models, settings):
        with suppress(ShortageError):
            return _fit(scheduled, settings, limits)
        # In an overflow pool bytes are plentiful, and it is the waits that are worth saving.
        settings = replace(settings, goal=Goal.SPEED) if settings.goal is Goal.RAM else settings
    return _fit(scheduled, settings, {})


def trade_offs(model: PreparedModel, settings: Settings) -> list[PlacedSchedules]:
    """Those of its schedules, for several sizes of its histories. One may beat another."""
    variants = [model]
    if model.histories and settings.goal is not Goal.NONE:
        sizes = model.histories.sizes
        limits = (*sizes[:: math.ceil(len(sizes) / _MOST_TRADED) or 1], -1)
        variants = [prepare_again(model, replace(settings, history_limit=n)) for n in limits]
    scheduled = [ScheduledModel(each, settings) for each in variants]
    if without_overflow := _without_overflow([model], settings):
        with suppress(ShortageError):
            return _trade_offs(scheduled, settings, without_overflow)
    return _trade_offs(scheduled, settings, {})


def _without_overflow(models: Sequence[PreparedModel], settings: Settings) -> _Limits:
    """Limits that leave the overflow pools room only for what is pinned to them."""
    pins = [pin for model in models for pin in model.boundary.pins.items()]

    def limit(pool: Pool) -> int:
        alignment = max(pool.alignment, MIN_POOL_ALIGNMENT)
        pinned = sum(align_up(x.size, alignment) for x, name in pins if name == pool.name)
        return int(min(pinned, pool.room))

    return {pool.name: limit(pool) for pool in settings.board.overflow_pools}


def _fit(scheduled: list[ScheduledModel], settings: Settings, limits: _Limits) -> Fit:
    best: Fit | None = None
    shortages: list[ShortageError] = []
    while scheduled:
        planner, cut = _planner(settings, scheduled, limits), 1
        if (
            best
            and settings.goal is Goal.SPEED
            and _least_cycles(scheduled) >= best.cycles(settings)
        ):
            break
        try:
            found = Fit(scheduled, selection.choose(scheduled, planner, settings.goal))
        except ShortageError as error:
            shortages.append(error)
        else:
            if settings.goal is Goal.SPEED:
                # Smaller histories may leave room for a much faster schedule.
                best = min(best or found, found, key=lambda each: each.cycles(settings))
            elif (cut := found.beyond_tflm) > 0:
                best = best or found
            else:
                return found
        models = _keeping_less([each.model for each in scheduled], settings, cut, planner.room)
        scheduled = [ScheduledModel(each, settings) for each in models]
    if best is None:
        raise min(shortages, key=lambda error: error.missing)
    return best


def _trade_offs(
    variants: Sequence[ScheduledModel], settings: Settings, limits: _Limits
) -> list[PlacedSchedules]:
    found, shortages = [], []
    for each in variants:
        try:
            found += selection.trade_off(each, _planner(settings, [each], limits))
        except ShortageError as error:
            shortages.append(error)
    if not found:
        raise min(shortages, key=lambda error: error.missing)
    return found


def _least_cycles(scheduled: Sequence[ScheduledModel]) -> float:
    return sum(each.scheduler.within(math.inf, spend=True).cycles for each in scheduled)


def _keeping_less(
    models: Sequence[PreparedModel], settings: Settings, cut: int, room: float
) -> list[PreparedModel]:
    """The one with the largest histories gives up so many bytes. Empty if none has any to give."""
    sizes = {x: x.histories.size for x in models if x.histories and x.histories.keeps_results}
    if not sizes:
        return []
    model, size = max(sizes.items(), key=lambda item: item[1])
    assert model.histories
    # Its smallest histories are tried before none, since the rest of its RAM may shrink with them.
    least = min(model.histories.sizes)
    limit = min(max(size - cut, least) if least < size else -1, room)
    smaller = prepare_again(model, replace(settings, history_limit=limit))
    return [smaller if each is model else each for each in models]


def _planner(settings: Settings, scheduled: Sequence[ScheduledModel], limits: _Limits) -> Planner:
    sizes = [each.state_pool_size for each in scheduled if each.model.boundary.zeroed_pool]
    return Planner(
        settings.board_with_state_pool(sum(sizes)) if sizes else settings.board,
        settings.algorithm,
        settings.time_limit,
        reuse=settings.goal is not Goal.NONE,
        overlap=Technique.OVERLAP in settings.techniques,
        allotters=tuple(backend.allot for backend in settings.backends.values()),
        closed=limits,
        stamps=True,
    )
