"""Schedules and places prepared models, with smaller histories for as long as they take too much.

The scheduler weighs only what lives within a run. So where a plan with a hop does not fit, or by
default needs more RAM than TFLite Micro, the models are prepared again to keep less.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from snugfit import selection
from snugfit.board import PoolKind
from snugfit.options import Goal, Settings
from snugfit.planner import Planner, ShortageError
from snugfit.preparation import PreparedModel, prepare_again
from snugfit.schedule import Technique
from snugfit.scheduling import ScheduledModel
from snugfit.selection import PlacedSchedules

_LEAST_CUT = 0.05  # of the histories' bytes, from one try to the next
_TRADE_OFF_CUT = 0.3

Fit = tuple[list[ScheduledModel], PlacedSchedules]


def fit(models: Sequence[PreparedModel], settings: Settings) -> Fit:
    """Raises the `ShortageError` that comes nearest to fitting."""
    first: Fit | None = None
    shortages: list[ShortageError] = []
    while models:
        scheduled = [ScheduledModel(each, settings) for each in models]
        try:
            choice = selection.choose(scheduled, _planner(settings, scheduled), settings.goal)
        except ShortageError as error:
            shortages.append(error)
            excess = error.missing if error.kind is PoolKind.WORKSPACE else math.inf
        else:
            tflm = max(each.tflm_arena for each in models)
            tflm += choice.layout.state - sum(each.state_beyond_tflm for each in models)
            excess = choice.layout.workspace - tflm
            if excess <= 0 or settings.goal is not Goal.RAM:
                return scheduled, choice
            first = first or (scheduled, choice)
        models = _keeping_less(models, settings, excess)
    if first is None:
        raise min(shortages, key=lambda error: error.missing)
    return first


def trade_offs(model: PreparedModel, settings: Settings) -> Iterator[PlacedSchedules]:
    """Those of its schedules, for a few sizes of its histories. One may beat another."""
    models: Sequence[PreparedModel] = [model]
    if model.histories and settings.goal is Goal.RAM:
        models = [prepare_again(model, replace(settings, goal=Goal.SPEED))]
    found, shortages = False, []
    while models:
        scheduled = ScheduledModel(models[0], settings)
        try:
            yield from selection.trade_off(scheduled, _planner(settings, [scheduled]))
            found = True
        except ShortageError as error:
            shortages.append(error)
        size = models[0].histories.size if models[0].histories else 0
        models = _keeping_less(models, settings, _TRADE_OFF_CUT * size)
    if not found:
        raise min(shortages, key=lambda error: error.missing)


def _keeping_less(
    models: Sequence[PreparedModel], settings: Settings, excess: float
) -> list[PreparedModel]:
    """The one with the largest histories gives up so many bytes. Empty if none has any to give."""
    sizes = {x: x.histories.size for x in models if x.histories and x.histories.keeps_results}
    if not sizes:
        return []
    model, size = max(sizes.items(), key=lambda item: item[1])
    assert model.histories
    # Its smallest histories are tried before none, since the rest of its RAM may shrink with them.
    least = min(each for each in (*model.histories.sizes, size))
    limit = max(size - max(excess, _LEAST_CUT * size), least) if least < size else -1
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
