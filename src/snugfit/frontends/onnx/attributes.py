"""A node's attributes, checked as they are read."""

from collections.abc import Mapping, Sequence
from typing import Any

import onnx
from onnx import AttributeProto, helper

from snugfit.errors import InputError
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.onnx.tensors import text
from snugfit.ir.graph import Source


class Attributes:
    """Notes which have been read, so that none can change a result unnoticed."""

    def __init__(self, values: Mapping[str, AttributeProto], source: Source) -> None:
        self.values = values
        self.unread = set(values)
        self._source = source

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def ignore(self, *names: str) -> None:
        self.unread.difference_update(names)

    def integer(self, name: str, default: int | None = None) -> int:
        return int(self._value(name, AttributeProto.INT, default))

    def flag(self, name: str, default: bool = False) -> bool:
        return bool(self.integer(name, default))

    def integers(self, name: str, default: Sequence[int] | None = None) -> list[int]:
        return list(self._value(name, AttributeProto.INTS, default))

    def real(self, name: str, default: float | None = None) -> float:
        return float(self._value(name, AttributeProto.FLOAT, default))

    def reals(self, name: str, default: Sequence[float] | None = None) -> list[float]:
        return list(self._value(name, AttributeProto.FLOATS, default))

    def text(self, name: str, default: str | None = None) -> str:
        return text(self._value(name, AttributeProto.STRING, default))

    def texts(self, name: str, default: Sequence[str]) -> list[str]:
        return [text(value) for value in self._value(name, AttributeProto.STRINGS, default)]

    def choice(self, name: str, *supported: str) -> str:
        """The first of the supported values is the default."""
        value = self.text(name, supported[0])
        if value not in supported:
            raise NotUnderstoodError(f"{name} {value!r}")
        return value

    def expect(self, name: str, default: int) -> None:
        """For an integer of which only the default is supported."""
        if (value := self.integer(name, default)) != default:
            raise NotUnderstoodError(f"{name} {value}")

    def tensor(self, name: str) -> onnx.TensorProto:
        value: onnx.TensorProto = self._value(name, AttributeProto.TENSOR, None)
        return value

    def graph(self, name: str) -> onnx.GraphProto:
        value: onnx.GraphProto = self._value(name, AttributeProto.GRAPH, None)
        return value

    def _value(self, name: str, kind: int, default: Any) -> Any:
        self.unread.discard(name)
        if name not in self.values:
            if default is None:
                raise InputError(f"{self._source} lacks the attribute {name!r}")
            return default
        if self.values[name].type != kind:
            expected = AttributeProto.AttributeType.Name(kind).lower()
            raise InputError(f"{self._source} needs {expected} as its attribute {name!r}")
        return helper.get_attribute_value(self.values[name])
