"""Schedulers that do without something, and yet may need less RAM than the model's own.

A technique can cost RAM in three ways. It may change the graph or its order for the worse. It may
make the fastest schedule faster, so that a small one is no longer affordable beside it. And its
ties and overlaps may pack badly. A ring for a streamed port can cost more than the port stored
whole. Scheduling again for each is slow, so this keeps to the rivals that have a chance.
"""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from snugfit.schedule import MAX_SLOWDOWN, SAVING_CYCLES, Schedule, Scheduler, Technique
from snugfit.scheduling import ScheduledModel

# Those that sway which order is tried. But for these and those that save cycles, a technique only
# adds to what the search can choose, and so never raises its estimate.
_ORDERING = {Technique.ORDER, Technique.VIEWS, Technique.IN_PLACE}
_MOST_OPERATORS = 64  # a larger model is scheduled again only for its order and its ports
_SPREAD = 3  # where one schedule was overestimated, its like may be by so many times as much
_NEAR_PEAK = 0.5  # groups under this share of the RAM have little say in how a schedule packs


@dataclass(frozen=True)
class Mark:
    """What a rival has to beat, in bytes of workspace without the state."""

    placed: int
    estimated: int  # the most that a rival's estimate can be, for it to have a chance

    @classmethod
    def set_by(cls, schedule: Schedule, placed: int) -> "Mark":
        excess = schedule.peak - placed
        return cls(placed, placed + _SPREAD * excess if excess > 0 else placed - 1)


def rivals(model: ScheduledModel, mark: Mark) -> Iterator[Scheduler]:
    """None for a model that keeps results from run to run, whose RAM is mostly in those."""
    if (histories := model.model.histories) and histories.keeps_results:
        return
    seen = [_outline(model.scheduler, mark)]
    for rival in _contenders(model, mark):
        if (ceiling := model.ceiling(rival)) < math.inf and not rival.affords(ceiling):
            if rival.reaches(mark.estimated):
                yield rival  # which will go beyond what it can afford, to match TFLite Micro
        elif rival.affords(mark.estimated) and (outline := _outline(rival, mark)) not in seen:
            seen.append(outline)
            yield rival


def _contenders(model: ScheduledModel, mark: Mark) -> Iterator[Scheduler]:
    yield from _lacking_one(model, model.scheduler, mark)
    if any(size < mark.placed for size in model.streamed_sizes):
        yield model.storing
        yield from _lacking_one(model, model.storing, mark)


def _lacking_one(model: ScheduledModel, scheduler: Scheduler, mark: Mark) -> Iterator[Scheduler]:
    """None once the user has switched a technique off: that is to find faults, not to save RAM."""
    forms, graph = model.model.forms, scheduler.fastest.order.graph
    if model.techniques != {*Technique} or mark.placed <= graph.least_for_ports:
        return
    earlier = {Technique.FOLDING: [forms.unfolded], Technique.PRUNING: [forms.folded]}
    suspects = _suspects(model, scheduler, mark) - model.idle
    for each in filter(suspects.__contains__, Technique):
        yield model.scheduler_for(
            model.techniques - {each}, earlier.get(each), stores_streamed=graph.stores_streamed
        )


def _suspects(model: ScheduledModel, scheduler: Scheduler, mark: Mark) -> set[Technique]:
    form = scheduler.fastest.order.graph.form
    if len(form.operators) > _MOST_OPERATORS:
        return {Technique.ORDER}
    forks = len(form.inputs) > 1 or any(
        len(readers) > 1 for tensor, readers in form.consumers.items() if tensor.data is None
    )
    suspects = _ORDERING if forks else {Technique.ORDER}
    if scheduler.economical().peak < mark.placed:  # it packs badly
        return {*Technique}
    smaller = scheduler.by_rows.within(mark.estimated)
    # No rival can afford more than one without any technique.
    if smaller.peak > mark.estimated or smaller.cycles > MAX_SLOWDOWN * model.plain.fastest.cycles:
        return suspects
    return suspects | SAVING_CYCLES


def _outline(scheduler: Scheduler, mark: Mark) -> set[Hashable]:
    """What its likeliest schedules do near their peaks. Those that do the same pack the same."""
    outline: set[Hashable] = set()
    tight = filter(scheduler.is_affordable, scheduler.by_rows.smallest_of_each)
    for schedule in (scheduler.economical(), *tight):
        for group in schedule.groups:
            if group.peak > _NEAR_PEAK * mark.placed:
                operators = schedule.order.operators[group.start : group.stop]
                stages = ((x.operator.source, bool(x.parts), x.control) for x in operators)
                in_place = group.band is None and bool(group.chosen[0].overwritable)
                outline.add((group.peak, group.lean_peaks, group.band, in_place, *stages))
    return outline
