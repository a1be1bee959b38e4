"""Where a tensor's elements lie in another tensor that holds them in a different order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from snugfit.ir.tensor import Shape, strides


class StridedLoop(NamedTuple):
    turns: int
    stride: int  # in elements


@dataclass(frozen=True)
class Arrangement:
    """Nested loops, outermost first, that meet the elements in row-major order.

    It says nothing of the shape, so a reshape leaves it as it is. No loop has a single turn and
    no two could be one, so equal orders compare equal.
    """

    runs: tuple[StridedLoop, ...]

    @classmethod
    def of(cls, loops: Iterable[StridedLoop]) -> "Arrangement":
        runs: list[StridedLoop] = []
        for run in (loop for loop in loops if loop.turns != 1):
            if runs and runs[-1].stride == run.turns * run.stride:
                run = StridedLoop(runs.pop().turns * run.turns, run.stride)
            runs.append(run)
        return cls(tuple(runs))

    @classmethod
    def dense(cls, shape: Shape) -> "Arrangement":
        return cls.of([StridedLoop(prod(shape), 1)])

    @property
    def plain(self) -> bool:
        return len(self.runs) <= 1

    def split(self, shape: Shape) -> list[list[StridedLoop]] | None:
        """The loops over each axis; None if the axes cut across the loops."""
        pending, axes = list(reversed(self.runs)), []
        for length in shape:
            loops = []
            while length > 1:
                run = pending.pop()
                if run.turns > length and run.turns % length == 0:
                    pending.append(StridedLoop(run.turns // length, run.stride))
                    run = StridedLoop(length, run.turns // length * run.stride)
                elif length % run.turns:
                    return None
                loops.append(run)
                length //= run.turns
            axes.append(loops)
        return axes

    def transposed(self, shape: Shape, permutation: Sequence[int]) -> "Arrangement | None":
        moving = [axis for axis in permutation if shape[axis] != 1]
        if moving == sorted(moving):
            return self
        axes = self.split(shape)
        return None if axes is None else self.of(run for n in permutation for run in axes[n])


@dataclass(frozen=True)
class AxisOrder:
    """An order in which to store a tensor's axes. None is an extra axis of one."""

    axes: tuple[int | None, ...]

    @classmethod
    def nearest(cls, arrangement: Arrangement, shape: Shape, stored: Shape) -> "AxisOrder":
        """The one in which the elements already lie, in the shape `stored`, as far as can be."""
        split = arrangement.split(shape)
        if split is None:
            return cls(tuple(range(len(shape))))
        ones = [axis for axis, runs in enumerate(split) if not runs]
        long = [axis for axis, runs in enumerate(split) if runs]
        long.sort(key=lambda axis: -max(run.stride for run in split[axis]))
        if [shape[axis] for axis in long] == without_ones(stored) and len(stored) >= len(shape):
            next_one, next_long = iter(ones), iter(long)
            return cls(tuple(next(next_one if n == 1 else next_long, None) for n in stored))
        return cls(tuple(range(len(shape))) if arrangement.plain else (*ones, *long))

    @property
    def permutation(self) -> list[int]:
        return [axis for axis in self.axes if axis is not None]

    def order(self, values: Sequence[int], extra: int) -> tuple[int, ...]:
        """A number for each of the tensor's axes, in stored order."""
        return tuple(extra if axis is None else values[axis] for axis in self.axes)

    def ending_in(self, last: int) -> "AxisOrder":
        return AxisOrder((*(axis for axis in self.axes if axis != last), last))

    def placing(self, axis: int, *, after: int) -> "AxisOrder":
        others = [each for each in self.axes if each != axis]
        others.insert(others.index(after) + 1, axis)
        return AxisOrder(tuple(others))

    def arrangement(self, shape: Shape) -> Arrangement:
        stored = strides(self.order(shape, 1))
        return Arrangement.of(
            StridedLoop(n, stored[self.axes.index(axis)]) for axis, n in enumerate(shape)
        )


def without_ones(shape: Shape) -> list[int]:
    return [length for length in shape if length != 1]
