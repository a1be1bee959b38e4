"""Operations that rearrange, pick or resample elements."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import add, le, mul, sub

from snugfit.ir.operations.base import Operation, Squeezable, Tensors, broadcast_shapes, require
from snugfit.ir.tensor import DType, Shape, Tensor, with_length


@dataclass(frozen=True)
class Movement(Operation):
    """Its result holds elements of its first input, and so has that type."""

    def result_dtype(self, inputs: Tensors, chosen: DType | None) -> DType:
        return inputs[0].dtype


@dataclass(frozen=True)
class Reshape(Movement):
    """The same bytes under the output's shape."""

    def allows_shape(self, inputs: Tensors, shape: Shape) -> bool:
        return math.prod(shape) == inputs[0].count


@dataclass(frozen=True)
class Transpose(Movement):
    permutation: tuple[int, ...]  # output axis i is input axis permutation[i]

    def result_shape(self, inputs: Tensors) -> Shape:
        (values,), order = inputs, self.permutation
        complaint = f"cannot put the axes of {values.describe()} in the order {list(order)}"
        require(sorted(order) == list(range(len(values.shape))), complaint)
        return tuple(values.shape[axis] for axis in order)


@dataclass(frozen=True)
class TransposingConvert(Operation):
    """A `Transpose` and a `Convert` at once."""

    permutation: tuple[int, ...]
    halves_to_even: bool = False

    def result_shape(self, inputs: Tensors) -> Shape:
        return Transpose(self.permutation).result_shape(inputs)


def _sums(*lengths: Sequence[int]) -> Shape:
    return tuple(map(sum, zip(*lengths, strict=True)))


@dataclass(frozen=True)
class Pad(Movement):
    """Surrounds the input with a constant."""

    before: Shape
    after: Shape = field(kw_only=True)
    value: float | None = None  # as stored; None is real zero

    def result_shape(self, inputs: Tensors) -> Shape:
        return _sums(self.before, inputs[0].shape, self.after)


@dataclass(frozen=True)
class MirrorPad(Movement):
    """Surrounds the input with its reflection, no longer than itself."""

    before: Shape
    after: Shape = field(kw_only=True)
    repeats_edge: bool = False  # the outermost element is reflected too

    def result_shape(self, inputs: Tensors) -> Shape:
        (values,) = inputs
        for amount, length in zip(map(max, self.before, self.after), values.shape, strict=True):
            complaint = f"cannot reflect {amount} elements of {values.describe()}"
            require(not amount or amount < length + self.repeats_edge, complaint)
        return _sums(self.before, values.shape, self.after)


@dataclass(frozen=True)
class Broadcast(Movement):
    """Repeats the input to the output's shape, as NumPy does."""

    def allows_shape(self, inputs: Tensors, shape: Shape) -> bool:
        return broadcast_shapes(inputs[0].shape, shape) == shape


def _index_shape(indices: Tensor) -> Shape:
    complaint = f"needs integers as indices, not {indices.describe()}"
    require(indices.dtype.numpy.kind == "i", complaint)
    return indices.shape


@dataclass(frozen=True)
class Gather(Movement):
    """Inputs: values, and indices along `axis`. The first `batch_axes` of both go together.

    Here and in the other indexed operations, a negative index counts from the end, and one that
    is out of range makes the run return an error.
    """

    axis: int
    batch_axes: int = 0

    def result_shape(self, inputs: Tensors) -> Shape:
        (values, indices), axis, paired = inputs, self.axis, self.batch_axes
        require(
            0 <= paired <= axis and values.shape[:paired] == _index_shape(indices)[:paired],
            f"cannot pair {paired} axes of {values.describe()} and {indices.describe()}",
        )
        return (*values.shape[:axis], *indices.shape[paired:], *values.shape[axis + 1 :])


@dataclass(frozen=True)
class GatherElements(Movement):
    """Inputs: values, and for each element of the result its index along `axis`."""

    axis: int

    def result_shape(self, inputs: Tensors) -> Shape:
        values, indices = inputs
        lines = (
            with_length(shape, self.axis, 1) for shape in (values.shape, _index_shape(indices))
        )
        require(len(set(lines)) == 1, f"cannot index {values.describe()} by {indices.describe()}")
        return indices.shape


@dataclass(frozen=True)
class GatherNd(Movement):
    """Inputs: values, and indices whose last axis holds coordinates in values' first axes."""

    def result_shape(self, inputs: Tensors) -> Shape:
        values, indices = inputs
        require(
            bool(_index_shape(indices)) and indices.shape[-1] <= len(values.shape),
            f"cannot index {values.describe()} by {indices.describe()}",
        )
        return (*indices.shape[:-1], *values.shape[indices.shape[-1] :])


@dataclass(frozen=True)
class ScatterNd(Movement):
    """Inputs: values, indices as in `GatherNd`, and the updates that replace those elements."""

    def result_shape(self, inputs: Tensors) -> Shape:
        values, indices, updates = inputs
        shape = GatherNd().result_shape((values, indices))
        require(
            (updates.shape, updates.dtype) == (shape, values.dtype),
            f"needs {values.dtype.value} {list(shape)} as its updates, not {updates.describe()}",
        )
        return values.shape


