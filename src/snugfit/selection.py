"""Ranks the models' schedules by real placements."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice

from snugfit.board import PoolKind
from snugfit.ir.program import Program
from snugfit.options import Goal
from snugfit.planner import Planner, ShortageError, SolvedLayout
from snugfit.schedule import Schedule, Scheduler, assemble, orientations

# Limits to try, as multiples of the least estimate: a tight schedule may pack badly.
_SLACKS = (1, 1.02, 1.06, 1.15)
_OPERATORS_PLACED = 10_000  # over all such tries, so that very large models get fewer

_Schedules = Mapping[str, Schedule]  # by the model's name


@dataclass(frozen=True)
class PlacedSchedules:
    schedules: _Schedules
    layout: SolvedLayout


@dataclass(frozen=True)
class _Miss:
    schedules: _Schedules
    error: ShortageError


def choose(schedulers: Mapping[str, Scheduler], planner: Planner, goal: Goal) -> PlacedSchedules:
    """Ranking always counts its work. Only the winner is searched by the clock."""
    counted = replace(planner, time_limit=None)
    alone = [_Trials(name, counted, {}).best(each, goal) for name, each in schedulers.items()]
    best = alone[0]
    if len(alone) > 1:
        together = {name: found for each in alone for name, found in each.schedules.items()}
        best = _place(together, counted)
        if isinstance(best, _Miss) and all(isinstance(each, PlacedSchedules) for each in alone):
            best = _make_room(schedulers, counted, goal)
    if planner.time_limit is not None:
        best = min(_place(best.schedules, planner), best, key=_fit_then_size)
    if isinstance(best, _Miss):
        raise best.error
    return best


def trade_off(name: str, scheduler: Scheduler, planner: Planner) -> list[PlacedSchedules]:
    """The schedules that fit and that no other beats in both RAM and speed, fastest first."""
    trials = _Trials(name, replace(planner, time_limit=None), {})
    choices: list[PlacedSchedules] = []
    for schedule in scheduler.frontier(scheduler.fastest.peak):
        choice = min(trials.fitting([schedule]), key=_ram, default=None)
        if choice and (not choices or _ram(choice) < _ram(choices[-1])):
            choices.append(choice)
    if not choices:
        raise trials.nearest_miss().error
    return choices


def _make_room(
    schedulers: Mapping[str, Scheduler], planner: Planner, goal: Goal
) -> PlacedSchedules | _Miss:
    """Models that fit alone may not fit beside each other's state.

    All start at their smallest, and then each in turn takes what the others leave.
    """
    smallest = {n: trade_off(n, each, planner)[-1].schedules[n] for n, each in schedulers.items()}
    best = _place(smallest, planner)
    for name, scheduler in schedulers.items():
        if isinstance(best, PlacedSchedules):
            better = _Trials(name, planner, best.schedules).best(scheduler, goal)
            best = better if isinstance(better, PlacedSchedules) else best
    return best


class _Trials:
    """Places one model's schedules, beside those that the other models have in `company`."""

    def __init__(self, name: str, planner: Planner, company: _Schedules) -> None:
        self._name = name
        self._planner = planner
        self._company = company
        self._tried: set[Schedule] = set()
        self._misses: list[_Miss] = []

    def best(self, scheduler: Scheduler, goal: Goal) -> PlacedSchedules | _Miss:
        if goal is Goal.RAM:
            return self._smallest(scheduler) or self.nearest_miss()
        fastest_first = chain([scheduler.fastest], _smaller(scheduler, self._planner))
        return self._first_to_fit(fastest_first) or self.nearest_miss()

    def fitting(self, schedules: Iterable[Schedule]) -> Iterator[PlacedSchedules]:
        for schedule in schedules:
            yield from filter(None, map(self._try, orientations(schedule)))

    def nearest_miss(self) -> _Miss:
        return min(self._misses, key=lambda miss: miss.error.missing)

    def _smallest(self, scheduler: Scheduler) -> PlacedSchedules | None:
        choices = list(self.fitting([scheduler.fastest]))
        estimate = scheduler.economical().peak
        limits = (int(estimate * slack) for slack in _SLACKS)
        ways = (way for limit in limits for way in orientations(scheduler.within(limit)))
        for schedule in islice(
            ways, max(_OPERATORS_PLACED // len(scheduler.fastest.order.operators), 2)
        ):
            if all(schedule.peak < _ram(choice) for choice in choices):
                choices += filter(None, [self._try(schedule)])
        # To fit at all is worth more instructions than to be small is.
        return min(choices, key=_ram, default=None) or self._first_to_fit(
            scheduler.frontier(estimate)
        )

    def _first_to_fit(self, schedules: Iterable[Schedule]) -> PlacedSchedules | None:
        return next(self.fitting(schedules), None)

    def _try(self, schedule: Schedule) -> PlacedSchedules | None:
        if schedule in self._tried:
            return None
        self._tried.add(schedule)
        outcome = _place({**self._company, self._name: schedule}, self._planner)
        if isinstance(outcome, PlacedSchedules):
            return outcome
        self._misses.append(outcome)
        return None


def _place(schedules: _Schedules, planner: Planner) -> PlacedSchedules | _Miss:
    program = Program(tuple(assemble(name, schedule) for name, schedule in schedules.items()))
    try:
        return PlacedSchedules(schedules, planner.place(program))
    except ShortageError as error:
        if error.kind is PoolKind.CONSTANT:  # which no schedule changes
            raise
        return _Miss(schedules, error)


def _smaller(scheduler: Scheduler, planner: Planner) -> Iterator[Schedule]:
    """The schedules that the pools might hold, fastest first."""
    capacities = [pool.capacity for pool in planner.board.workspace_pools]
    room = scheduler.fastest.peak if None in capacities else sum(filter(None, capacities))
    frontier = scheduler.frontier(scheduler.fastest.peak)
    near = [schedule for schedule in frontier if schedule.peak <= room * _SLACKS[-1]]
    yield from sorted([*near, scheduler.within(room)], key=lambda schedule: schedule.instructions)


def _ram(choice: PlacedSchedules) -> int:
    return choice.layout.workspace


def _fit_then_size(outcome: PlacedSchedules | _Miss) -> tuple[int, int]:
    return (
        (0, _ram(outcome)) if isinstance(outcome, PlacedSchedules) else (1, outcome.error.missing)
    )
