"""Finds the order of operators with the fewest bytes live at its peak.

What is live depends only on the set of operators done, so the search goes through those sets by
size, keeping the best way to reach each. That is exact until a level has more sets than the budget
allows; from there on it keeps the most promising, as a beam. A beam is short-sighted, so it starts
from the better of two whole orders: the file's, and the one that makes each tensor on demand.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from snugfit.ir.buffer import Buffer
from snugfit.ir.tensor import Tensor
from snugfit.schedule.lowered import LoweredGraph, LoweredOperator

_BUDGET = 20_000  # states expanded, beyond a couple for each operator
_WIDEST = 2_000  # states kept on a level
_CHOICES = (
    6  # ready operators tried from each end of the order: the oldest, and their latest readers
)


class _State(NamedTuple):
    peak: int
    live: int
    done: int  # sets of operators are bit masks
    ready: int
    last: int = -1  # the number of the last one done
    before: "_State | None" = None


def lowest_peak_order(graph: LoweredGraph) -> tuple[LoweredOperator, ...]:
    """The file's own order wins ties."""
    starts = dict.fromkeys((graph.operators, _on_demand(graph.operators)))
    search = min((_OrderSearch(graph, each) for each in starts), key=lambda each: each.given.peak)
    operators = search.operators

    level, budget = [search.start], _BUDGET
    for remaining in range(len(operators), 0, -1):
        reached: dict[int, _State] = {}
        for state in level:
            for number in _choices(state.ready):
                budget -= 1
                new = search.after(state, number)
                if new.peak < reached.get(new.done, search.given).peak:
                    reached[new.done] = new
        if not reached:
            return operators
        width = min(max(budget // min(remaining * 4, 256), 2), _WIDEST)
        level = sorted(reached.values(), key=search.promise)[:width]

    order, state = [], level[0]
    while state.before is not None:
        order.append(operators[state.last])
        state = state.before
    return tuple(reversed(order))


def delay_views(order: Sequence[LoweredOperator]) -> tuple[LoweredOperator, ...]:
    """A view costs nothing, so it can wait for its first reader instead of splitting a stream.

    One that no stream can hold, such as of a gate, comes before the stream that reads it.
    """
    waiting: dict[Buffer, LoweredOperator] = {}
    result: list[LoweredOperator] = []
    stream: list[LoweredOperator] = []  # the last operators, as far back as they run by rows
    for operator in order:
        if operator.parts:
            waiting[operator.outputs[0]] = operator
            continue
        path = [operator]
        while path:
            needed = next((buffer for buffer in path[-1].inputs if buffer in waiting), None)
            if needed:
                path.append(waiting.pop(needed))
            elif _runs_by_rows(ready := path.pop()):
                stream.append(ready)
            elif _runs_by_rows(operator) and not _reads_any(ready, stream):
                result.append(ready)
            else:
                result += [*stream, ready]
                stream.clear()
    return (*result, *stream, *waiting.values())


def _runs_by_rows(operator: LoweredOperator) -> bool:
    return any(candidate.footprint for candidate in operator.candidates)


def _reads_any(reader: LoweredOperator, producers: Sequence[LoweredOperator]) -> bool:
    return any(buffer in reader.inputs for each in reversed(producers) for buffer in each.outputs)


def _needs(operators: Sequence[LoweredOperator]) -> list[set[int]]:
    """For each operator, the earlier ones that it must follow.

    The users of one variable keep their order. Any other effect keeps its place among them all.
    Nothing passes an operator that may halt.
    """
    producers = {buffer: n for n, operator in enumerate(operators) for buffer in operator.outputs}
    needs: list[set[int]] = []
    last_user: dict[Tensor, int] = {}
    last_effect: set[int] = set()
    last_halt = -1
    for number, lowered in enumerate(operators):
        operator = lowered.operator
        own = {producers[buffer] for buffer in lowered.inputs if buffer in producers}
        variables = [tensor for tensor in operator.inputs + operator.outputs if tensor.variable]
        if replace(operator, inputs=()).has_effects:
            own |= {*last_effect, *last_user.values()}
            last_user, last_effect = {}, {number}
        elif variables:
            own |= last_effect | {last_user[each] for each in variables if each in last_user}
            last_user |= dict.fromkeys(variables, number)
        if last_halt >= 0:
            own.add(last_halt)
        if operator.may_halt:
            own.update(range(last_halt + 1, number))
            last_halt = number
        needs.append(own)
    return needs


def _on_demand(operators: Sequence[LoweredOperator]) -> tuple[LoweredOperator, ...]:
    """Depth first from the last results, and the longest chain first, so that little waits."""
    needs = _needs(operators)
    depths: list[int] = []
    for own in needs:
        depths.append(1 + max((depths[earlier] for earlier in own), default=0))
    needed = set[int]().union(*needs)
    pending = [number for number in reversed(range(len(operators))) if number not in needed]
    done: dict[int, None] = {}
    while pending:
        if missing := needs[pending[-1]].difference(done):
            pending += sorted(missing, key=lambda number: (depths[number], -number))
        else:
            done[pending.pop()] = None
    return tuple(operators[number] for number in done)


class _OrderSearch:
    """Operators go by their numbers in a `given` order."""

    def __init__(self, graph: LoweredGraph, operators: tuple[LoweredOperator, ...]) -> None:
        self._graph, self.operators = graph, operators
        storage, needs = graph.storage, _needs(operators)
        self._enables = defaultdict(list)
        self._users: defaultdict[Buffer, int] = defaultdict(int)
        for number, operator in enumerate(operators):
            for earlier in needs[number]:
                self._enables[earlier].append(number)
            for buffer in operator.inputs + operator.outputs:
                self._users[storage(buffer)] |= 1 << number
        self._needs = [sum(1 << earlier for earlier in own) for own in needs]
        self._lasting = set(map(storage, graph.lasting))

        inputs = sum(map(graph.room, graph.inputs))
        live = sum(graph.room(b) for b in graph.inputs if not self._dead(b, 0))
        ready = sum(1 << number for number, own in enumerate(needs) if not own)
        self.start = _State(inputs, live, 0, ready)
        # No order goes below this, so lower peaks on the way are no reason to prefer a state.
        self._floor = max(
            (sum(map(graph.room, operator.inputs)) for operator in operators if not operator.parts),
            default=0,
        )
        self.given = reduce(self.after, range(len(operators)), self.start)

    def promise(self, state: _State) -> tuple[int, int]:
        return max(state.peak, self._floor), state.live

    def after(self, state: _State, number: int) -> _State:
        graph, done = self._graph, state.done | 1 << number
        operator = self.operators[number]
        fastest = operator.candidates[0]
        used = set(map(graph.storage, operator.inputs + operator.outputs))
        dying = {buffer for buffer in used if self._dead(buffer, done)}
        born = sum(graph.room(b) for b in operator.outputs if graph.storage(b) is b)
        in_place = operator.parts or any(graph.storage(b) in dying for b in fastest.overwritable)
        peak = state.live + (0 if in_place else born + fastest.scratch)
        ready = state.ready ^ 1 << number
        for later in self._enables[number]:
            if done & self._needs[later] == self._needs[later]:
                ready |= 1 << later
        live = state.live + born - sum(map(graph.room, dying))
        return _State(max(state.peak, peak), live, done, ready, number, state)

    def _dead(self, buffer: Buffer, done: int) -> bool:
        users = self._users[buffer]
        return buffer not in self._lasting and users & done == users


def _choices(ready: int) -> Iterator[int]:
    for turn in range(min(ready.bit_count(), 2 * _CHOICES)):
        number = (ready & -ready if turn < _CHOICES else ready).bit_length() - 1
        yield number
        ready ^= 1 << number
