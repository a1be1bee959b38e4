"""Works out, from the outputs backward, which steps a run computes and which it recalls."""

import math
from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass
from itertools import pairwise

from snugfit.ir import operations as op
from snugfit.ir.buffer import Revolution
from snugfit.ir.graph import Operator
from snugfit.ir.tensor import Tensor
from snugfit.passes.hops.sweeps import Flow, Motion, Sweep
from snugfit.passes.hops.tallies import Tally

_MOST_PIECES = 4  # of one tensor; each is a call and a table in flash
_MOST_BYTES = 1 << 26  # of a history that is not the window itself

# For some tensors, the first step that may be kept. One at a tally's result rules the tally out.
Horizons = Mapping[Tensor, float]


@dataclass(frozen=True)
class Kept:
    """The steps of a tensor that its history holds. Each run computes the `fresh` ones.

    Where the tensor shifts by whole steps only every few runs, those runs' steps are interleaved.
    """

    steps: range
    motion: Motion

    @property
    def ring(self) -> Revolution:
        turn = self.motion.shift.numerator // self.steps.step
        return Revolution((len(self.steps) - 1) * self.motion.shift.denominator + 1, turn)

    @property
    def fresh(self) -> range:
        return self.steps[-self.ring.turn :]

    def places(self, steps: range) -> range:
        runs, first = self.motion.shift.denominator, self.steps.index(steps[0])
        stride = steps.step // self.steps.step if len(steps) > 1 else 1
        return range(first * runs, (first + len(steps) * stride) * runs, stride * runs)

    def size(self, tensor: Tensor) -> int:
        return self.ring.slots * tensor.size // tensor.shape[self.motion.axis]


@dataclass(frozen=True)
class Reuse:
    """One way to share the work between this run and earlier ones."""

    pieces: Mapping[Tensor, list[range]]  # the steps that are computed, for each moving tensor
    kept: Mapping[Tensor, Kept]
    tallies: Mapping[Operator, Tally]
    wanted: Mapping[Tensor, Set[int]]  # the steps that are read

    @property
    def size(self) -> int:
        """Of all histories."""
        rings = sum(kept.size(tensor) for tensor, kept in self.kept.items())
        return rings + sum(tally.size for tally in self.tallies.values())


def find_reuse(flow: Flow, tallies: Mapping[Operator, Tally], horizons: Horizons) -> Reuse:
    """Keeps every step that a later run wants, as far back as the horizons allow."""
    motions, graph = flow.motions, flow.graph
    tallies = {x: tally for x, tally in tallies.items() if x.output not in horizons}
    wanted: defaultdict[Tensor, set[int]] = defaultdict(set)
    pieces: dict[Tensor, list[range]] = {}
    kept: dict[Tensor, Kept] = {}

    def want_whole(*tensors: Tensor) -> None:
        for tensor in filter(motions.__contains__, tensors):
            wanted[tensor].update(range(tensor.shape[motions[tensor].axis]))

    want_whole(*graph.outputs)
    for operator in reversed(graph.operators):
        if tally := tallies.get(operator):
            wanted[operator.inputs[0]].update(tally.fresh, *tally.edges)
            pieces[operator.output] = [range(1)]  # a pool's result may move on as one step
        elif isinstance(operator.operation, op.Hop):
            want_whole(*operator.inputs)
            window, motion = operator.output, motions[operator.output]
            if history := _to_keep({*wanted[window], motion.steady[-1]}, motion):
                kept[window] = history
            pieces[window] = [motion.steady[-motion.shift.numerator :]]
        elif operator in flow.picks:
            wanted[operator.inputs[0]].update(flow.picks[operator][1])
        elif sweep := flow.sweeps.get(operator):
            result, steps = operator.output, wanted[operator.output]
            if history := _worth_keeping(sweep, steps, motions[result], horizons.get(result, 0)):
                kept[result], steps = history, {*steps.difference(history.steps), *history.fresh}
            pieces[result] = _in_pieces(sweep, sorted(steps))
            for tensor in filter(motions.__contains__, operator.inputs):
                wanted[tensor].update(*(sweep.cropped(piece)[1] for piece in pieces[result]))
        else:
            want_whole(*operator.inputs)
    return Reuse(pieces, kept, tallies, wanted)


def _to_keep(steps: Set[int], motion: Motion) -> Kept | None:
    """None unless some of the steps were there on an earlier run."""
    oldest, newest, shift = min(steps), max(steps), motion.shift.numerator
    if newest - oldest < shift:
        return None
    stride = math.gcd(shift, *(step - oldest for step in steps))
    return Kept(range(oldest, newest + 1, stride), motion)


def _worth_keeping(sweep: Sweep, wanted: Set[int], motion: Motion, horizon: float) -> Kept | None:
    """A pad's own steps could not be computed without their neighbours."""
    steps = {step for step in wanted if step >= horizon and step in motion.steady}
    if not steps or isinstance(sweep.operator.operation, op.Pad | op.MirrorPad):
        return None
    kept = _to_keep(steps, motion)
    if not kept or len(kept.fresh) >= len(steps) or kept.size(sweep.operator.output) > _MOST_BYTES:
        return None
    return kept


def _in_pieces(sweep: Sweep, steps: list[int]) -> list[range]:
    """A few ranges that hold the steps, each of which the operator can compute by itself."""
    if not steps:
        return []
    gaps = [later - earlier for earlier, later in pairwise(steps)]
    stride = (math.gcd(*gaps) if sweep.skips_steps else 1) or 1
    cuts = [at + 1 for at, gap in enumerate(gaps) if gap > stride]
    widest = sorted(cuts, key=lambda at: -gaps[at - 1])[: _MOST_PIECES - 1]
    ends = pairwise((0, *sorted(widest), len(steps)))
    pieces = (range(steps[first], steps[end - 1] + 1, stride) for first, end in ends)
    return list(dict.fromkeys(map(sweep.piece_for, pieces)))
