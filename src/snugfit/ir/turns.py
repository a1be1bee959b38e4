"""How many turns a loop takes, where its counters tell. Only estimates rest on this."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from snugfit.ir.folding import fold
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Arithmetic, Elementwise, Reshape, While
from snugfit.ir.tensor import Tensor

_MOST_TURNS = 1 << 20
_SIGNS = {Arithmetic.ADD: 1, Arithmetic.SUBTRACT: -1}


def count_turns(loop: Operator) -> int | None:
    """None unless the condition reads only counters that start at constants and step by them."""
    assert isinstance(loop.operation, While)
    condition, body = loop.operation.condition, loop.operation.body
    counters = {
        own: (start, step)
        for position, (own, start) in enumerate(zip(condition.inputs, loop.inputs, strict=True))
        if start.count == 1 and (step := _step(body, position)) is not None
    }

    def has_ended(turns: int) -> bool | None:
        known: dict[Tensor, Tensor] = {}
        for own, (start, step) in counters.items():
            if start.data is not None:
                known[own] = replace(own, data=np.asarray(start.data + turns * np.float64(step)))
        for operator in condition.operators:
            inputs = [known.get(tensor, tensor) for tensor in operator.inputs]
            if inputs and all(tensor.count == 1 for tensor in (*inputs, *operator.outputs)):
                for output in operator.outputs[:1]:
                    known[output] = replace(output, data=fold(operator.operation, inputs, output))
        verdict = known.get(condition.outputs[0], condition.outputs[0]).data
        return None if verdict is None else not verdict.item()

    if not has_ended(_MOST_TURNS):
        return None
    return bisect_left(range(_MOST_TURNS), True, key=lambda turns: bool(has_ended(turns)))


def _step(body: Graph, position: int) -> float | None:
    """What each turn adds to one of the body's inputs, if that is a constant."""
    before = body.inputs[position]
    after = body.outputs[position] if position < len(body.outputs) else before
    while (maker := body.producers.get(after)) and isinstance(maker.operation, Reshape):
        after = maker.inputs[0]
    if after is before:
        return 0
    if maker and isinstance(maker.operation, Elementwise) and not after.quantization:
        left, right = maker.inputs
        sign = _SIGNS.get(maker.operation.arithmetic)
        if right is before and sign == 1:
            left, right = right, left
        if sign and left is before and right.data is not None:
            return sign * float(right.data.item())
    return None
