"""What the rules of every format compose their results from."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from snugfit.errors import InputError
from snugfit.frontends import limits
from snugfit.frontends.builder import GraphBuilder
from snugfit.ir import operations as op
from snugfit.ir.graph import Source
from snugfit.ir.tensor import Array, DType, Quantization, Shape, Tensor, constant

Operand = Tensor | float


def real_type(tensor: Tensor) -> DType:
    """Arithmetic reads a quantized constant as the real numbers that it stands for."""
    return DType.FLOAT32 if tensor.quantization else tensor.dtype


def squeezed(shape: Shape, axes: Container[int]) -> Shape:
    return tuple(length for axis, length in enumerate(shape) if axis not in axes)


class NodeBuilder:
    """Reads the inputs of one node of a file, and adds the operators that the node becomes.

    Operations infer the results' shapes. Apart from `emit`, no method adds an idle move or cast.
    """

    def __init__(
        self, builder: GraphBuilder, source: Source, inputs: Sequence[Tensor | None] = ()
    ) -> None:
        self.builder = builder
        self.source = source
        self.inputs = list(inputs)  # None where an optional one is left out

    def require(self, condition: bool, complaint: str) -> None:
        if not condition:
            raise InputError(f"{self.source} {complaint}")

    def optional(self, position: int) -> Tensor | None:
        return self.inputs[position] if position < len(self.inputs) else None

    def has(self, position: int) -> bool:
        return self.optional(position) is not None

    def tensor(self, position: int, rank: int | None = None) -> Tensor:
        tensor = self.optional(position)
        if tensor is None:
            raise InputError(f"{self.source} lacks input {position}")
        complaint = f"needs rank {rank} of input {tensor.describe()}"
        self.require(rank in (None, len(tensor.shape)), complaint)
        return tensor

    def tensors(self, first: int = 0) -> list[Tensor]:
        return [self.tensor(position) for position in range(first, len(self.inputs))]

    def axis(self, axis: int, rank: int) -> int:
        self.require(-rank <= axis < rank, f"has axis {axis}, out of range for rank {rank}")
        return axis % rank

    def axes(self, axes: Sequence[int], rank: int) -> list[int]:
        positive = [self.axis(axis, rank) for axis in axes]
        self.require(len(set(positive)) == len(positive), f"repeats an axis in {list(axes)}")
        return positive

    def emit(
        self,
        operation: op.Operation,
        *inputs: Tensor,
        shape: Shape | None = None,
        dtype: DType | None = None,
        quantization: Quantization | None = None,
    ) -> Tensor:
        """Without a `dtype`, a result of the first input's type has its quantization too."""
        shape, inferred = operation.infer(inputs, shape, dtype)
        if dtype is None and inferred is inputs[0].dtype:
            quantization = inputs[0].quantization
        name = f"{self.source.name}:{type(operation).__name__.lower()}"
        output = Tensor(name, shape, inferred, quantization)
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
        return self.emit(op.Reshape(), values, dtype=values.dtype, quantization=quantization)

    def cast(self, values: Tensor, dtype: DType) -> Tensor:
        return values if values.dtype is dtype else self.emit(op.Cast(), values, dtype=dtype)

    def dequantize(self, values: Tensor) -> Tensor:
        return self.emit(op.Convert(), values, dtype=DType.FLOAT32)

    def unary(self, function: op.UnaryFunction, values: Tensor, alpha: float = 1) -> Tensor:
        return self.emit(op.Unary(function, alpha), values)

    def clamp(self, values: Tensor, low: float, high: float) -> Tensor:
        return self.emit(op.Unary(op.UnaryFunction.IDENTITY, clamp=op.Clamp(low, high)), values)

    def binary(self, arithmetic: op.Arithmetic, left: Operand, right: Operand) -> Tensor:
        operands = self._alike(left, right)
        dtype = DType.BOOL if arithmetic.compares else real_type(operands[0])
        return self.emit(op.Elementwise(arithmetic), *operands, dtype=dtype)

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
        return self.emit(op.Select(), condition, *self._alike(chosen, other))

    def reduce(self, statistic: op.Statistic, values: Tensor, axes: Iterable[int]) -> Tensor:
        """The axes stay, with a length of one."""
        reduced = tuple(sorted(axis for axis in axes if values.shape[axis] != 1))
        return self.emit(op.Reduce(statistic, reduced), values) if reduced else values

    def reshape(self, values: Tensor, shape: Sequence[int]) -> Tensor:
        shape = tuple(shape)
        return values if shape == values.shape else self.emit(op.Reshape(), values, shape=shape)

    def squeeze(self, values: Tensor, axes: Sequence[int]) -> Tensor:
        return self.reshape(values, squeezed(values.shape, axes))

    def unsqueeze(self, values: Tensor, axis: int) -> Tensor:
        return self.reshape(values, (*values.shape[:axis], 1, *values.shape[axis:]))

    def along(self, values: Tensor, axis: int, like: Tensor) -> Tensor:
        """A vector, shaped to broadcast along one axis of `like`."""
        length = like.shape[axis] if values.count != 1 else 1
        return self.reshape(values, (length,) + (1,) * (len(like.shape) - axis - 1))

    def transpose(self, values: Tensor, permutation: Sequence[int]) -> Tensor:
        if list(permutation) == sorted(permutation):
            return values
        transpose, quantization = op.Transpose(tuple(permutation)), values.quantization
        if quantization and quantization.per_channel:
            quantization = replace(quantization, axis=permutation.index(quantization.axis))
        if values.data is None:
            return self.emit(transpose, values, dtype=values.dtype, quantization=quantization)
        data = values.data.transpose(permutation)
        return replace(values, shape=data.shape, quantization=quantization, data=data)

    def move_axis(self, values: Tensor, old: int, new: int) -> Tensor:
        order = list(range(len(values.shape)))
        order.insert(new % len(order), order.pop(old))
        return self.transpose(values, order)

    def broadcast(self, values: Tensor, shape: Shape) -> Tensor:
        shape = op.broadcast_shapes(values.shape, shape)
        if prod(shape) == values.count:
            return self.reshape(values, shape)
        return self.emit(op.Broadcast(), values, shape=shape)

    def slice(self, values: Tensor, ranges: Mapping[int, range]) -> Tensor:
        """Takes those indices along some axes, and all along the rest."""
        whole = [range(length) for length in values.shape]
        taken = [ranges.get(axis, indices) for axis, indices in enumerate(whole)]
        return values if taken == whole else self.emit(op.Slice.of(taken), values)

    def take(self, values: Tensor, axis: int, indices: Array) -> Tensor:
        """Takes a list of known indices along an axis, by a slice where they are evenly spaced."""
        step = int(indices[1] - indices[0]) if len(indices) > 1 else 1
        if step and np.all(np.diff(indices) == step):
            first = int(indices[0]) if len(indices) else 0
            return self.slice(values, {axis: range(first, first + step * len(indices), step)})
        return self.emit(op.Gather(axis), values, self.values(indices, DType.INT32))

    def pad(self, values: Tensor, before: Shape, after: Shape, value: float = 0) -> Tensor:
        """`value` is as stored."""
        pad = op.Pad(before, None if value == values.zero else value, after=after)
        return self.emit(pad, values) if any(before + after) else values

    def concatenate(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        parts = [part for part in parts if part.count] or parts
        axis = self.axis(axis, len(parts[0].shape))
        if len(parts) == 1:
            return parts[0]
        if len({part.quantization for part in parts}) > 1:
            parts = [self.relabel(part, None) for part in parts]
        return self.emit(op.Concatenate(axis), *parts)

    def _alike(self, *operands: Operand) -> list[Tensor]:
        """Numbers take the type of the tensors among them."""
        dtypes = {real_type(x) for x in operands if isinstance(x, Tensor)}
        self.require(len(dtypes) == 1, f"mixes {' and '.join(sorted(d.value for d in dtypes))}")
        (dtype,) = dtypes
        return [x if isinstance(x, Tensor) else self.values(x, dtype) for x in operands]
