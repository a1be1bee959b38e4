"""The built-in algorithms, and the look-up of plug-ins."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points

from snugfit.errors import InputError
from snugfit.solver import _core
from snugfit.solver._controls import Search
from snugfit.solver._encoding import Encoding, encode
from snugfit.solver._failure import slots_that_fit
from snugfit.solver._problem import Problem, Slot
from snugfit.solver._validate import require_known, suggestion

Algorithm = Callable[[Problem, int], Mapping[str, Slot]]
"""Takes a problem and its memory pressure, and gives every buffer a slot."""

_ENTRY_POINT_GROUP = "snugfit.algorithms"
SEARCH_LONGER = "search for longer with a time limit"
_TRY_SEARCH = "try the algorithm 'search'"


@dataclass(frozen=True)
class BuiltIn:
    """An algorithm of the core. Plug-ins can call it like any other `Algorithm`."""

    search: Callable[[_core.Instance, _core.SearchControls], _core.Placement]
    remedy: str = _TRY_SEARCH

    def place(self, encoding: Encoding, run: Search) -> _core.Placement:
        return run.watch(lambda controls: self.search(encoding.instance, controls))

    def __call__(self, problem: Problem, pressure: int) -> Mapping[str, Slot]:
        encoding = encode(problem)
        return slots_that_fit(encoding, self.place(encoding, Search()), Search(), self.remedy)


_BUILT_IN = {
    "search": BuiltIn(_core.search, remedy=SEARCH_LONGER),
    "greedy_by_size": BuiltIn(lambda instance, _: _core.greedy_by_size(instance)),
    "greedy_by_conflicts": BuiltIn(lambda instance, _: _core.greedy_by_conflicts(instance)),
    "hill_climb": BuiltIn(_core.hill_climb),
}


def algorithm_names() -> tuple[str, ...]:
    """The built-in algorithms, then the installed plug-ins."""
    plug_ins = entry_points(group=_ENTRY_POINT_GROUP).names - _BUILT_IN.keys()
    return (*_BUILT_IN, *sorted(plug_ins))


def find_algorithm(name: str) -> Algorithm:
    """The built-in algorithm or the entry point in `snugfit.algorithms` that has this name."""
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    for entry_point in entry_points(group=_ENTRY_POINT_GROUP, name=name):
        try:
            algorithm: Algorithm = entry_point.load()
        except Exception as error:
            raise InputError(
                f"The algorithm {name!r} ({entry_point.value}) failed to load: "
                f"{type(error).__name__}: {error}. Repair or reinstall its package."
            ) from error
        return algorithm
    known = algorithm_names()
    raise InputError(
        f"Unknown algorithm {name!r}.{suggestion(name, known)} "
        f"The known ones are {', '.join(known)}."
    )


def first_fit(problem: Problem, order: Sequence[str]) -> dict[str, Slot]:
    """Give each buffer in turn the lowest free offset in its first candidate pool that has room.

    Tied buffers are placed together when the first of them comes up. Buffers that `order` leaves
    out follow in the problem's order. Raises NoPlacementError if one fits nowhere.
    """
    encoding = encode(problem)
    group_of = {
        member.buffer.id: number
        for number, group in enumerate(encoding.groups)
        for member in group.members
    }
    require_known("The order", "buffer", order, group_of)
    ids = [*order, *(buffer.id for buffer in problem.buffers)]
    groups = list(dict.fromkeys(group_of[name] for name in ids))
    return slots_that_fit(
        encoding, _core.first_fit(encoding.instance, groups), Search(), _TRY_SEARCH
    )
