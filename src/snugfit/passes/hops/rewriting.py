"""Replaces each `Hop` by histories, and the operators after it by ones that make a few steps.

A history starts with what its tensor is for a window of zeros. Only the kernels know that to the
bit, so the first run primes the histories: it runs the same operators on zeros beforehand, and
floods each history with one of its steps, which are all alike.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Protocol

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.tensor import DType, Tensor, constant, with_length
from snugfit.passes.hops.demand import Reuse
from snugfit.passes.hops.histories import Heads, History, Recorder
from snugfit.passes.hops.sweeps import Flow, Sweep
from snugfit.passes.hops.totals import tally_histories, update_tally
from snugfit.passes.pruning.boxes import whole, within

_PRIME = Source("HOP", "priming", None)


class Advisor(Protocol):
    """What the rewriting must know of kernels."""

    def prefers(self, direct: Operator, copying: list[Operator]) -> bool:
        """Whether an operator that reads a history is better than the others, which do the same."""

    def may_fail(self, operator: Operator) -> bool: ...


def reuse_steps(graph: Graph, flow: Flow, reuse: Reuse, device: str, advisor: Advisor) -> Graph:
    owned: dict[Operator, tuple[History, ...]] = {
        **{
            graph.producers[tensor]: (History.of(tensor, kept.motion.axis, kept.ring),)
            for tensor, kept in reuse.kept.items()
        },
        **{operator: tally_histories(tally) for operator, tally in reuse.tallies.items()},
    }
    rounds = _rounds(flow, reuse)
    moved: dict[Operator, Heads] = {}
    heads: dict[History, Heads] = {}
    for hop, *others in rounds[1:]:
        if histories := [history for each in (hop, *others) for history in owned.get(each, ())]:
            moved[hop] = Heads.of(hop.output, histories)
            heads |= dict.fromkeys(histories, moved[hop])

    def rewritten(*, priming: bool) -> Recorder:
        recorder = Recorder(heads, device, priming=priming)
        rewriter = _Rewriter(flow, reuse, recorder, owned, advisor)
        for operator in chain.from_iterable(rounds):
            if operator in moved and not priming:
                recorder.add(
                    op.Advance(moved[operator].rings), (moved[operator].variable,), operator.source
                )
            rewriter.add(operator)
        rewriter.make_whole(*graph.outputs)
        return recorder

    operators = rewritten(priming=False).operators
    if not all(isinstance(operator.operation, op.Hop) for operator in owned):
        is_new = Tensor("hop:is_new", (1,), DType.BOOL, variable=True, initial=np.array(True))
        priming = rewritten(priming=True)
        priming.add(op.Assign(), (constant("hop:primed", np.array([False])), is_new), _PRIME)
        variables = (
            is_new,
            *(each.variable for each in moved.values()),
            *(x.variable for x in heads),
        )
        body = Graph(variables, (), _that_write_state(priming.operators))
        operators.insert(0, Operator(op.Prime(body), variables, (), _PRIME, device))
    return replace(graph, operators=tuple(operators))


def _rounds(flow: Flow, reuse: Reuse) -> list[list[Operator]]:
    """The operators before the first `Hop`, and then those from each to the next.

    Those that update histories come first, so a run that fails has still taken its hop.
    """
    rounds: list[list[Operator]] = [[]]
    for operator in flow.graph.operators:
        if isinstance(operator.operation, op.Hop):
            rounds.append([])
        rounds[-1].append(operator)

    def is_late(operator: Operator) -> bool:
        return not (operator in reuse.tallies or flow.motions.keys() & operator.outputs)

    return [sorted(operators, key=is_late) for operators in rounds]


def _that_write_state(operators: list[Operator]) -> tuple[Operator, ...]:
    """Those without outputs, and those on which they depend."""
    needed: set[Tensor] = set()
    live = []
    for operator in reversed(operators):
        if not operator.outputs or not needed.isdisjoint(operator.outputs):
            needed.update(operator.inputs)
            live.append(operator)
    return tuple(reversed(live))


class _Rewriter:
    def __init__(
        self,
        flow: Flow,
        reuse: Reuse,
        recorder: Recorder,
        owned: Mapping[Operator, tuple[History, ...]],
        advisor: Advisor,
    ) -> None:
        self._flow, self._reuse, self._recorder = flow, reuse, recorder
        self._owned, self._advisor = owned, advisor
        self._rings = {tensor: owned[flow.graph.producers[tensor]][0] for tensor in reuse.kept}
        self._made: dict[tuple[Tensor, range], Tensor] = {}

    def add(self, operator: Operator) -> None:
        recorder = self._recorder
        if tally := self._reuse.tallies.get(operator):
            parts = [self._steps(operator.inputs[0], each) for each in (tally.fresh, *tally.edges)]
            update_tally(recorder, tally, self._owned[operator], parts)
            self._made[operator.output, range(1)] = operator.output
        elif isinstance(operator.operation, op.Hop):
            self._hop(operator)
        elif sweep := self._flow.sweeps.get(operator):
            for piece in self._reuse.pieces[operator.output]:
                self._piece(sweep, piece)
            self._remember(operator)
        elif operator in self._flow.picks:
            operation, steps = self._flow.picks[operator]
            picked = self._steps(operator.inputs[0], steps)
            recorder.add(operation, (picked,), operator.source, operator.output)
        elif not recorder.priming:
            self.make_whole(*operator.inputs)
            is_ordered = bool(self._made) and self._advisor.may_fail(operator)
            recorder.operators.append(replace(operator, is_ordered=is_ordered))

    def make_whole(self, *tensors: Tensor) -> None:
        for tensor in tensors:
            if motion := self._flow.motions.get(tensor):
                self._steps(tensor, range(tensor.shape[motion.axis]))

    def _hop(self, operator: Operator) -> None:
        (newest,), window = operator.inputs, operator.output
        if self._recorder.priming:
            zero = np.full((), window.zero, window.dtype.numpy)
            scalar = replace(constant("hop:zero", zero), quantization=window.quantization)
            newest = replace(newest, name=f"{newest.name}:zeros", index=None, excerpt=None)
            self._recorder.add(op.Broadcast(), (scalar,), operator.source, newest)
        else:
            self.make_whole(newest)
        (piece,) = self._reuse.pieces[window]
        self._made[window, piece] = newest
        self._remember(operator)

    def _remember(self, operator: Operator) -> None:
        if kept := self._reuse.kept.get(result := operator.output):
            fresh, places = self._steps(result, kept.fresh), kept.places(kept.fresh)
            self._recorder.remember(self._rings[result], fresh, places, operator.source)

    def _piece(self, sweep: Sweep, steps: range) -> None:
        operator, motions = sweep.operator, self._flow.motions
        operation, needed = sweep.cropped(steps)
        result = self._new(operator.output, steps)
        piece = replace(operator, operation=operation, outputs=(result,))
        held = self._holding(operator.inputs[0], needed)
        if held and isinstance(operation, op.Reshape) and len(needed) > len(steps):
            # In this shape a flat window has rows, and so can be streamed.
            self._recorder.recall(*held, result, operator.source)
        elif held and (direct := self._sliding(piece, sweep, *held)):
            self._recorder.operators.append(direct)
        else:
            inputs = tuple(self._steps(t, needed) if t in motions else t for t in operator.inputs)
            self._recorder.operators.append(replace(piece, inputs=inputs))

    def _holding(self, tensor: Tensor, steps: range) -> tuple[History, range] | None:
        """The tensor's history and their places, if it has all of those steps untransposed."""
        kept, history = self._reuse.kept.get(tensor), self._rings.get(tensor)
        if not (kept and history) or history.is_transposed:
            return None
        return (history, kept.places(steps)) if _leading(steps, kept.steps) == len(steps) else None

    def _sliding(
        self, piece: Operator, sweep: Sweep, history: History, places: range
    ) -> Operator | None:
        """The piece, reading a history where it lies, if it can and that is better than a copy."""
        operation, (values, *constants) = piece.operation, piece.inputs
        if not isinstance(operation, op.Convolution | op.Pooling) or sweep.input_axis != 1:
            return None
        if operation.vertical.pad or operation.vertical.pad_after:
            return None
        access = history.ring, self._recorder.head(history), places
        state = self._recorder.state(history)
        slide = op.SlideOverHistory(*access, operation)
        direct = replace(piece, operation=slide, inputs=(*constants, *state))
        copy = replace(values, shape=with_length(values.shape, 1, len(places)))
        recall = Operator(op.Recall(*access), state, (copy,), piece.source, piece.device)
        copying = [recall, replace(piece, inputs=(copy, *constants))]
        return direct if self._advisor.prefers(direct, copying) else None

    def _steps(self, tensor: Tensor, steps: range) -> Tensor:
        """Those of a moving tensor, put together from its pieces and its history."""
        if (tensor, steps) in self._made:
            return self._made[tensor, steps]
        add, axis = self._recorder.add, self._flow.motions[tensor].axis
        source, kept = self._flow.graph.producers[tensor].source, self._reuse.kept.get(tensor)
        holders = [*self._reuse.pieces[tensor], *([kept.steps] if kept else [])]
        parts, rest = [], steps
        while rest:
            count, holder = max(((_leading(rest, x), x) for x in holders), key=lambda pair: pair[0])
            assert count, "what is wanted is computed or kept"
            parts.append(rest[:count])
            rest = rest[count:]
        if len(parts) > 1:
            inputs = tuple(self._steps(tensor, part) for part in parts)
            add(op.Concatenate(axis), inputs, source, self._new(tensor, steps))
        elif kept and holder is kept.steps:
            result = self._new(tensor, steps)
            self._recorder.recall(self._rings[tensor], kept.places(steps), result, source)
        else:
            piece, box = self._made[tensor, holder], list(whole(tensor.shape))
            (box[axis],) = within((steps,), (holder,))
            add(op.Slice.of(box), (piece,), source, self._new(tensor, steps))
        return self._made[tensor, steps]

    def _new(self, tensor: Tensor, steps: range) -> Tensor:
        """All of its steps are the tensor itself, so that readers of the whole stay as they are."""
        axis = self._flow.motions[tensor].axis
        is_itself = len(steps) == tensor.shape[axis] and not self._recorder.priming
        self._made[tensor, steps] = tensor if is_itself else tensor.taking({axis: steps})
        return self._made[tensor, steps]


def _leading(steps: range, held: range) -> int:
    """How many of the steps, from the first on, are among those held."""
    if steps[0] not in held:
        return 0
    if steps.step % held.step:
        return 1
    return len(range(steps[0], min(steps[-1], held[-1]) + 1, steps.step))
