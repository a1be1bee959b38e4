"""Joins the parts of a concatenation, and not its result, where another one extends it.

In a densely connected block, each layer extends the channels of the last. Every such result would
wait whole for the next to be copied from it. Made from the parts, it only passes through a stream.
"""

from collections.abc import Set
from dataclasses import replace

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Concatenate
from snugfit.ir.tensor import Tensor
from snugfit.passes.dead_code import remove_dead_code
from snugfit.passes.rows import is_movable

_MOST_PARTS = 32  # each takes a call and its table
_WORTH_A_FORM = 2  # parts that one gains; a single extension copies too little to matter


def flatten_concatenations(graph: Graph, device: str, keep: Set[Tensor]) -> Graph:
    """The same graph unless some nest deeply. Those that only append rows are views, and stay."""
    joins: dict[Tensor, Operator] = {}

    def parts_of(tensor: Tensor, outer: Concatenate) -> tuple[Tensor, ...]:
        inner = joins.get(tensor)
        return inner.inputs if inner and inner.operation == outer else (tensor,)

    def flattened(operator: Operator) -> Operator:
        join = operator.operation
        if (
            isinstance(join, Concatenate)
            and is_movable(operator, device, keep)
            and operator.output.height > 1
            and join.axis > operator.output.row_axis
            and all(part.quantization == operator.output.quantization for part in operator.inputs)
        ):
            parts = tuple(part for tensor in operator.inputs for part in parts_of(tensor, join))
            if len(operator.inputs) < len(parts) <= _MOST_PARTS:
                operator = Operator(join, parts, operator.outputs, operator.source, device)
            joins[operator.output] = operator
        return operator

    operators = tuple(map(flattened, graph.operators))
    pairs = zip(operators, graph.operators, strict=True)
    if all(len(new.inputs) - len(old.inputs) < _WORTH_A_FORM for new, old in pairs):
        return graph
    return remove_dead_code(replace(graph, operators=operators))
