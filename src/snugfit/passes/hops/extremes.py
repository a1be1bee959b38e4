"""Takes a maximum or minimum within each step before it is taken over time.

A history then keeps one value a channel for each step, and not the step's whole image.
"""

import math
from collections.abc import Set
from dataclasses import replace

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Tensor
from snugfit.passes.hops.sweeps import find_flow
from snugfit.passes.pruning.scope import combines_floats
from snugfit.passes.rows import is_movable

_EXTREMES = (op.Statistic.MAX, op.Statistic.MIN)


def split_extremes(graph: Graph, device: str, keep: Set[Tensor]) -> Graph:
    motions = find_flow(graph, device, keep).motions
    operators: list[Operator] = []
    for operator in graph.operators:
        motion = is_movable(operator, device, keep) and motions.get(operator.inputs[0])
        operators += (motion and _split(operator, motion.axis)) or [operator]
    return replace(graph, operators=tuple(operators))


def _split(operator: Operator, axis: int) -> list[Operator] | None:
    """Which of two zeros wins depends on the order, so floats must keep theirs: step by step."""
    values, halves = operator.inputs[0], _halves(operator, axis)
    if not halves or (combines_floats(operator) and math.prod(values.shape[:axis]) > 1):
        return None
    within, over = halves
    shape = within.result_shape([values])
    steps = Tensor(f"{values.name}:extremes", shape, values.dtype, values.quantization)
    return [
        replace(operator, operation=within, outputs=(steps,)),
        replace(operator, operation=over, inputs=(steps,)),
    ]


def _halves(operator: Operator, axis: int) -> tuple[op.Operation, op.Operation] | None:
    shape = operator.inputs[0].shape
    match operation := operator.operation:
        case op.Reduce(statistic, axes) if statistic in _EXTREMES and axis in axes:
            others = tuple(each for each in axes if each != axis and shape[each] > 1)
            return (replace(operation, axes=others), operation) if others else None
        case op.Pooling(kind, vertical, horizontal) if kind in _EXTREMES and axis in (1, 2):
            is_global = operator.output.shape[1:3] == (1, 1) and operation.zeros == op.Margin()
            if is_global and min(vertical.size, horizontal.size) > 1:
                across = replace(operation, vertical=op.Window(1))
                down = replace(operation, horizontal=op.Window(1))
                return (across, down) if axis == 1 else (down, across)
    return None
