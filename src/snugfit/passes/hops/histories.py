"""Makes histories, and the operators that write and read them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from snugfit.ir import operations as op
from snugfit.ir.buffer import Revolution
from snugfit.ir.graph import Operator, Source
from snugfit.ir.tensor import DType, Tensor, with_length


@dataclass(frozen=True)
class History:
    variable: Tensor
    ring: Revolution
    axis: int  # time, in the tensors that it takes and gives
    is_transposed: bool  # to have time first, which it must for a step's bytes to lie together

    @classmethod
    def of(cls, like: Tensor, axis: int, ring: Revolution) -> "History":
        shape = with_length(like.shape, axis, ring.slots)
        if is_transposed := math.prod(shape[:axis]) > 1:
            shape = tuple(shape[each] for each in _time_first(axis, len(shape)))
        name = f"{like.name}:history"
        variable = Tensor(name, shape, like.dtype, like.quantization, variable=True)
        return cls(variable, ring, axis, is_transposed)


@dataclass(frozen=True)
class Heads:
    """Those of the histories that one hop moves on. Histories that turn alike share a head."""

    variable: Tensor
    rings: tuple[Revolution, ...]

    @classmethod
    def of(cls, window: Tensor, histories: Iterable[History]) -> "Heads":
        rings = tuple(dict.fromkeys(history.ring for history in histories))
        return cls(Tensor(f"{window.name}:heads", (len(rings),), DType.INT32, variable=True), rings)


class Recorder:
    """Adds operators to a list. While `priming`, it floods a history in place of adding to it."""

    def __init__(self, heads: Mapping[History, Heads], device: str, *, priming: bool) -> None:
        self.operators: list[Operator] = []
        self.priming = priming
        self._heads, self._device = heads, device

    def add(
        self, operation: op.Operation, inputs: tuple[Tensor, ...], source: Source, *outputs: Tensor
    ) -> None:
        self.operators.append(Operator(operation, inputs, outputs, source, self._device))

    def head(self, history: History) -> int:
        return self._heads[history].rings.index(history.ring)

    def state(self, history: History) -> tuple[Tensor, Tensor]:
        """The last inputs of an operator that uses it."""
        return history.variable, self._heads[history].variable

    def remember(self, history: History, steps: Tensor, places: range, source: Source) -> None:
        if history.is_transposed:
            steps = self._transposed(steps, history.axis, source)
        kind = op.Flood if self.priming else op.Remember
        places = range(history.ring.slots) if self.priming else places
        access = kind(history.ring, self.head(history), places)
        self.add(access, (steps, *self.state(history)), source)

    def recall(self, history: History, places: range, result: Tensor, source: Source) -> Tensor:
        stored, order = result, _time_first(history.axis, len(result.shape))
        if history.is_transposed:
            stored = _permuted(result, order)
        access = op.Recall(history.ring, self.head(history), places)
        self.add(access, self.state(history), source, stored)
        if history.is_transposed:
            back = tuple(order.index(axis) for axis in range(len(order)))
            self.add(_reordering(stored, back), (stored,), source, result)
        return result

    def _transposed(self, steps: Tensor, axis: int, source: Source) -> Tensor:
        order = _time_first(axis, len(steps.shape))
        result = _permuted(steps, order)
        self.add(_reordering(steps, order), (steps,), source, result)
        return result


def _time_first(axis: int, rank: int) -> tuple[int, ...]:
    return (axis, *(each for each in range(rank) if each != axis))


def _permuted(tensor: Tensor, order: tuple[int, ...]) -> Tensor:
    shape = tuple(tensor.shape[axis] for axis in order)
    return replace(tensor, name=f"{tensor.name}:steps", shape=shape, index=None, excerpt=None)


def _reordering(values: Tensor, order: tuple[int, ...]) -> op.Operation:
    long_axes = [axis for axis in order if values.shape[axis] > 1]
    return op.Reshape() if long_axes == sorted(long_axes) else op.Transpose(order)
