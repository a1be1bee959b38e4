"""Loop nests that walk two operands at once: the Python side of nest.h."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from snugfit.backends.cpu.lowering import UnsupportedError
from snugfit.cores.counts import DIVIDE, MIXED, Counts
from snugfit.ir.launch import Parameter
from snugfit.ir.tensor import Shape, Tensor, strides

MAX_AXES = 8  # SNUGFIT_MAX_AXES


@dataclass(frozen=True)
class Axis:
    """A loop of `count` turns, each of which moves the two operands by their `steps`."""

    count: int = 1
    steps: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class Nest:
    """A kernel's own loop runs along `line`, once for each index into the `outer` axes."""

    line: Axis
    outer: tuple[Axis, ...]  # outermost first

    @staticmethod
    def over(axes: Sequence[Axis]) -> "Nest":
        return Nest(axes[-1] if axes else Axis(), tuple(axes[:-1]))

    @property
    def lines(self) -> int:
        return math.prod(axis.count for axis in self.outer)

    @property
    def count(self) -> int:
        return self.lines * self.line.count

    @property
    def overhead(self) -> Counts:
        """To find and start all the lines."""
        return self.lines * (24 * MIXED + len(self.outer) * (DIVIDE + 16 * MIXED))

    def table(self) -> Parameter:
        axes = (self.line, *reversed(self.outer))
        if len(axes) > MAX_AXES:
            raise UnsupportedError(f"{len(axes)} axes that do not merge; the limit is {MAX_AXES}")
        return {
            "lines": self.lines,
            "axes": [{"count": axis.count, "steps": axis.steps} for axis in axes],
        }


def broadcast_strides(shape: Shape, rank: int, unit: int = 1) -> list[int]:
    """Its strides along so many axes, with 0 along those over which it is broadcast."""
    shape = (1,) * (rank - len(shape)) + shape
    return [step if n > 1 else 0 for n, step in zip(shape, strides(shape, unit), strict=True)]


def axes_of(counts: Shape, first: Sequence[int], second: Sequence[int]) -> list[Axis]:
    return [Axis(count, (a, b)) for count, a, b in zip(counts, first, second, strict=True)]


def split_rows(axes: Sequence[Axis], tensor: Tensor) -> tuple[Axis, list[Axis]]:
    """Given a loop for each axis of a tensor: the one along its rows, and those within a row."""
    if len(axes) < 2:
        return Axis(), list(axes)
    return axes[tensor.row_axis], [*axes[: tensor.row_axis], *axes[tensor.row_axis + 1 :]]


def coalesce(axes: Iterable[Axis]) -> list[Axis]:
    """The fewest loops that visit the same places in the same order."""
    merged: list[Axis] = []
    for axis in axes:
        if merged and merged[-1].steps == tuple(axis.count * step for step in axis.steps):
            merged[-1] = Axis(merged[-1].count * axis.count, axis.steps)
        elif axis.count != 1:
            merged.append(axis)
    return merged
