"""Finds the stretches of a graph that would need less RAM by columns than by rows.

It is the scheduler's shortest path in miniature. A group of operators holds the rows under its
windows, and the larger of what is live before and after it, since those overlap. A group that
starts or ends with a transpose holds both.
"""

from collections.abc import Iterator, Set
from itertools import accumulate, product
from typing import NamedTuple

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Tensor
from snugfit.passes.rows import window_bytes

_ROWS, _COLUMNS = 1, 2  # the axis that is swept
_LONGEST = 16  # operators in a group
_WORTH_TRANSPOSING = 0.85  # of the peak by rows
_SLACK = 1.05  # on the lowest peak, for the sake of fewer transposes


class _Path(NamedTuple):
    """A way to run the first few operators."""

    cost: tuple[float, int, int]  # its peak, the bytes transposed, the operators by columns
    by_columns: range = range(0)  # the operators of its last group, if that is how it runs
    before: "_Path | None" = None


def better_by_columns(
    graph: Graph, swappable: Set[Operator], resident: Set[Tensor]
) -> set[Operator]:
    """Some of the `swappable` operators. The tensors in `resident` count for nothing."""
    if not any(
        window_bytes(each, _COLUMNS) < _WORTH_TRANSPOSING * window_bytes(each, _ROWS)
        for each in swappable
    ):
        return set()
    search = _OrientationSearch(graph, resident)
    by_rows, lowest = (search.best(each, 0).cost[0] for each in (set(), swappable))
    if lowest > _WORTH_TRANSPOSING * by_rows:
        return set()
    chosen: set[Operator] = set()
    path: _Path | None = search.best(swappable, _SLACK * lowest)
    while path:
        chosen.update(graph.operators[position] for position in path.by_columns)
        path = path.before
    return chosen


def moves_bytes(tensor: Tensor) -> bool:
    """Whether exchanging its height and width does."""
    return len(tensor.shape) == 4 and min(tensor.shape[1:3]) > 1


class _OrientationSearch:
    def __init__(self, graph: Graph, resident: Set[Tensor]) -> None:
        self._operators = graph.operators
        tensors = {*graph.inputs, *graph.producers}
        self._live = _live_bytes(graph, tensors - resident)
        self._images = _live_bytes(graph, set(filter(moves_bytes, tensors)))
        self._rings = {
            axis: [0, *accumulate(window_bytes(each, axis) for each in graph.operators)]
            for axis in (_ROWS, _COLUMNS)
        }

    def best(self, swappable: Set[Operator], floor: float) -> _Path:
        """All peaks up to `floor` are equally good."""
        paths = [{_ROWS: _Path((floor, 0, 0))}]  # by how the live tensors lie, at each position
        for stop in range(len(self._operators) + 1):
            here = paths[stop]
            for axis, path in self._ending_at(stop, paths, swappable):
                if axis not in here or path.cost < here[axis].cost:
                    here[axis] = path
            for axis, path in list(here.items()):  # a transpose on its own
                moved, other = self._images[stop], _ROWS + _COLUMNS - axis
                path = _extended(path, self._live[stop] + moved, moved, range(0))
                if other not in here or path.cost < here[other].cost:
                    here[other] = path
            paths.append({})
        return paths[-2][_ROWS]

    def _ending_at(
        self, stop: int, paths: list[dict[int, _Path]], swappable: Set[Operator]
    ) -> Iterator[tuple[int, _Path]]:
        for axis, rings in self._rings.items():
            other = _ROWS + _COLUMNS - axis
            for start in reversed(range(max(stop - _LONGEST, 0), stop)):
                if axis == _COLUMNS and self._operators[start] not in swappable:
                    break
                ends, held = (self._live[start], self._live[stop]), rings[stop] - rings[start]
                by_columns = range(start, stop) if axis == _COLUMNS else range(0)
                for first, last in product((axis, other), repeat=2):
                    moved = (first != axis) * self._images[start] + (last != axis) * self._images[
                        stop
                    ]
                    peak = sum(ends) + held if moved else max(ends) + held
                    if stop - start == 1 and not moved:
                        peak = min(peak, sum(ends))
                    yield last, _extended(paths[start][first], peak, moved, by_columns)


def _extended(path: _Path, peak: int, moved: int, by_columns: range) -> _Path:
    highest, transposed, swapped = path.cost
    cost = max(highest, peak), transposed + moved, swapped + len(by_columns)
    return _Path(cost, by_columns, path)


def _live_bytes(graph: Graph, tensors: Set[Tensor]) -> list[int]:
    """Of those tensors, before each operator and after the last."""
    positions = {operator: n for n, operator in enumerate(graph.operators)}
    outputs, change = set(graph.outputs), [0] * (len(positions) + 2)
    for tensor in tensors:
        born = positions[graph.producers[tensor]] if tensor in graph.producers else -1
        last = max((positions[reader] for reader in graph.consumers[tensor]), default=born)
        change[born + 1] += tensor.size
        change[-1 if tensor in outputs else last + 1] -= tensor.size
    return list(accumulate(change))
