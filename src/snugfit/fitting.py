"""Schedules and places prepared models, with smaller histories for as long as they take too much.

The scheduler weighs only what lives within a run. So where a plan with a hop does not fit, or by
default needs more RAM than TFLite Micro, the models are prepared again to keep less.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from snugfit import selection
from snugfit.options import Goal, Settings
from snugfit.planner import Planner, ShortageError
from snugfit.preparation import PreparedModel, prepare_again
from snugfit.schedule import Technique
from snugfit.scheduling import ScheduledModel
from snugfit.selection import PlacedSchedules

_MOST_TRADED = 20  # sizes of histories whose schedules a trade-off lists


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
    best: Fit | None = None
    shortages: list[ShortageError] = []
    while models:
        scheduled, cut = [ScheduledModel(each, settings) for each in models], 1
        if (
            best
            and settings.goal is Goal.SPEED
            and _least_cycles(scheduled) >= best.cycles(settings)
        ):
            break
        try:
            found = Fit(
                scheduled, selection.choose(scheduled, _planner(settings, scheduled), settings.goal)
            )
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
        models = _keeping_less(models, settings, cut)
    if best is None:
        raise min(shortages, key=lambda error: error.missing)
    return best


def trade_offs(model: PreparedModel, settings: Settings) -> Iterator[PlacedSchedules]:
    """Those of its schedules, for several sizes of its histories. One may beat another."""
    variants = [model]
    if model.histories and settings.goal is not Goal.NONE:
        sizes = model.histories.sizes
        limits = (*sizes[:: math.ceil(len(sizes) / _MOST_TRADED) or 1], -1)
        variants = [prepare_again(model, replace(settings, history_limit=n)) for n in limits]
    shortages = []
    for scheduled in (ScheduledModel(each, settings) for each in variants):
        try:
            yield from selection.trade_off(scheduled, _planner(settings, [scheduled]))
        except ShortageError as error:
            shortages.append(error)
    if len(shortages) == len(variants):
        raise min(shortages, key=lambda error: error.missing)


def _least_cycles(scheduled: Sequence[ScheduledModel]) -> float:
    return sum(each.scheduler.within(math.inf, spend=True).cycles for each in scheduled)


def _keeping_less(
    models: Sequence[PreparedModel], settings: Settings, cut: int
) -> list[PreparedModel]:
    """The one with the largest histories gives up so many bytes. Empty if none has any to give."""
    sizes = {x: x.histories.size for x in models if x.histories and x.histories.keeps_results}
    if not sizes:
        return []
    model, size = max(sizes.items(), key=lambda item: item[1])
    assert model.histories
    # Its smallest histories are tried before none, since the rest of its RAM may shrink with them.
    least = min(model.histories.sizes)
    limit = min(max(size - cut, least) if least < size else -1, selection.room_of(settings.board))
    smaller = prepare_again(model, replace(settings, history_limit=limit))
    return [smaller if each is model else each for each in models]


def _planner(settings: Settings, scheduled: Sequence[ScheduledModel]) -> Planner:
    sizes = [each.state_pool_size for each in scheduled if each.model.boundary.zeroed_pool]
    return Planner(
        settings.board_with_state_pool(sum(sizes)) if sizes else settings.board,
        settings.algorithm,
        settings.time_limit,
        reuse=settings.goal is not Goal.NONE,
        overlap=Technique.OVERLAP in settings.techniques,
        allotters=tuple(backend.allot for backend in settings.backends.values()),
    )
