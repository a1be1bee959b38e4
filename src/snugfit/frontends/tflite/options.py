"""A node's options, as its rule reads them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from snugfit.errors import InputError
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.reader import Node, listed
from snugfit.frontends.tflite.schema import TABLES
from snugfit.frontends.tflite.tables import FlatTable
from snugfit.ir.tensor import Tensor


def _type(tensors: Sequence[Tensor | None]) -> str | None:
    return tensors[0].dtype.name if tensors and tensors[0] else None


# Options that say again what the operands say, which is what rules go by.
_RESTATED: dict[str, Callable[[Node], object]] = {
    "in_data_type": lambda node: _type(node.inputs),
    "out_data_type": lambda node: _type(node.outputs),
    "out_type": lambda node: _type(node.outputs),
    "output_type": lambda node: _type(node.outputs),
    "num": lambda node: len(node.outputs),
    "num_splits": lambda node: len(node.outputs),
    "values_count": lambda node: len(node.inputs),
}


class BuiltinOptions:
    """Remembers which fields the rule has read, so that none is passed over in silence."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._table: FlatTable | None = node.table["builtin_options"]
        self._read: set[str] = set()
        if self._table and (unnamed := listed(self._table.unnamed())):
            raise InputError(f"{node.source} has {unnamed}")
        if node.table.is_set("builtin_options_2"):
            raise NotUnderstoodError("builtin_options_2")
        if self._table and self._table.kind not in TABLES:
            raise NotUnderstoodError(f"options of type {self._table.kind}")

    def expect(self, kind: str) -> None:
        """A node that sets no options has those of this kind, with their defaults."""
        if self._table is None or not any(map(self._table.is_set, self._table.fields)):
            self._table = FlatTable(kind)
        if self._table.kind != kind:
            raise InputError(f"{self._node.source} has {self._table.kind}, but needs {kind}")

    def __getitem__(self, name: str) -> Any:
        assert self._table is not None
        self._read.add(name)
        return self._table[name]

    def ignored(self) -> Iterator[str]:
        """What is set, could change results, and was not read. Each completes "ADD with ..."."""
        if self._table is None:
            return
        for name, field in self._table.fields.items():
            if name in self._read or field.inert or not self._table.is_set(name):
                continue
            if name not in _RESTATED or self._table[name] != _RESTATED[name](self._node):
                yield f"the option {name} of {self._table.kind}"
