"""Ranks the models' schedules by real placements."""

import heapq
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from operator import attrgetter

from snugfit.board import PoolKind
from snugfit.costs import CostModel
from snugfit.estimates import Estimates
from snugfit.ir.program import Entry, Program
from snugfit.options import Goal
from snugfit.planner import Planner, ShortageError, SolvedLayout
from snugfit.schedule import Schedule, Scheduler, assemble, orientations

# Limits to try, as multiples of the least estimate: a tight schedule may pack badly.
_SLACKS = (1, 1.02, 1.06, 1.15)
_OPERATORS_PLACED = 10_000  # over all such tries, so that very large models get fewer
_UPGRADE_LIMITS = (1, 0.95, 0.8)  # as shares of a peak: scratch that fills all gaps packs badly
_SPILLED = 1.01  # a placement with so many times its schedule's cycles has met a slow pool

_Schedules = Mapping[str, Schedule]  # by the model's name


@dataclass(frozen=True)
class PlacedSchedules:
    schedules: _Schedules
    layout: SolvedLayout

    def entry(self, name: str) -> Entry:
        return next(each for each in self.layout.program.entries if each.function.name == name)

    def cycles(self, name: str, costs: CostModel) -> int:
        """With the buffers where they lie, which a schedule's own estimate can only guess."""
        return Estimates(self.layout, costs).cycles(self.entry(name))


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
    for schedule in chain(scheduler.frontier(math.inf, spend=True), _last_resorts(scheduler)):
        choice = min(trials.fitting([schedule]), key=_ram, default=None)
        if choice and (not choices or _ram(choice) < _ram(choices[-1])):
            cycles = choice.cycles(name, scheduler.costs)
            choices = [each for each in choices if each.cycles(name, scheduler.costs) < cycles]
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
            smallest = self._smallest(scheduler)
            return self._upgraded(smallest, scheduler) if smallest else self.nearest_miss()
        return self._fastest(scheduler, spend=goal is Goal.SPEED) or self.nearest_miss()

    def fitting(self, schedules: Iterable[Schedule]) -> Iterator[PlacedSchedules]:
        for schedule in schedules:
            yield from filter(None, map(self._try, orientations(schedule)))

    def nearest_miss(self) -> _Miss:
        """Constants are placed last, so a lack of room for them is all that stood in the way."""
        return min(
            self._misses, key=lambda m: (m.error.kind is not PoolKind.CONSTANT, m.error.missing)
        )

    def _fastest(self, scheduler: Scheduler, *, spend: bool) -> PlacedSchedules | None:
        """The first to fit, unless it lies in slow pools and a smaller one may be faster."""
        best, least = None, math.inf
        for schedule in _fastest_first(scheduler, _room(self._planner), spend):
            if least <= _SPILLED * schedule.cycles:
                break
            for choice in self.fitting([schedule]):
                if (cycles := choice.cycles(self._name, scheduler.costs)) < least:
                    best, least = choice, cycles
                if least <= _SPILLED * schedule.cycles:
                    return best
        return best

    def _upgraded(self, choice: PlacedSchedules, scheduler: Scheduler) -> PlacedSchedules:
        """Away from the peak there is room to spend on speed, at no cost in RAM."""
        if not scheduler.can_spend:
            return choice
        lean, cycles = choice.schedules[self._name], choice.cycles(self._name, scheduler.costs)
        upgrades = [lean.upgraded(share * lean.peak) for share in _UPGRADE_LIMITS]
        upgrades += orientations(scheduler.within(lean.peak, spend=True))
        faster = (schedule for schedule in upgrades if schedule.cycles < lean.cycles)
        for other in filter(None, map(self._try, sorted(faster, key=attrgetter("cycles")))):
            if _ram(other) <= _ram(choice) and other.cycles(self._name, scheduler.costs) < cycles:
                return other
        return choice

    def _smallest(self, scheduler: Scheduler) -> PlacedSchedules | None:
        choices = list(self.fitting([scheduler.fastest]))
        estimate = scheduler.economical().peak
        limits = (int(estimate * slack) for slack in _SLACKS)
        tight = filter(scheduler.is_affordable, scheduler.smallest_of_each)
        ways = (way for s in chain(map(scheduler.within, limits), tight) for way in orientations(s))
        for schedule in islice(
            ways, max(_OPERATORS_PLACED // len(scheduler.fastest.order.operators), 2)
        ):
            if all(schedule.peak < _ram(choice) for choice in choices):
                choices += filter(None, [self._try(schedule)])
        # To fit at all is worth more cycles than to be small is.
        return min(choices, key=_ram, default=None) or self._first_to_fit(
            chain(scheduler.frontier(estimate), scheduler.smallest_of_each)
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
        return _Miss(schedules, error)


def _room(planner: Planner) -> float:
    capacities = (pool.capacity for pool in planner.board.workspace_pools)
    return sum(math.inf if capacity is None else capacity for capacity in capacities)


def _fastest_first(scheduler: Scheduler, room: float, spend: bool) -> Iterator[Schedule]:
    """The fastest of all, and then the schedules that the pools might hold."""
    yield scheduler.within(math.inf, spend=True) if spend else scheduler.fastest
    # Scratch for speed fills the gaps that packing needs, so lean schedules stay in the running.
    modes = dict.fromkeys((spend, False))
    near = (scheduler.frontier(room * _SLACKS[-1], spend=mode) for mode in modes)
    exact = ([scheduler.within(room, spend=mode)] for mode in modes)
    yield from heapq.merge(*near, *exact, key=attrgetter("cycles"))
    yield from _last_resorts(scheduler)


def _last_resorts(scheduler: Scheduler) -> Iterator[Schedule]:
    """Of the schedules with the least peak, a slower one may pack better."""
    yield scheduler.within(scheduler.least_peak)
    yield from scheduler.smallest_of_each


def _ram(choice: PlacedSchedules) -> int:
    return choice.layout.workspace


def _fit_then_size(outcome: PlacedSchedules | _Miss) -> tuple[int, int]:
    return (
        (0, _ram(outcome)) if isinstance(outcome, PlacedSchedules) else (1, outcome.error.missing)
    )
