"""Rematerialization: computes a tensor a second time, in place of keeping it while it waits.

Streaming stores no tensor whole, except at a *barrier*, where rows that are done must wait for
all the others. A squeeze-excite block has one at its mean, and a U-Net where it turns upward. What
waits there can be dropped if smaller tensors, from which it follows, wait in its place.

The operators are visited in order. Each barrier drops tensors until what it holds is within a
limit, and a reader that misses a tensor has its producers repeated just before it. A repeat has
the same constants as the original, so they are stored once.
"""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, replace
from functools import cache
from operator import attrgetter

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Tensor
from snugfit.passes.dead_code import remove_dead_code
from snugfit.passes.rows import (
    accumulates_rows,
    is_movable,
    port_bytes,
    scatters_rows,
    window_bytes,
)

_DEEPEST = 12  # operators that are repeated for one tensor
_MOST_WEIGHED = 16  # of the tensors that wait, for each drop
_STEP = 0.9  # each limit that is tried is at most this share of the last
_PATIENCE = 3  # limits in a row that may bring nothing
# Shares of the model's cycles. The first leaves room for streaming in the default's slowdown.
_BUDGETS = (0.1, 0.35, math.inf)


Dropped = Mapping[Operator, Set[Tensor]]  # by the barrier after that operator


@dataclass(frozen=True)
class _Outcome:
    dropped: Dropped
    held: int  # the most bytes that wait at any barrier
    cycles: float  # of the repeats


def choose_drops(
    graph: Graph,
    device: str,
    keep: Set[Tensor],
    resident: Set[Tensor],
    cycles_of: Callable[[Operator], float],
) -> list[Dropped]:
    """A few choices that hold ever less and take ever longer. Most graphs have none.

    Only the device's operators are repeated, and none that uses a tensor in `keep`. Those in
    `resident` are in memory anyway, or in the caller's, so to hold them costs nothing.
    """
    cycles_of = cache(cycles_of)

    def within(limit: float) -> _Outcome:
        return _Sweep(graph, device, keep, resident, cycles_of).within(limit)

    floor = port_bytes(graph, resident)
    ladder = [within(math.inf)]
    limit = float(ladder[0].held)
    # A limit may fail where a lower one succeeds, by which an earlier barrier keeps more sources.
    while limit > max(floor, _STEP**_PATIENCE * ladder[-1].held):
        limit = max(_STEP * min(limit, ladder[-1].held), floor)
        if (found := within(limit)).held < ladder[-1].held:
            # The other barriers need not go below the one that missed the limit.
            options = [found, within(found.held)] if found.held > limit else [found]
            ladder.append(min(options, key=lambda each: (each.held, each.cycles)))

    worthwhile = [each for each in ladder if each.held < _STEP * ladder[0].held]
    total = sum(map(cycles_of, graph.operators)) if worthwhile else 0
    chosen: list[_Outcome] = []
    for budget in _BUDGETS:
        affordable = [each for each in worthwhile if each.cycles / budget <= total]
        if affordable and (not chosen or affordable[-1].held < _STEP * chosen[-1].held):
            chosen.append(affordable[-1])
    return [each.dropped for each in chosen]


def recompute(graph: Graph, dropped: Dropped) -> Graph:
    """Repeats the producers of what is dropped, wherever it is read again."""
    if not dropped:
        return graph
    operators: list[Operator] = []
    missing: set[Tensor] = set()
    copies: dict[Tensor, Tensor] = {}
    versions: Counter[Tensor] = Counter()
    for operator in graph.operators:
        for producer in _producers_of(graph, operator.inputs, missing.__contains__):
            result = producer.output
            missing.remove(result)
            versions[result] += 1
            name = f"{result.name}:repeat{versions[result]}"
            copies[result] = replace(result, name=name, index=None, excerpt=None)
            operators.append(producer.substituted(copies))
        # An operator that stays the same object is lowered once for all forms.
        is_same = copies.keys().isdisjoint(operator.inputs)
        operators.append(operator if is_same else operator.substituted(copies))
        missing |= dropped.get(operator, set())
    return remove_dead_code(replace(graph, operators=tuple(operators)))


@dataclass(frozen=True)
class _Drop:
    """A way to do without a tensor."""

    tensor: Tensor
    sources: tuple[Tensor, ...]  # that must be held in its place
    rings: int  # bytes that the repeats need, as they stream
    saved: int
    cycles: float


