"""A graph as text, one value to a line. Whatever came from a file is quoted."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from enum import Enum

from snugfit.errors import quoted
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import GLOBAL_SCOPE, Tensor


def format_graph(graph: Graph) -> str:
    return "\n".join(_GraphPrinter().graph(graph))


class _GraphPrinter:
    def __init__(self) -> None:
        self._numbers: dict[Tensor, int] = {}  # names are often long, and need not be distinct

    def graph(self, graph: Graph) -> Iterator[str]:
        yield from (f"input {self._declare(tensor)}" for tensor in graph.inputs)
        for operator in graph.operators:
            yield from self._stored(operator.inputs)
            yield from self._operator(operator)
        yield from self._stored(graph.outputs)
        yield f"return {self._uses(graph.outputs)}".rstrip()

    def _stored(self, tensors: Iterable[Tensor]) -> Iterator[str]:
        """Declares constants and variables before their first use."""
        for tensor in (each for each in tensors if each not in self._numbers):
            kind = "undefined" if tensor.data is None else "constant"
            yield f"{'variable' if tensor.variable else kind} {self._declare(tensor)}"

    def _operator(self, operator: Operator) -> Iterator[str]:
        source = operator.source
        device = f" on {quoted(operator.device)}" if operator.device else ""
        position = "added" if source.index is None else f"operator {source.index}"
        call = f"{_attribute(operator.operation)} {self._uses(operator.inputs)}".rstrip()
        yield f"{call}{device}  # {position}, {quoted(source.type)}"
        for role, graph in operator.subgraphs.items():
            yield f"  {role}:"
            yield from (f"    {line}" for line in self.graph(graph))
        yield from (f"  -> {self._declare(tensor)}" for tensor in operator.outputs)

    def _uses(self, tensors: Iterable[Tensor]) -> str:
        return ", ".join(f"%{self._numbers[tensor]}" for tensor in tensors)

    def _declare(self, tensor: Tensor) -> str:
        number = self._numbers.setdefault(tensor, len(self._numbers))
        text = f"%{number}: {tensor.dtype.value}{list(tensor.shape)}"
        if (quantization := tensor.quantization) and quantization.per_channel:
            text += f" {len(quantization.scales)} scales on axis {quantization.axis}"
        elif quantization:
            text += f" scale={quantization.scales[0]:g} zero={tensor.zero}"
        if tensor.scope != GLOBAL_SCOPE:
            text += f" in {quoted(tensor.scope)}"
        return f"{text} {quoted(tensor.name)}"


def _attribute(value: object) -> str:
    """A record leaves out its subgraphs, and the fields that have their defaults."""
    match value:
        case Enum():
            return value.name.lower()
        case str():
            return quoted(value)
        case bytes():
            return f"<{len(value)} bytes>"
        case tuple() if all(isinstance(each, int | str) for each in value):
            return f"[{', '.join(map(_attribute, value))}]"
        case range():
            return f"{value.start}:{value.stop}" + f":{value.step}" * (value.step != 1)
        case int() | float():
            return f"{value:g}" if isinstance(value, float) else str(value)
        case _ if is_dataclass(value):
            given = ((field, getattr(value, field.name)) for field in fields(value) if field.repr)
            shown = ", ".join(
                f"{field.name}={_attribute(each)}"
                for field, each in given
                if not isinstance(each, Graph) and each != field.default
            )
            return type(value).__name__ + (f"({shown})" if shown else "")
    return "..."
