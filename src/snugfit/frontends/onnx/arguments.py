"""What a rule sees of a node: checked tensors and attributes, and a builder to compute with."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import TYPE_CHECKING

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.node_builder import NodeBuilder
from snugfit.frontends.onnx.attributes import Attributes
from snugfit.frontends.onnx.scope import OnnxNode, Scope
from snugfit.frontends.onnx.tensors import Dequantized, Foreign, text
from snugfit.ir.tensor import Array, Tensor

if TYPE_CHECKING:
    from snugfit.frontends.onnx.importer import Importer

_ITEMS_PER_NODE = 16  # of a list, which take a rule as long to go through as a node does


class OnnxArguments(NodeBuilder):
    """A QuantizeLinear's result carries its quantization, which ONNX's integers do not.

    So rules read such integers with `tensor` to compute on them, and with `stored` to move them.
    """

    def __init__(self, node: OnnxNode, scope: Scope, importer: "Importer") -> None:
        super().__init__(scope.builder, node.source, node.inputs)
        self.node = node
        self.scope = scope
        self.importer = importer
        self.attributes = Attributes(node.attributes, node.source)
        self.opset = scope.opsets.get("", 0)
        self._read: set[int] = set()

    def with_inputs(self, *inputs: Tensor | None) -> "OnnxArguments":
        """For another operator's rule, which then reads this node's attributes."""
        other = copy(self)
        other.inputs, other._read = list(inputs), set()
        return other

    def ignore(self, *positions: int) -> None:
        self._read.update(positions)

    def check_all_read(self) -> None:
        """Whatever a rule has not looked at might have changed the result."""
        if self.attributes.unread:
            raise NotUnderstoodError(f"the attribute {min(self.attributes.unread, key=text)!r}")
        for position in range(len(self.inputs)):
            if self.has(position) and position not in self._read:
                raise NotUnderstoodError(f"input {position}, {self.given(position).describe()}")

    def wants(self, position: int) -> bool:
        """Whether the node names that output."""
        outputs = self.node.proto.output
        return position < len(outputs) and bool(outputs[position])

    def given(self, position: int) -> Tensor:
        """An input of any type."""
        self._read.add(position)
        return super().tensor(position)

    def stored(self, position: int, rank: int | None = None) -> Tensor:
        tensor = self.given(position)
        if isinstance(tensor, Foreign):
            raise NotUnderstoodError(f"{tensor.type_name} tensors")
        if tensor.dtype.numpy.kind == "c":
            raise NotUnderstoodError("complex tensors")
        return super().tensor(position, rank)

    def tensor(self, position: int, rank: int | None = None) -> Tensor:
        return self.relabel(self.stored(position, rank), None)

    def weights(self, position: int, axis: int | None = None) -> Tensor:
        """The int8 behind a dequantized constant, unless its scales vary along another axis.

        The operator that gets them may become an integer one: see `make_integer`.
        """
        tensor = self.tensor(position)
        if isinstance(tensor, Dequantized) and any(x and x.data is None for x in self.inputs):
            quantization = tensor.stored.quantization
            if quantization and (not quantization.per_channel or quantization.axis == axis):
                return tensor.stored
        return tensor

    def constant(self, position: int) -> Array:
        """An argument that the rule reads itself, and may make a list or a table of."""
        tensor = self.stored(position)
        if tensor.data is None:
            raise NotUnderstoodError(f"input {position} computed at run time")
        self.builder.budget.table(tensor.count, self.source)
        return tensor.data

    def number(self, position: int) -> float:
        values = self.constant(position)
        self.require(values.size == 1, f"needs one number, not {self.given(position).describe()}")
        number: float = values.item()
        return number

    def integers(
        self, position: int, attribute: str = "", default: Sequence[int] | None = None
    ) -> list[int]:
        """A constant list, such as axes, which earlier opsets may have as an attribute."""
        if attribute in self.attributes:
            return self.attributes.integers(attribute)
        if default is not None and not self.has(position):
            return list(default)
        values = self.constant(position)
        self.require(
            values.dtype.kind in "iu" and values.ndim <= 1,
            f"needs a list of integers, not {self.given(position).describe()}",
        )
        self.builder.budget.nodes.spend(values.size // _ITEMS_PER_NODE, self.source)
        return list(values.ravel().tolist())


# Gives the node's outputs, or at least those that it names.
Rule = Callable[[OnnxArguments], Tensor | Sequence[Tensor | None]]
