"""Replaces each `Hop` by histories, and the operators after it by ones that make a few steps.

A history starts with what its tensor is for a window of zeros. Only the kernels know that to the
bit, so the first run primes the histories: it runs the same operators on zeros beforehand, and
floods each history with one of its steps, which are all alike.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.tensor import DType, Tensor, constant
from snugfit.passes.hops.demand import Reuse
from snugfit.passes.hops.histories import History, Recorder, heads_for, rings_of
from snugfit.passes.hops.sweeps import Flow, Sweep
from snugfit.passes.hops.tallies import Tally
from snugfit.passes.hops.window import with_length
from snugfit.passes.pruning.boxes import whole, within

# Whether an operator that reads a history is to be preferred to the others, which do the same.
Preference = Callable[[Operator, list[Operator]], bool]
_HOP = Source("HOP", "histories", None)


def reuse_steps(graph: Graph, flow: Flow, reuse: Reuse, device: str, prefers: Preference) -> Graph:
    rings = {t: History.of(t, kept.motion.axis, kept.ring) for t, kept in reuse.kept.items()}
    sums = {operator: _tally_histories(tally) for operator, tally in reuse.tallies.items()}
    histories = [*rings.values(), *(history for pair in sums.values() for history in pair)]
    heads = heads_for(histories)

    def rewritten(*, priming: bool) -> Recorder:
        recorder = Recorder(histories, heads, device, priming=priming)
        _Rewriter(flow, reuse, recorder, rings, sums, prefers).run()
        return recorder

    steady = rewritten(priming=False)
    if histories:
        steady.add(op.Advance(rings_of(histories)), (heads,), _HOP)
    if sums or any(graph.producers[tensor] in flow.sweeps for tensor in rings):
        is_new = Tensor("hop:is_new", (1,), DType.BOOL, variable=True, initial=np.array(True))
        priming = rewritten(priming=True)
        priming.add(op.Assign(), (constant("hop:primed", np.array([False])), is_new), _HOP)
        variables = is_new, heads, *(history.variable for history in histories)
        body = Graph(variables, (), _that_write_state(priming.operators))
        steady.operators.insert(0, Operator(op.Prime(body), variables, (), _HOP, device))
    return replace(graph, operators=tuple(steady.operators))


def _tally_histories(tally: Tally) -> tuple[History, History]:
    """One for the steps' own sums, and one for their total. Each is read just before it is written,
    so the oldest steps and the newest share their slots."""
    shift, name = tally.motion.shift, tally.operator.inputs[0].name
    channels, slots = tally.operator.output.count, len(tally.motion.steady) * shift.denominator
    sums = Tensor(f"{name}:sums", (1, channels), tally.dtype)
    total = Tensor(f"{name}:total", (1, channels), DType.INT32)
    return (
        History.of(sums, 0, op.Revolution(slots, shift.numerator)),
        History.of(total, 0, op.Revolution(shift.denominator, 1)),
    )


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
        rings: Mapping[Tensor, History],
        sums: Mapping[Operator, tuple[History, History]],
        prefers: Preference,
    ) -> None:
        self._flow, self._reuse, self._recorder = flow, reuse, recorder
        self._rings, self._sums, self._prefers = rings, sums, prefers
        self._made: dict[tuple[Tensor, range], Tensor] = {}

    def run(self) -> None:
        graph, recorder = self._flow.graph, self._recorder
        for operator in graph.operators:
            if operator in self._reuse.tallies:
                self._tally(self._reuse.tallies[operator])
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
                self._make_whole(*operator.inputs)
                recorder.operators.append(operator)
        self._make_whole(*graph.outputs)

    def _make_whole(self, *tensors: Tensor) -> None:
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
            self._make_whole(newest)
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
        state = history.variable, self._recorder.heads
        slide = op.SlideOverHistory(*access, operation)
        direct = replace(piece, operation=slide, inputs=(*constants, *state))
        copy = replace(values, shape=with_length(values, 1, len(places)))
        recall = Operator(op.Recall(*access), state, (copy,), piece.source, piece.device)
        copying = [recall, replace(piece, inputs=(copy, *constants))]
        return direct if self._prefers(direct, copying) else None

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

    def _tally(self, tally: Tally) -> None:
        operator, recorder, motion = tally.operator, self._recorder, tally.motion
        (values,), source, (steps, totals) = operator.inputs, operator.source, self._sums[operator]

        def like(history: History, count: int = 1) -> Tensor:
            stored = history.variable
            return Tensor(f"{stored.name}:part", with_length(stored, 0, count), stored.dtype)

        def total(operation: op.Total, result: Tensor, *inputs: Tensor) -> Tensor:
            recorder.add(operation, inputs, source, result)
            return result

        shift, runs, length = *motion.shift.as_integer_ratio(), len(motion.steady)
        fresh = self._steps(values, tally.fresh)
        if tally.width > 1:
            fresh = total(op.Total((1,), motion.axis), like(steps, shift), fresh)
        if recorder.priming:
            one = Tensor(f"{fresh.name}:one", (1, operator.output.count), fresh.dtype)
            flat = replace(one, shape=(shift, one.count))
            recorder.add(op.Reshape(), (fresh,), source, flat)
            recorder.add(op.Slice.of(whole(one.shape)), (flat,), source, one)
            new = total(op.Total((length,)), like(totals), one)
        else:
            gone = recorder.recall(steps, range(-shift * runs, 0, runs), like(steps, shift), source)
            old = recorder.recall(totals, range(-runs, 1 - runs), like(totals), source)
            new = total(op.Total((1, -1, 1)), like(totals), old, gone, fresh)
        recorder.remember(steps, fresh, range((length - shift) * runs, length * runs, runs), source)
        recorder.remember(totals, new, range(1), source)
        assert isinstance(operator.operation, op.Reduce | op.Pooling)
        conclude = op.Conclude(operator.operation, tally.length * tally.width, values)
        edges = (self._steps(values, edge) for edge in tally.edges)
        recorder.add(conclude, (new, *edges), source, operator.output)
        self._made[operator.output, range(1)] = operator.output


def _leading(steps: range, held: range) -> int:
    """How many of the steps, from the first on, are among those held."""
    if steps[0] not in held:
        return 0
    return (
        1
        if steps.step % held.step
        else len(range(steps[0], min(steps[-1], held[-1]) + 1, steps.step))
    )
