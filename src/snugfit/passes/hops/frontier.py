"""Weighs histories against recomputation, by a rough estimate of both."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from snugfit.ir import operations as op
from snugfit.ir.graph import Operator
from snugfit.ir.tensor import Tensor
from snugfit.passes.hops.demand import Horizons, Reuse, find_reuse
from snugfit.passes.hops.sweeps import Flow
from snugfit.passes.hops.tallies import Tally

_CALL, _BYTE = 150, 0.7  # cycles: to start on a few steps, and to copy
_TALLY_CALLS, _TERM = 9, 3  # what a tally takes, and the cycles to add a term
_MOST_WORK = 2_000_000  # steps of tensors, over all the ways that are looked at
_WORK_OF_A_TENSOR = 40  # beside its steps


@dataclass(frozen=True)
class Way:
    reuse: Reuse
    horizons: Horizons
    size: int
    cycles: float


def find_ways(
    flow: Flow, tallies: Mapping[Operator, Tally], cycles_of: Callable[[Operator], float]
) -> list[Way]:
    """Ever smaller and slower ones. The last keeps nothing but the window, and may be larger."""
    search = _WaySearch(flow, tallies, cache(cycles_of))
    window_only = search.way(dict.fromkeys(search.optional, math.inf))
    ways: list[Way] = []
    for way in sorted(search.explore(), key=lambda way: (way.cycles, way.size)):
        if way.cycles < window_only.cycles and (not ways or way.size < ways[-1].size):
            ways.append(way)
    return [*ways, window_only]


class _WaySearch:
    def __init__(
        self, flow: Flow, tallies: Mapping[Operator, Tally], cycles_of: Callable[[Operator], float]
    ) -> None:
        self._flow, self._tallies, self._cycles_of = flow, tallies, cycles_of
        operators = flow.graph.operators
        self.optional = [x.output for x in operators if x in flow.sweeps or x in tallies]
        lengths = (tensor.shape[motion.axis] for tensor, motion in flow.motions.items())
        self._left = _MOST_WORK // sum(length + _WORK_OF_A_TENSOR for length in lengths)

    def explore(self) -> Iterator[Way]:
        """From the way that keeps all it can, each step gives up the bytes that are worth least."""
        yield (current := self.way({}))
        # Keeping nothing after some layer may pay, even where no single step towards it does.
        for tensor in self._histories(current)[: max(self._left, 0) // 4]:
            later = self.optional[self.optional.index(tensor) :]
            yield self.way(dict.fromkeys(later, math.inf))
        while self._left > 0:
            smaller = [way for way in self._neighbours(current) if way.size < current.size]
            if not smaller:
                return
            yield from smaller
            costs = ((x.cycles - current.cycles) / (current.size - x.size) for x in smaller)
            current, _ = min(zip(smaller, costs, strict=True), key=lambda pair: pair[1])

    def way(self, horizons: Horizons) -> Way:
        self._left -= 1
        reuse = find_reuse(self._flow, self._tallies, horizons)
        cycles = sum(self._cycles(operator, reuse) for operator in self._flow.graph.operators)
        for tensor, kept in reuse.kept.items():
            copied = len(kept.fresh) + len(reuse.wanted[tensor])
            cycles += 2 * _CALL + _BYTE * copied * tensor.size / tensor.shape[kept.motion.axis]
        return Way(reuse, horizons, reuse.size, cycles)

    def _histories(self, way: Way) -> list[Tensor]:
        tallied = {operator.output for operator in way.reuse.tallies}
        return [tensor for tensor in self.optional if tensor in way.reuse.kept or tensor in tallied]

    def _neighbours(self, way: Way) -> Iterator[Way]:
        """Each without one history, or without its oldest stretch of steps. Those steps then come
        from a new history further up, or else from the ones that there are."""
        histories = self._histories(way)
        for tensor in histories:
            horizons = [math.inf]
            if kept := way.reuse.kept.get(tensor):
                steps = sorted(step for step in way.reuse.wanted[tensor] if step in kept.steps)
                least = min(later - earlier for earlier, later in pairwise(steps))
                horizons += [b for a, b in pairwise(steps) if b - a > least][:1]
            for horizon in horizons if self._left > 0 else ():
                yield (nearer := self.way({**way.horizons, tensor: horizon}))
                if not {*self._histories(nearer)} <= {*histories}:
                    others = (each for each in self.optional if each not in histories)
                    yield self.way({**nearer.horizons, **dict.fromkeys(others, math.inf)})

    def _cycles(self, operator: Operator, reuse: Reuse) -> float:
        if tally := reuse.tallies.get(operator):
            steps = len(tally.fresh) + sum(map(len, tally.edges))
            return _TALLY_CALLS * _CALL + _TERM * steps * tally.width * operator.output.count
        if isinstance(operator.operation, op.Hop | op.Reshape):
            return 0
        if operator not in self._flow.sweeps:
            return self._cycles_of(operator)
        result = operator.output
        each = self._cycles_of(operator) / result.shape[self._flow.motions[result].axis]
        return sum(_CALL + each * len(piece) for piece in reuse.pieces[result])
