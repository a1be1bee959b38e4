"""Tensors: typed, statically shaped values."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from snugfit.errors import quoted

Shape = tuple[int, ...]
Array = NDArray[Any]

GLOBAL_SCOPE = "global"  # plain memory, which every kernel can use


class DType(Enum):
    BOOL = "bool"
    INT8 = "int8"
    UINT8 = "uint8"
    INT16 = "int16"
    UINT16 = "uint16"
    INT32 = "int32"
    UINT32 = "uint32"
    INT64 = "int64"
    UINT64 = "uint64"
    FLOAT16 = "float16"
    FLOAT32 = "float32"
    FLOAT64 = "float64"
    COMPLEX64 = "complex64"
    COMPLEX128 = "complex128"

    @property
    def numpy(self) -> np.dtype[Any]:
        return np.dtype(self.value)

    @property
    def size(self) -> int:
        return self.numpy.itemsize


@dataclass(frozen=True)
class Quantization:
    """real = scale * (stored - zero point), with one pair in all or one per index of `axis`."""

    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int = 0

    @property
    def per_channel(self) -> bool:
        return len(self.scales) > 1

    def arrays(self, rank: int) -> tuple[Array, Array]:
        """The scales and the zero points, shaped to broadcast to a tensor of that rank."""
        shape = [-1 if axis == self.axis else 1 for axis in range(rank)]
        return np.reshape(self.scales, shape), np.reshape(self.zero_points, shape)


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Which elements of one of the model's tensors another one holds, and in what order."""

    whole: Shape
    indices: tuple[Array | None, ...]  # ascending, along each axis of the whole; None is all
    permutation: tuple[int, ...] | None = None  # of the whole's axes, where it is transposed

    @property
    def positions(self) -> Array:
        """Among the whole's elements."""
        axes = zip(self.whole, self.indices, strict=True)
        grid = np.ix_(*(np.arange(length) if kept is None else kept for length, kept in axes))
        positions = np.ravel_multi_index(grid, self.whole)
        return np.ravel(
            np.transpose(positions, self.permutation) if self.permutation else positions
        )


@dataclass(frozen=True, eq=False)
class Tensor:
    """A dense row-major value. Compares by identity and has at most one producer."""

    name: str
    shape: Shape
    dtype: DType
    quantization: Quantization | None = None
    data: Array | None = field(default=None, repr=False)  # set for constants
    variable: bool = False  # keeps its contents from one run to the next
    initial: Array | None = field(default=None, repr=False)  # of a variable; None is real zero
    index: int | None = None  # in the model file's main graph
    scope: str = GLOBAL_SCOPE
    arena_offset: int | None = None  # where the file's own offline plan puts it
    excerpt: Excerpt | None = field(default=None, repr=False)  # if it is pruned or transposed
    compressed: bool = False  # the file stores its data in fewer bits, and so should the program

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def size(self) -> int:
        return self.count * self.dtype.size

    @property
    def row_axis(self) -> int:
        """The axis along which kernels sweep: the first one, past a batch of one."""
        return 1 if len(self.shape) > 2 and self.shape[0] == 1 else 0

    @property
    def height(self) -> int:
        return self.shape[self.row_axis] if len(self.shape) > 1 else 1

    @property
    def zero(self) -> int:
        """How real zero is stored."""
        return self.quantization.zero_points[0] if self.quantization else 0

    def real_values(self) -> Array:
        """What a constant stands for: float32 if it is quantized, and otherwise its data."""
        assert self.data is not None
        if self.quantization is None:
            return self.data
        scales, zero_points = self.quantization.arrays(self.data.ndim)
        return np.asarray((self.data - zero_points) * scales, np.float32)

    def taking(self, indices: Mapping[int, Array | Sequence[int]]) -> "Tensor":
        """With only those indices along some axes, and its data and scales cut to match."""
        shape, data, quantization = list(self.shape), self.data, self.quantization
        excerpt = self.excerpt or Excerpt(self.shape, (None,) * len(shape))
        left, own_axes = list(excerpt.indices), excerpt.permutation or range(len(shape))
        for axis, chosen in indices.items():
            kept, earlier = np.asarray(chosen), left[own_axes[axis]]
            if (
                quantization
                and quantization.axis == axis
                and len(quantization.scales) == shape[axis]
            ):
                pairs = [(quantization.scales[n], quantization.zero_points[n]) for n in kept]
                scales, zero_points = zip(*pairs, strict=True)
                quantization = Quantization(scales, zero_points, axis)
            shape[axis], left[own_axes[axis]] = (
                len(kept),
                kept if earlier is None else earlier[kept],
            )
            data = None if data is None else data.take(kept, axis)
        return replace(
            self,
            shape=tuple(shape),
            quantization=quantization,
            data=data,
            excerpt=replace(excerpt, indices=tuple(left)) if data is None else None,
        )

    def describe(self) -> str:
        return f"{quoted(self.name)} ({self.dtype.value} {list(self.shape)})"


def constant(name: str, values: Array) -> Tensor:
    values = np.asarray(values)
    return Tensor(name, values.shape, DType(values.dtype.name), data=values)


def strides(shape: Shape, unit: int = 1) -> tuple[int, ...]:
    """How far apart neighbours lie along each axis of a dense tensor, at `unit` an element."""
    return tuple(unit * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def with_length(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


def padded(array: Array, axis: int, multiple: int) -> Array:
    """The array with zeros at the end of `axis`, up to a multiple."""
    widths = [(0, 0)] * array.ndim
    widths[axis] = (0, -array.shape[axis] % multiple)
    return np.pad(array, widths)


def restated(name: str, shape: Shape) -> str:
    """A name stands for a value in the model's own layout, so any other layout gets a new one."""
    return f"{re.sub(r':[0-9]+(x[0-9]+)+$', '', name)}:{'x'.join(map(str, shape))}"
