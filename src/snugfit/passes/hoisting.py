"""Moves operators earlier, so that the readers of a tensor can share a stream.

The scheduler's search for an order lowers the peak on whole tensors, which is usually in the first
layers. Once those are streamed, the peak is where a tensor waits, as for a detector's head.
"""

from collections.abc import Iterator, Set
from dataclasses import replace
from itertools import accumulate, pairwise

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Tensor
from snugfit.passes.rows import accumulates_rows, is_movable, port_bytes

_NEAR = 12  # operators apart, at which two readers are likely to share a stream anyway
_LONGEST = 12  # operators in a branch
_WORTH_FREEING = 1 / 3  # of the ports' bytes; a smaller tensor hardly makes the peak
_WORTH_HOISTING = 0.5  # of the tensor's size, for the branch's results


def hoist_distant_readers(
    graph: Graph, device: str, keep: Set[Tensor], resident: Set[Tensor]
) -> Graph:
    """Runs a branch that shrinks a tensor beside its other readers, and not long after them.

    The same graph if it has no such branch. Nothing is gained on the tensors in `resident`.
    """
    # An operator that has moved shares its new neighbour's position, and comes before it.
    positions = {operator: n for n, operator in enumerate(graph.operators)}
    moved: dict[Operator, int] = {}
    halts = _last_halts(graph)
    outputs, least = set(graph.outputs), _WORTH_FREEING * port_bytes(graph, resident)

    def rank(operator: Operator) -> tuple[int, int]:
        return positions[operator], moved.get(operator, len(positions))

    def branches(late: list[Operator], place: int) -> Iterator[list[Operator]]:
        """Ever longer ones that hold all of `late`, and could run just before that position."""

        def is_ready(operator: Operator) -> bool:
            producers = (graph.producers[t] for t in operator.inputs if t in graph.producers)
            may_move = is_movable(operator, device, keep) and halts[operator] < place
            return may_move and all(positions[x] < place or x in branch for x in producers)

        branch: list[Operator] = []
        pending = set(late)
        while len(branch) < _LONGEST and (ready := list(filter(is_ready, pending))):
            branch = [*branch, min(ready, key=rank)]
            pending = pending - {branch[-1]} | set(graph.consumers[branch[-1].output])
            if pending.isdisjoint(late):
                yield branch

    def left_by(branch: list[Operator]) -> int:
        results = (operator.output for operator in branch)
        return sum(t.size for t in results if t in outputs or set(graph.consumers[t]) - {*branch})

    for tensor in (*graph.inputs, *graph.producers):
        if tensor in outputs or tensor in resident or tensor.height == 1 or tensor.size < least:
            continue
        readers = sorted(graph.consumers[tensor], key=rank)
        # The first operator stays the first, since it may read a streamed input.
        first = positions[graph.producers[tensor]] + 1 if tensor in graph.producers else 1
        uses = pairwise([first, *(positions[reader] for reader in readers)])
        for count, (place, distant) in enumerate(uses):
            if distant - place <= _NEAR or len(readers) - count > _LONGEST:
                continue
            branch = min(branches(readers[count:], place), key=left_by, default=None)
            if branch and left_by(branch) <= _WORTH_HOISTING * tensor.size:
                for operator in branch:
                    positions[operator], moved[operator] = place, len(moved)
                break
    return replace(graph, operators=tuple(sorted(positions, key=rank))) if moved else graph


def hoist_reductions(graph: Graph, device: str, keep: Set[Tensor]) -> Graph:
    """Runs each reduction over rows as soon as it can, and then all that follows from those alone.

    Such operators end a stream, and would otherwise stand between some that could share one.
    """
    ranks: dict[Operator, tuple[int, bool, int]] = {}
    reduced: set[Tensor] = set()
    halts = _last_halts(graph)
    for position, operator in enumerate(graph.operators):
        values = [tensor for tensor in operator.inputs if tensor.data is None]
        follows = bool(values) and reduced.issuperset(values)
        if is_movable(operator, device, keep) and (
            accumulates_rows(operator) or (follows and operator.output.height == 1)
        ):
            reduced.add(operator.output)
            ready = (ranks[graph.producers[t]][0] for t in values if t in graph.producers)
            ranks[operator] = max(halts[operator], max(ready, default=position)), follows, position
        else:
            ranks[operator] = position, False, position
    operators = tuple(sorted(ranks, key=ranks.__getitem__))
    return graph if operators == graph.operators else replace(graph, operators=operators)


def _last_halts(graph: Graph) -> dict[Operator, int]:
    """For each operator, the position of the last one so far that may halt, or -1."""
    positions = (n if operator.may_halt else -1 for n, operator in enumerate(graph.operators))
    return dict(zip(graph.operators, accumulate(positions, max), strict=True))
