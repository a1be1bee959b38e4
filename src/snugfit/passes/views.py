"""Tensors that exist only as a rearrangement of another, until an operator needs them stored."""

from dataclasses import dataclass, replace

from snugfit.ir.graph import Operator, Source
from snugfit.ir.operations import Reshape, Transpose
from snugfit.ir.tensor import Shape, Tensor, restated, strides
from snugfit.passes.arrangement import Arrangement, AxisOrder, StridedLoop, without_ones


@dataclass(frozen=True)
class Rearranged:
    stored: Tensor
    arrangement: Arrangement


class Rearrangements(dict[Tensor, Rearranged]):
    """Where each of a graph's tensors lies, and the operators of the graph that replaces it."""

    def __init__(self) -> None:
        super().__init__()
        self.operators: list[Operator] = []
        self._copies: dict[tuple[Rearranged, Shape], Tensor] = {}

    def __missing__(self, tensor: Tensor) -> Rearranged:
        return Rearranged(tensor, Arrangement.dense(tensor.shape))

    def define(self, tensor: Tensor, arrangement: Arrangement, shape: Shape) -> Tensor:
        """A tensor to hold this one, which is itself where nothing differs."""
        self[tensor] = Rearranged(_holder(tensor, shape, arrangement.plain), arrangement)
        return self[tensor].stored

    def plain(self, tensor: Tensor, source: Source) -> Tensor:
        return self._copy(self[tensor], tensor.shape, tensor, True, source)

    def transposed(
        self, tensor: Tensor, shape: Shape, order: list[int], source: Source
    ) -> Rearranged:
        """Of the tensor under `shape`."""
        view = self[tensor]
        arrangement = view.arrangement.transposed(shape, order)
        if arrangement is None:
            view = Rearranged(self.plain(tensor, source), Arrangement.dense(shape))
            arrangement = view.arrangement.transposed(shape, order)
            assert arrangement is not None
        return Rearranged(view.stored, arrangement)

    def framed(self, tensor: Tensor, frame: AxisOrder, source: Source) -> Tensor:
        """One of a lower rank than the frame's gains leading axes, as in broadcasting."""
        order = frame.permutation
        shape = (1,) * (len(order) - len(tensor.shape)) + tensor.shape
        view = self.transposed(tensor, shape, order, source)
        plain = frame.arrangement(shape).plain
        return self._copy(view, frame.order(shape, 1), tensor, plain, source)

    def reshaped(self, tensor: Tensor, shape: Shape, source: Source) -> Tensor:
        """What holds the tensor, in the same order and another shape."""
        view = self[tensor]
        dense = Rearranged(view.stored, Arrangement.dense(shape))
        return self._copy(dense, shape, tensor, view.arrangement.plain, source)

    def _copy(
        self, view: Rearranged, shape: Shape, like: Tensor, plain: bool, source: Source
    ) -> Tensor:
        """The view's elements in row-major order, which is that of `like` too if `plain`."""
        if view.arrangement.plain and view.stored.shape == shape:
            return view.stored
        if (view, shape) not in self._copies:
            values, result = view.stored, _holder(like, shape, plain)
            if not view.arrangement.plain:
                before, permutation = _transposition(view, shape)
                after = tuple(before[axis] for axis in permutation)
                if before != values.shape:
                    values = self._move(Reshape(), values, _holder(like, before, False), source)
                moved = result if after == shape else _holder(like, after, False)
                values = self._move(Transpose(permutation), values, moved, source)
            if values.shape != shape:
                values = self._move(Reshape(), values, result, source)
            self._copies[view, shape] = values
        return self._copies[view, shape]

    def _move(
        self, move: Reshape | Transpose, values: Tensor, result: Tensor, source: Source
    ) -> Tensor:
        if values.data is None:
            self.operators.append(Operator(move, (values,), (result,), source))
            return result
        data = values.data
        data = data.transpose(move.permutation) if isinstance(move, Transpose) else data
        return replace(result, data=data.reshape(result.shape))


def _holder(tensor: Tensor, shape: Shape, plain: bool) -> Tensor:
    if plain and shape == tensor.shape:
        return tensor
    name = tensor.name if tensor.data is not None else restated(tensor.name, shape)
    return Tensor(name, shape, tensor.dtype, tensor.quantization)


def _transposition(view: Rearranged, shape: Shape) -> tuple[Shape, tuple[int, ...]]:
    """A shape for the stored tensor, and the permutation of it that puts the view in order.

    Both ends keep the shapes that they have where they can, and so their rows.
    """
    split = view.arrangement.split(shape) or [list(view.arrangement.runs)]
    runs = [run for axis in split for run in axis]
    lengths = [run.turns for run in sorted(runs, key=lambda run: -run.stride)]
    before = view.stored.shape
    if without_ones(before) != lengths or len(before) < len(shape):
        before = (1,) * max(shape.count(1), 1) + tuple(lengths)
    axes = {
        StridedLoop(*pair): n for n, pair in enumerate(zip(before, strides(before), strict=True))
    }
    ones = [axis for axis, length in enumerate(before) if length == 1]
    long = [axes[run] for run in runs]
    if len(before) == len(shape) and len(ones) == shape.count(1):
        next_one, next_long = iter(ones), iter(long)
        return before, tuple(next(next_one if length == 1 else next_long) for length in shape)
    return before, (*ones, *long)