def _box_fits(values: Tensor, box: Shape, corner: Tensor) -> bool:
    ranks = {_index_shape(corner), (len(box),), (len(values.shape),)}
    return len(ranks) == 1 and all(map(le, box, values.shape))


@dataclass(frozen=True)
class TakeSlice(Movement):
    """Inputs: values, and the corner of a box of the output's shape, which must lie within them."""

    def result_shape(self, inputs: Tensors) -> Shape:
        values, corner = inputs
        complaint = f"cannot slice {values.describe()} from {corner.describe()}"
        require(_box_fits(values, values.shape, corner), complaint)
        return values.shape

    def allows_shape(self, inputs: Tensors, shape: Shape) -> bool:
        return _box_fits(inputs[0], shape, inputs[1])


@dataclass(frozen=True)
class UpdateSlice(Movement):
    """Inputs: values, a box to write into them, and its corner, which is clamped to fit."""

    def result_shape(self, inputs: Tensors) -> Shape:
        values, box, corner = inputs
        complaint = f"cannot put {box.describe()} at {corner.describe()} of {values.describe()}"
        require(_box_fits(values, box.shape, corner), complaint)
        return values.shape


@dataclass(frozen=True)
class Slice(Squeezable, Movement):
    """Along each input axis, `counts` elements from `starts` in `steps`, which may be negative."""

    starts: tuple[int, ...]
    steps: tuple[int, ...]
    counts: Shape

    @classmethod
    def of(cls, ranges: Sequence[range]) -> "Slice":
        """Takes those indices along each axis."""
        starts = tuple(indices.start if indices else 0 for indices in ranges)
        steps = tuple(indices.step if len(indices) > 1 else 1 for indices in ranges)
        return cls(starts, steps, tuple(map(len, ranges)))

    def result_shape(self, inputs: Tensors) -> Shape:
        axes = zip(inputs[0].shape, self.starts, self.steps, self.counts, strict=True)
        for length, start, step, count in axes:
            inside = 0 <= start < length and 0 <= start + (count - 1) * step < length
            require(inside or not count, "takes an element that is out of range")
        return self.counts


@dataclass(frozen=True)
class PutTile(Movement):
    """Writes its input into the output, from `start` on along `axis`. Other tiles give the rest."""

    axis: int
    start: int

    def allows_shape(self, inputs: Tensors, shape: Shape) -> bool:
        axis, tile = self.axis, inputs[0].shape
        others_match = tile == (*shape[:axis], tile[axis], *shape[axis + 1 :])
        return others_match and self.start + tile[axis] <= shape[axis]


@dataclass(frozen=True)
class Concatenate(Movement):
    axis: int

    def result_shape(self, inputs: Tensors) -> Shape:
        axis, first = self.axis, inputs[0].shape
        forms = {(x.dtype, len(x.shape), x.shape[:axis], x.shape[axis + 1 :]) for x in inputs}
        require(len(forms) == 1, f"joins tensors that differ in more than axis {axis}")
        return (*first[:axis], sum(part.shape[axis] for part in inputs), *first[axis + 1 :])


@dataclass(frozen=True)
class SpaceToBatch(Movement):
    """Pads one or two spatial axes, and makes a batch of the pixels at each place in a block."""

    blocks: Shape
    before: Shape  # of real zeros
    after: Shape

    def result_shape(self, inputs: Tensors) -> Shape:
        batch, *lengths, channels = inputs[0].shape
        padded = _sums(self.before, lengths, self.after)
        counts, spare = zip(*map(divmod, padded, self.blocks), strict=True)
        require(not any(spare), f"cannot cut {list(padded)} into blocks of {list(self.blocks)}")
        return (batch * math.prod(self.blocks), *counts, channels)


@dataclass(frozen=True)
class BatchToSpace(Movement):
    """Undoes `SpaceToBatch`."""

    blocks: Shape
    before: Shape
    after: Shape

    def result_shape(self, inputs: Tensors) -> Shape:
        (values,), blocks = inputs, list(self.blocks)
        batch, spare = divmod(values.shape[0], math.prod(blocks))
        require(not spare, f"cannot make blocks of {blocks} of {values.describe()}")
        whole = list(map(mul, values.shape[1:-1], blocks))
        lengths = list(map(sub, whole, map(add, self.before, self.after)))
        require(min(lengths) >= 0, f"crops more than there is of {whole}")
        return (batch, *lengths, values.shape[-1])


@dataclass(frozen=True)
class Resize(Movement):
    """Resamples an image to the output's height and width."""

    align_corners: bool = False
    half_pixel_centers: bool = False

    def allows_shape(self, inputs: Tensors, shape: Shape) -> bool:
        return len(shape) == 4 and shape[::3] == inputs[0].shape[::3]


@dataclass(frozen=True)
class ResizeNearest(Resize):
    pass


@dataclass(frozen=True)
class ResizeLinear(Resize):
    rounds_stride: bool = False  # as TFLite's integer kernels do