class _Sweep:
    def __init__(
        self,
        graph: Graph,
        device: str,
        keep: Set[Tensor],
        resident: Set[Tensor],
        cycles_of: Callable[[Operator], float],
    ) -> None:
        self._graph = graph
        self._device, self._keep = device, keep
        self._resident = resident
        self._cycles_of = cycles_of
        self._outputs = set(graph.outputs)
        self._present = set(graph.inputs)  # held at the last barrier, or computed since

    def within(self, limit: float) -> _Outcome:
        """A barrier that cannot keep within the limit comes as near as it can."""
        graph, most, cycles = self._graph, 0, 0.0
        dropped: dict[Operator, set[Tensor]] = {}
        awaited = dict.fromkeys(graph.inputs)  # by an operator to come, or as an output
        for operator, is_barrier in zip(graph.operators, _barriers(graph), strict=True):
            for repeat in self._repeats(operator.inputs):
                self._present.add(repeat.output)
                cycles += self._cycles_of(repeat)
            self._present.update(operator.outputs)
            awaited |= dict.fromkeys(operator.outputs)
            for tensor in operator.inputs + operator.outputs:
                if graph.consumers[tensor][-1:] in ([], [operator]) and tensor not in self._outputs:
                    awaited.pop(tensor, None)
            if is_barrier:
                before = self._present
                most = max(most, self._pass_barrier(awaited, limit))
                dropped[operator] = before - self._present
        return _Outcome(dropped, most, cycles)

    def _pass_barrier(self, awaited: Iterable[Tensor], limit: float) -> int:
        """Leaves present only what is held, and gives its bytes."""
        read = (tensor for repeat in self._repeats(awaited) for tensor in repeat.inputs)
        held = dict.fromkeys(t for t in (*awaited, *read) if t in self._present)
        size = _bytes(held.keys() - self._resident)
        rings = 0  # of one chain of repeats at a time
        while (excess := size + rings - limit) > 0:
            largest = heapq.nlargest(_MOST_WEIGHED, held, key=attrgetter("size"))
            drops = (drop for tensor in largest for drop in self._drops(tensor, held.keys()))
            gains = {drop: drop.saved - max(drop.rings - rings, 0) for drop in drops}
            useful = [drop for drop, gain in gains.items() if gain > 0]
            if not useful:
                break
            best = min(useful, key=lambda drop: drop.cycles / min(gains[drop], excess))
            del held[best.tensor]
            held |= dict.fromkeys(best.sources)
            size, rings = size - best.saved, max(rings, best.rings)
        self._present = held.keys() | (self._present & self._resident)
        return size + rings

    def _drops(self, tensor: Tensor, held: Set[Tensor]) -> Iterator[_Drop]:
        """Goes ever further back, each time past the largest tensor that would have to be held."""
        if tensor in self._outputs or tensor in self._resident:
            return
        sources, repeats = [tensor], list[Operator]()
        for _ in range(_DEEPEST):
            passed = max(sources, key=lambda t: (t not in self._present, t.size))
            producer = self._graph.producers.get(passed)
            if not producer or not self._may_repeat(producer):
                return
            sources.remove(passed)
            sources += [
                t
                for t in dict.fromkeys(producer.inputs)
                if t.data is None and not (t in sources or t in held or t in self._resident)
            ]
            repeats.append(producer)
            saved = tensor.size - _bytes(sources)
            if saved > 0 and all(map(self._is_worth_holding, sources)):
                computed = {repeat.output for repeat in repeats}
                rings = sum(window_bytes(x) for x in repeats if x.inputs[0] in computed)
                cycles = sum(map(self._cycles_of, repeats))
                yield _Drop(tensor, tuple(sources), rings, saved, cycles)
            if not sources:
                return

    def _is_worth_holding(self, tensor: Tensor) -> bool:
        """Not a transpose of what is present too: both would be whole at once, to make it."""
        producer = self._graph.producers.get(tensor)
        if producer and scatters_rows(producer) and self._may_repeat(producer):
            return tensor in self._present and producer.inputs[0] not in self._present
        return tensor in self._present

    def _may_repeat(self, operator: Operator) -> bool:
        return is_movable(operator, self._device, self._keep) and not accumulates_rows(operator)

    def _repeats(self, tensors: Iterable[Tensor]) -> list[Operator]:
        def is_missing(tensor: Tensor) -> bool:
            return tensor in self._graph.producers and tensor not in self._present

        return _producers_of(self._graph, tensors, is_missing)


def _barriers(graph: Graph) -> Iterator[bool]:
    """For each operator, whether one comes after it."""
    for operator, following in zip(graph.operators, (*graph.operators[1:], None), strict=True):
        # Several reductions in a row can take the same rows.
        if following and not accumulates_rows(following):
            yield accumulates_rows(operator) or _upsamples(following)
        else:
            yield False


def _upsamples(operator: Operator) -> bool:
    resamples = isinstance(operator.operation, op.ResizeLinear | op.ResizeNearest)
    enlarges = resamples or isinstance(operator.operation, op.TransposedConvolution)
    return enlarges and operator.output.height > operator.inputs[0].height


def _producers_of(
    graph: Graph, tensors: Iterable[Tensor], is_missing: Callable[[Tensor], bool]
) -> list[Operator]:
    """Of those that are missing, and of what is missing for them, in an order that can run."""
    found: dict[Operator, None] = {}
    path = [tensor for tensor in tensors if is_missing(tensor)][::-1]
    while path:
        producer = graph.producers[path[-1]]
        needed = (t for t in producer.inputs if is_missing(t) and graph.producers[t] not in found)
        if tensor := next(needed, None):
            path.append(tensor)
        else:
            found[producer] = None
            path.pop()
    return list(found)


def _bytes(tensors: Iterable[Tensor]) -> int:
    return sum(tensor.size for tensor in tensors)
