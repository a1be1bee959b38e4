"""Decides how much of a window's work is kept from run to run, and applies the passes for it."""

import math

from snugfit.backends.emitter import emitter_of
from snugfit.forms import fold, prune
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.launch import Launch
from snugfit.ir.operations import Hop
from snugfit.options import Goal, Settings
from snugfit.passes.hops.extremes import split_extremes
from snugfit.passes.hops.frontier import Way, find_ways
from snugfit.passes.hops.rewriting import reuse_steps
from snugfit.passes.hops.sweeps import find_flow
from snugfit.passes.hops.tallies import find_tallies
from snugfit.passes.manager import PassManager
from snugfit.passes.swap_axes import swap_height_and_width
from snugfit.planned import Histories
from snugfit.schedule import MAX_SLOWDOWN, Lowerer, Technique

# As a share of the histories' bytes. Steps that are computed again need room within the run.
_WORTH_RECOMPUTING = 0.8


def keep_histories(run: PassManager, settings: Settings) -> Histories | None:
    host = settings.devices.host
    windows = [each.output for each in run.graph.operators if isinstance(each.operation, Hop)]
    if not windows:
        run.skip("--hop, or --chain with a window", split_extremes, reuse_steps)
        return None

    # A pin on an input is for its newest steps, which have the window's name.
    pinned = {t for t in run.graph.tensors if t.name in settings.pins and t not in windows}
    # These see through whole layers only, so they go before the layers are cut into pieces.
    fold(run, pinned, pinned, settings)
    prune(run, pinned, settings)
    with run.only_if(Technique.VIEWS in settings.techniques, "the technique views"):
        run.on_main(swap_height_and_width, host, pinned)
    with run.only_if(settings.goal is not Goal.NONE, "an optimized plan"):
        run.on_main(split_extremes, host, pinned)

    advisor = _KernelAdvisor(settings)
    flow = find_flow(run.graph, host, pinned)
    tallies = find_tallies(flow, host, pinned)
    ways = find_ways(flow, tallies, advisor.cycles_of)
    chosen = _choose(ways, settings)
    run.on_main(reuse_steps, flow, chosen.reuse, host, advisor)
    return Histories(
        size=chosen.size,
        window_size=sum(window.size for window in windows),
        sizes=tuple(way.size for way in ways[:-1]),
        keeps_results=chosen is not ways[-1],
        ends=tuple(dict.fromkeys(x.source for x in flow.ends if x not in tallies)),
        stride=flow.stride,
    )


class _KernelAdvisor:
    def __init__(self, settings: Settings) -> None:
        self._lowerer = Lowerer(settings.backends, settings.costs)
        self.cycles_of = self._lowerer.least_cycles
        has_room = settings.goal is Goal.SPEED and settings.history_limit == math.inf
        self._slowdown = 1 if has_room else MAX_SLOWDOWN  # that sparing a copy's RAM is worth

    def prefers(self, direct: Operator, copying: list[Operator]) -> bool:
        most = self._slowdown * sum(map(self.cycles_of, copying))
        return all(map(emitter_of, self._launches(direct))) and self.cycles_of(direct) <= most

    def may_fail(self, operator: Operator) -> bool:
        operators = Graph((), (), (operator,)).walk()
        return any(x.kernel.fallible for each in operators for x in self._launches(each))

    def _launches(self, operator: Operator) -> list[Launch]:
        return [x for each in self._lowerer.candidates(operator) for x in each.all_launches]


def _choose(ways: list[Way], settings: Settings) -> Way:
    *reusing, window_only = ways
    limit = -math.inf if settings.goal is Goal.NONE else settings.history_limit
    allowed = [*(way for way in reusing if way.size <= limit), window_only]
    if settings.goal is Goal.SPEED or limit < math.inf:
        return allowed[0]
    most = MAX_SLOWDOWN * allowed[0].cycles
    smallest = min((way for way in allowed if way.cycles <= most), key=lambda way: way.size)
    return smallest if smallest.size <= _WORTH_RECOMPUTING * allowed[0].size else allowed[0]
