"""The arithmetic and moves from which rules compose their results, with shapes worked out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from snugfit.errors import InputError
from snugfit.frontends import limits
from snugfit.frontends.builder import GraphBuilder
from snugfit.ir import operations as op
from snugfit.ir.functions import PREDICATES
from snugfit.ir.graph import Source
from snugfit.ir.tensor import Array, DType, Quantization, Shape, Tensor, constant

Operand = Tensor | float

_LOGICAL = {*PREDICATES, op.Arithmetic.MAXIMUM, op.Arithmetic.MINIMUM}


def real_type(tensor: Tensor) -> DType:
    """Arithmetic reads a quantized constant as the real numbers that it stands for."""
    return DType.FLOAT32 if tensor.quantization else tensor.dtype


class Steps:
    def __init__(self, builder: GraphBuilder, source: Source) -> None:
        self.builder = builder
        self.source = source

    def require(self, condition: bool, complaint: str) -> None:
        if not condition:
            raise InputError(f"{self.source} {complaint}")

    def axis(self, axis: int, rank: int) -> int:
        self.require(-rank <= axis < rank, f"has axis {axis}, out of range for rank {rank}")
        return axis % rank

    def axes(self, axes: Sequence[int], rank: int) -> list[int]:
        positive = [self.axis(axis, rank) for axis in axes]
        self.require(len(set(positive)) == len(positive), f"repeats an axis in {list(axes)}")
        return positive

    def common_shape(self, *shapes: Shape) -> Shape:
        rank = max(map(len, shapes))
        padded = ((1,) * (rank - len(shape)) + shape for shape in shapes)
        lengths = [set(column) - {1} for column in zip(*padded, strict=True)]
        self.require(
            all(len(choices) <= 1 for choices in lengths),
            f"cannot broadcast {' with '.join(str(list(shape)) for shape in shapes)}",
        )
        return tuple(min(choices, default=1) for choices in lengths)

    def step(
        self,
        operation: op.Operation,
        *inputs: Tensor,
        shape: Shape | None = None,
        dtype: DType | None = None,
        quantization: Quantization | None = None,
    ) -> Tensor:
        """The result is like the first input; with a `dtype`, only in its shape."""
        first = inputs[0]
        output = Tensor(
            f"{self.source.name}:{type(operation).__name__.lower()}",
            first.shape if shape is None else shape,
            dtype or first.dtype,
            quantization if dtype else first.quantization,
        )
        if not output.count:
            limits.check_tensor(f"the output of {self.source}", output.shape, output.dtype)
            return replace(output, data=np.zeros(output.shape, output.dtype.numpy))
        return self.builder.add(operation, inputs, output, self.source)

    def values(self, values: Array | Sequence[float] | float, dtype: DType) -> Tensor:
        with np.errstate(all="ignore"):
            array = np.asarray(values).astype(dtype.numpy, copy=False)
        return constant(f"{self.source.name}:constant", array)

    def arange(self, length: int) -> Array:
        """What every table of indices or positions starts from, so that it is paid for first."""
        self.builder.budget.table(length, self.source)
        return np.arange(length)

    def relabel(self, values: Tensor, quantization: Quantization | None) -> Tensor:
        """The same integers, standing for other real numbers or for themselves."""
        if values.quantization == quantization:
            return values
        return self.step(op.Reshape(), values, dtype=values.dtype, quantization=quantization)

    def cast(self, values: Tensor, dtype: DType) -> Tensor:
        return values if values.dtype is dtype else self.step(op.Cast(), values, dtype=dtype)

    def unary(self, function: op.UnaryFunction, values: Tensor, alpha: float = 1) -> Tensor:
        logical = function is op.UnaryFunction.NOT
        self.require((values.dtype is DType.BOOL) == logical, f"cannot take {values.describe()}")
        return self.step(op.Unary(function, alpha), values)

    def clamp(self, values: Tensor, low: float, high: float) -> Tensor:
        return self.step(op.Unary(op.UnaryFunction.IDENTITY, clamp=op.Clamp(low, high)), values)

    def binary(self, arithmetic: op.Arithmetic, left: Operand, right: Operand) -> Tensor:
        operands = self._alike(left, right)
        self.require(
            operands[0].dtype is not DType.BOOL or arithmetic in _LOGICAL,
            f"cannot take {operands[0].describe()}",
        )
        dtype = DType.BOOL if arithmetic in PREDICATES else real_type(operands[0])
        shape = self.common_shape(*(operand.shape for operand in operands))
        return self.step(op.Elementwise(arithmetic), *operands, shape=shape, dtype=dtype)

    def add(self, left: Tensor, right: Operand) -> Tensor:
        return left if right == 0 else self.binary(op.Arithmetic.ADD, left, right)

    def subtract(self, left: Operand, right: Operand) -> Tensor:
        return self.binary(op.Arithmetic.SUBTRACT, left, right)

    def multiply(self, left: Tensor, right: Operand) -> Tensor:
        return left if right == 1 else self.binary(op.Arithmetic.MULTIPLY, left, right)

    def divide(self, left: Operand, right: Operand) -> Tensor:
        return self.binary(op.Arithmetic.DIVIDE, left, right)

    def power(self, base: Tensor, exponent: float) -> Tensor:
        shortcuts = {
            2: op.UnaryFunction.SQUARE,
            0.5: op.UnaryFunction.SQRT,
            -0.5: op.UnaryFunction.RSQRT,
        }
        if exponent in shortcuts and base.dtype is DType.FLOAT32:
            return self.unary(shortcuts[exponent], base)
        return base if exponent == 1 else self.binary(op.Arithmetic.POWER, base, exponent)

    def select(self, condition: Tensor, chosen: Operand, other: Operand) -> Tensor:
        self.require(condition.dtype is DType.BOOL, f"cannot choose by {condition.describe()}")
        inputs = (condition, *self._alike(chosen, other))
        shape = self.common_shape(*(tensor.shape for tensor in inputs))
        return self.step(op.Select(), *inputs, shape=shape, dtype=inputs[1].dtype)

    def reduce(self, statistic: op.Statistic, values: Tensor, axes: Iterable[int]) -> Tensor:
        """The axes stay, with a length of one."""
        reduced = tuple(sorted(axis for axis in axes if values.shape[axis] != 1))
        shape = tuple(1 if axis in reduced else n for axis, n in enumerate(values.shape))
        return self.step(op.Reduce(statistic, reduced), values, shape=shape) if reduced else values

    def reshape(self, values: Tensor, shape: Sequence[int]) -> Tensor:
        self.require(
            prod(shape) == values.count, f"cannot make {list(shape)} of {values.describe()}"
        )
        shape = tuple(shape)
        return values if shape == values.shape else self.step(op.Reshape(), values, shape=shape)

    def squeeze(self, values: Tensor, axes: Sequence[int]) -> Tensor:
        return self.reshape(values, [n for axis, n in enumerate(values.shape) if axis not in axes])

    def along(self, values: Tensor, axis: int, like: Tensor) -> Tensor:
        """A vector, shaped to broadcast along one axis of `like`."""
        length = like.shape[axis] if values.count != 1 else 1
        return self.reshape(values, (length,) + (1,) * (len(like.shape) - axis - 1))

    def transpose(self, values: Tensor, permutation: Sequence[int]) -> Tensor:
        if list(permutation) == sorted(permutation):
            return values
        shape = tuple(values.shape[axis] for axis in permutation)
        if values.data is None:
            return self.step(op.Transpose(tuple(permutation)), values, shape=shape)
        quantization = values.quantization
        if quantization and quantization.per_channel:
            quantization = replace(quantization, axis=permutation.index(quantization.axis))
        data = values.data.transpose(permutation)
        return Tensor(values.name, shape, values.dtype, quantization, data)

    def move_axis(self, values: Tensor, old: int, new: int) -> Tensor:
        order = list(range(len(values.shape)))
        order.insert(new % len(order), order.pop(old))
        return self.transpose(values, order)

    def broadcast(self, values: Tensor, shape: Shape) -> Tensor:
        shape = self.common_shape(values.shape, shape)
        if prod(shape) == values.count:
            return self.reshape(values, shape)
        return self.step(op.Broadcast(), values, shape=shape)

    def slice(self, values: Tensor, ranges: Mapping[int, range]) -> Tensor:
        """Takes those indices along some axes, and all along the rest."""
        whole = [range(length) for length in values.shape]
        taken = [ranges.get(axis, indices) for axis, indices in enumerate(whole)]
        if taken == whole:
            return values
        starts = tuple(indices.start if indices else 0 for indices in taken)
        steps = tuple(indices.step if len(indices) > 1 else 1 for indices in taken)
        counts = tuple(map(len, taken))
        return self.step(op.Slice(starts, steps, counts), values, shape=counts)

    def take(self, values: Tensor, axis: int, indices: Array) -> Tensor:
        """Takes a list of known indices along an axis, by a slice where they are evenly spaced."""
        step = int(indices[1] - indices[0]) if len(indices) > 1 else 1
        if step and np.all(np.diff(indices) == step):
            first = int(indices[0]) if len(indices) else 0
            return self.slice(values, {axis: range(first, first + step * len(indices), step)})
        shape = (*values.shape[:axis], len(indices), *values.shape[axis + 1 :])
        return self.step(op.Gather(axis), values, self.values(indices, DType.INT32), shape=shape)

    def pad(self, values: Tensor, before: Shape, after: Shape, value: float = 0) -> Tensor:
        """`value` is as stored."""
        shape = tuple(map(sum, zip(before, values.shape, after, strict=True)))
        pad = op.Pad(before, None if value == values.zero else value, after=after)
        return values if shape == values.shape else self.step(pad, values, shape=shape)

    def concatenate(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        parts = [part for part in parts if part.count] or parts
        axis = self.axis(axis, len(parts[0].shape))
        forms = {(p.dtype, len(p.shape), p.shape[:axis], p.shape[axis + 1 :]) for p in parts}
        self.require(len(forms) == 1, f"joins tensors that differ in more than axis {axis}")
        if len(parts) == 1:
            return parts[0]
        if len({part.quantization for part in parts}) > 1:
            parts = [self.relabel(part, None) for part in parts]
        first, length = parts[0].shape, sum(part.shape[axis] for part in parts)
        shape = (*first[:axis], length, *first[axis + 1 :])
        return self.step(op.Concatenate(axis), *parts, shape=shape)

    def _alike(self, *operands: Operand) -> list[Tensor]:
        """Numbers take the type of the tensors among them."""
        dtypes = {real_type(x) for x in operands if isinstance(x, Tensor)}
        self.require(len(dtypes) == 1, f"mixes {' and '.join(sorted(d.value for d in dtypes))}")
        (dtype,) = dtypes
        return [x if isinstance(x, Tensor) else self.values(x, dtype) for x in operands]
