"""Checked access to a node's tensors and options, for the rules that translate it."""

from typing import Any

import tflite

from snugfit.errors import InputError
from snugfit.frontends.tflite.reader import Node
from snugfit.ir.operations import Clamp
from snugfit.ir.tensor import Shape, Tensor

_CLAMPS = {
    tflite.ActivationFunctionType.NONE: Clamp(),
    tflite.ActivationFunctionType.RELU: Clamp(low=0),
    tflite.ActivationFunctionType.RELU_N1_TO_1: Clamp(-1, 1),
    tflite.ActivationFunctionType.RELU6: Clamp(0, 6),
}
# A table with no fields, from which the schema's accessors read their defaults.
_EMPTY_TABLE, _EMPTY_TABLE_POSITION = b"\x04\x00\x04\x00\x04\x00\x00\x00", 4


class NotUnderstoodError(Exception):
    """The node is valid, but outside what its rule covers. Completes "CONV_2D with ..."."""


class Arguments:
    def __init__(self, node: Node) -> None:
        self.node = node
        self.require(len(node.outputs) == 1, f"has {len(node.outputs)} outputs, not 1")
        self.output = node.outputs[0]

    def require(self, condition: bool, complaint: str) -> None:
        if not condition:
            raise InputError(f"{self.node.source} {complaint}")

    def optional(self, position: int) -> Tensor | None:
        return self.node.inputs[position] if position < len(self.node.inputs) else None

    def tensor(self, position: int, rank: int | None = None) -> Tensor:
        tensor = self.optional(position)
        if tensor is None:
            raise InputError(f"{self.node.source} lacks input {position}")
        self.require(
            rank in (None, len(tensor.shape)), f"needs rank {rank} of input {tensor.describe()}"
        )
        return tensor

    def integers(self, position: int, count: int | None = None) -> list[int]:
        """The values of a constant argument, such as axes or paddings."""
        tensor = self.tensor(position)
        if tensor.data is None:
            raise NotUnderstoodError("arguments computed at run time")
        self.require(
            tensor.dtype.numpy.kind == "i" and count in (None, tensor.count),
            f"needs {count or 'some'} integers, not {tensor.describe()}",
        )
        return list(tensor.data.ravel().tolist())

    def axis(self, axis: int, rank: int) -> int:
        self.require(-rank <= axis < rank, f"has axis {axis}, out of range for rank {rank}")
        return axis % rank

    def options(self, name: str) -> Any:
        """The options table of that name in the schema."""
        options, table = getattr(tflite, name)(), self.node.table.BuiltinOptions()
        if table and self.node.table.BuiltinOptionsType() == getattr(tflite.BuiltinOptions, name):
            options.Init(table.Bytes, table.Pos)
        else:
            options.Init(_EMPTY_TABLE, _EMPTY_TABLE_POSITION)
        return options

    def expect_shape(self, shape: Shape) -> None:
        self.require(
            self.output.shape == shape,
            f"gives shape {list(shape)}, but its output is {self.output.describe()}",
        )

    def expect_count(self, count: int) -> None:
        self.require(
            self.output.count == count,
            f"gives {count:,} elements, but its output is {self.output.describe()}",
        )


def clamp(options: Any) -> Clamp:
    code = options.FusedActivationFunction()
    if code not in _CLAMPS:
        raise NotUnderstoodError("a fused activation other than ReLU")
    return _CLAMPS[code]
