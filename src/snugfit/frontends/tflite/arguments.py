"""What a rule sees of a node: checked tensors and options, and a way to give its results."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from snugfit.frontends.builder import GraphBuilder, NotUnderstoodError
from snugfit.frontends.node_builder import NodeBuilder
from snugfit.frontends.tflite.options import BuiltinOptions
from snugfit.frontends.tflite.reader import Node, listed
from snugfit.ir.operations import Clamp, Operation
from snugfit.ir.tensor import Array, Shape, Tensor

if TYPE_CHECKING:
    from snugfit.frontends.tflite.importer import TfliteImporter

_CLAMPS = {
    "NONE": Clamp(),
    "RELU": Clamp(low=0),
    "RELU_N1_TO_1": Clamp(-1, 1),
    "RELU6": Clamp(0, 6),
}


class TfliteArguments(NodeBuilder):
    """A rule gives each of the node's outputs in turn, by `give` or one of its variants."""

    def __init__(self, node: Node, builder: GraphBuilder, importer: "TfliteImporter") -> None:
        super().__init__(builder, node.source, node.inputs)
        self.node = node
        self.importer = importer
        self._options = BuiltinOptions(node)
        self._results: list[Tensor] = []

    def constant(self, position: int) -> Array:
        data = self.tensor(position).data
        if data is None:
            raise NotUnderstoodError("arguments computed at run time")
        return data

    def integers(self, position: int, count: int | None = None) -> list[int]:
        """The values of a constant argument, such as axes or paddings."""
        values = self.constant(position)
        self.require(
            values.dtype.kind == "i" and count in (None, values.size),
            f"needs {count or 'some'} integers, not {self.tensor(position).describe()}",
        )
        self.builder.budget.table(values.size, self.source)
        return list(values.ravel().tolist())

    def options(self, name: str) -> BuiltinOptions:
        """The options table of that name in the schema."""
        self._options.expect(name)
        return self._options

    @property
    def output(self) -> Tensor:
        """The next output to give, as the file declares it."""
        self.require(
            len(self._results) < len(self.node.outputs),
            f"has {len(self.node.outputs)} outputs, too few",
        )
        return self.node.outputs[len(self._results)]

    def shaped(self, shape: Shape) -> Tensor:
        """The next output with the shape that its inputs give it, if the file agrees."""
        output = self.output
        # Files record one element as either [] or [1].
        self.require(
            self.importer.resized or shape == output.shape or math.prod(shape) == output.count == 1,
            f"gives shape {list(shape)}, but its output is {output.describe()}",
        )
        return replace(output, shape=shape)

    def give(self, operation: Operation, *inputs: Tensor, shape: Shape | None = None) -> None:
        """As `emit`, for the next output."""
        shape, _ = operation.infer(inputs, shape, self.output.dtype)
        self.give_tensors(self.builder.add(operation, inputs, self.shaped(shape), self.source))

    def give_constant(self, values: Array) -> None:
        output = self.shaped(values.shape)
        self.give_tensors(replace(output, data=np.asarray(values, output.dtype.numpy)))

    def give_tensors(self, *tensors: Tensor) -> None:
        self._results += tensors

    def results(self) -> list[Tensor]:
        """Ends the rule."""
        if ignored := listed(self._options.ignored()):
            raise NotUnderstoodError(ignored)
        given, declared = len(self._results), len(self.node.outputs)
        self.require(given == declared, f"has {declared} outputs, not {given}")
        return self._results


Rules = dict[str, Callable[[TfliteArguments], None]]


def clamp(options: BuiltinOptions) -> Clamp:
    code = options["fused_activation_function"]
    if code not in _CLAMPS:
        raise NotUnderstoodError(f"the fused activation {code}")
    return _CLAMPS[code]
