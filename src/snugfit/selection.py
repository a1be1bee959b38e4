"""Ranks a model's schedules by real placements."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from snugfit.board import PoolKind
from snugfit.ir.layout import Layout
from snugfit.ir.program import Program
from snugfit.options import Goal
from snugfit.planner import Planner, ShortageError
from snugfit.schedule import Partition, Scheduler, assemble

# Limits to try, as multiples of the least estimate: a tight schedule may pack badly.
_SLACKS = (1, 1.02, 1.06, 1.15)


@dataclass(frozen=True)
class Choice:
    schedule: Partition
    program: Program  # before placement
    layout: Layout


def choose(name: str, scheduler: Scheduler, planner: Planner, goal: Goal) -> Choice:
    """Ranking always counts its work. Only the winner is searched by the clock."""
    trials = _Trials(name, replace(planner, time_limit=None))
    if goal is Goal.RAM:
        choice = trials.smallest(scheduler)
    else:
        choice = trials.first_to_fit(chain([scheduler.fastest], _smaller(scheduler, planner)))
    if choice is None:
        schedule, error = trials.nearest_miss()
        if planner.time_limit is None:
            raise error
        program = Program((assemble(name, schedule),))
        return Choice(schedule, program, planner.place(program))
    if planner.time_limit is not None:
        return replace(choice, layout=planner.place(choice.program))
    return choice


def trade_off(name: str, scheduler: Scheduler, planner: Planner) -> list[Choice]:
    """The schedules that fit and that no other beats in both RAM and speed, fastest first."""
    trials = _Trials(name, replace(planner, time_limit=None))
    choices: list[Choice] = []
    for schedule in scheduler.frontier(scheduler.fastest.peak):
        choice = min(trials.fitting([schedule]), key=_ram, default=None)
        if choice and (not choices or _ram(choice) < _ram(choices[-1])):
            choices.append(choice)
    if not choices:
        raise trials.nearest_miss()[1]
    return choices


class _Trials:
    def __init__(self, name: str, planner: Planner) -> None:
        self._name = name
        self._planner = planner
        self._tried: set[Partition] = set()
        self._misses: list[tuple[Partition, ShortageError]] = []

    def smallest(self, scheduler: Scheduler) -> Choice | None:
        choices = list(self.fitting([scheduler.fastest]))
        estimate = scheduler.frugal().peak
        for slack in _SLACKS:
            for schedule in scheduler.within(int(estimate * slack)).orientations():
                if all(schedule.peak < _ram(choice) for choice in choices):
                    choices += filter(None, [self._place(schedule)])
        # To fit at all is worth more instructions than to be small is.
        return min(choices, key=_ram, default=None) or self.first_to_fit(
            scheduler.frontier(estimate)
        )

    def first_to_fit(self, schedules: Iterable[Partition]) -> Choice | None:
        return next(self.fitting(schedules), None)

    def fitting(self, schedules: Iterable[Partition]) -> Iterator[Choice]:
        for schedule in schedules:
            yield from filter(None, map(self._place, schedule.orientations()))

    def nearest_miss(self) -> tuple[Partition, ShortageError]:
        return min(self._misses, key=lambda miss: miss[1].missing)

    def _place(self, schedule: Partition) -> Choice | None:
        if schedule in self._tried:
            return None
        self._tried.add(schedule)
        program = Program((assemble(self._name, schedule),))
        try:
            return Choice(schedule, program, self._planner.place(program))
        except ShortageError as error:
            if error.kind is PoolKind.CONSTANT:  # which no schedule changes
                raise
            self._misses.append((schedule, error))
            return None


def _smaller(scheduler: Scheduler, planner: Planner) -> Iterator[Partition]:
    """The schedules that the pools might hold, fastest first."""
    capacities = [pool.capacity for pool in planner.board.workspace_pools]
    room = scheduler.fastest.peak if None in capacities else sum(filter(None, capacities))
    frontier = scheduler.frontier(scheduler.fastest.peak)
    near = [schedule for schedule in frontier if schedule.peak <= room * _SLACKS[-1]]
    yield from sorted([*near, scheduler.within(room)], key=lambda schedule: schedule.instructions)


def _ram(choice: Choice) -> int:
    return choice.layout.workspace
