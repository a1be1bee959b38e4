"""Decodes and validates the flatbuffer's tables, without interpreting any operator."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import tflite
from flatbuffers.number_types import Int32Flags

from snugfit.errors import InputError, quoted
from snugfit.frontends import limits
from snugfit.frontends.limits import check_limit
from snugfit.ir.graph import Source
from snugfit.ir.tensor import Array, DType, Quantization, Shape, Tensor

_TYPE_NAMES = {code: name for name, code in vars(tflite.TensorType).items() if name.isupper()}
_BUILTIN_CODE_SLOT = 10  # OperatorCode's fourth field
# Tables may share vectors, so a small file could otherwise decode to any size.
_DECODED_PER_BYTE = 16
OFFLINE_PLAN = "OfflineMemoryAllocation"


@dataclass(frozen=True)
class Node:
    """An operator as the file has it."""

    source: Source
    inputs: tuple[Tensor | None, ...]  # None where an optional one is left out
    outputs: tuple[Tensor, ...]
    intermediates: tuple[Tensor, ...]  # carry only quantization
    table: Any  # the schema's Operator
    custom_name: str | None
    foreign: frozenset[str]  # kinds of tensor on it that are carried only as bytes


@dataclass(frozen=True, eq=False)
class Origin:
    """One use of a node, with the graph's tensors in place of the file's."""

    content: bytes = field(repr=False)  # of the file
    node: Node
    inputs: tuple[Tensor | None, ...]
    outputs: tuple[Tensor, ...]


@dataclass(frozen=True)
class Subgraph:
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    nodes: tuple[Node, ...]
    open_axes: Mapping[Tensor, tuple[int, ...]]  # those that the exporter left to be bound


class Reader:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self._allowance = _DECODED_PER_BYTE * len(content)
        self._foreign: dict[Tensor, str] = {}
        self._subgraphs: dict[int, Subgraph] = {}
        self._model = tflite.Model.GetRootAs(content, 0)
        if self._model.Version() != 3:
            raise InputError(f"the model has schema version {self._model.Version()}, not 3")
        if not self._model.SubgraphsLength():
            raise InputError("the model has no subgraph")

    def signatures(self) -> dict[str, int]:
        """Each signature's subgraph."""
        self._charge(self._model.SignatureDefsLength())
        tables = map(self._model.SignatureDefs, range(self._model.SignatureDefsLength()))
        return {self._text(table.SignatureKey()): table.SubgraphIndex() for table in tables}

    def subgraph(self, index: int) -> Subgraph:
        _check_index("the model refers to subgraph", index, self._model.SubgraphsLength())
        if index not in self._subgraphs:
            self._subgraphs[index] = self._subgraph(
                self._model.Subgraphs(index), self._arena_offsets(index)
            )
        return self._subgraphs[index]

    def stored(self, inline: Array | int, offset: int, size: int) -> Array | None:
        """Bytes that are either in a table's vector or, in large models, after the flatbuffer."""
        if offset > 1:
            return np.frombuffer(self.content, np.uint8, size, offset)
        return None if isinstance(inline, int) or not len(inline) else inline

    def offline_plan(self) -> Array | None:
        """Its words: a version, two counts, and an offset for each tensor of each subgraph."""
        self._charge(self._model.MetadataLength())
        # Of several, TFLite Micro follows the last.
        for entry in map(self._model.Metadata, reversed(range(self._model.MetadataLength()))):
            if self._text(entry.Name()) == OFFLINE_PLAN:
                raw = self._bytes("the offline plan", entry.Buffer())
                return np.frombuffer(b"" if raw is None else raw[: len(raw) // 4 * 4], "<i4")
        return None

    def _arena_offsets(self, subgraph: int) -> dict[int, int]:
        """By tensor index."""
        words = self.offline_plan()
        if words is None:
            return {}
        self._charge(subgraph)
        counts = [self._model.Subgraphs(n).TensorsLength() for n in range(subgraph + 1)]
        offsets = self._list(words[3 + sum(counts[:-1]) :][: counts[-1]])
        return {index: offset for index, offset in enumerate(offsets) if offset >= 0}

    def _subgraph(self, graph: Any, arena_offsets: Mapping[int, int]) -> Subgraph:
        check_limit("the number of tensors", graph.TensorsLength(), limits.MAX_TENSORS)
        check_limit("the number of operators", graph.OperatorsLength(), limits.MAX_OPERATORS)
        self._charge(graph.TensorsLength() + graph.OperatorsLength())
        operators = [graph.Operators(index) for index in range(graph.OperatorsLength())]
        codes = [self._code(index, table) for index, table in enumerate(operators)]
        written = (graph.InputsAsNumpy(), *(table.OutputsAsNumpy() for table in operators))
        filled = {index for vector in written for index in self._list(vector)}
        # A custom operator may take working memory that nothing fills, as Vela's does.
        working = {
            index
            for table, (_, custom_name) in zip(operators, codes, strict=True)
            if custom_name is not None
            for index in self._list(table.InputsAsNumpy())
        }

        tensors, open_axes = [], {}
        for index in range(graph.TensorsLength()):
            table = graph.Tensors(index)
            tensor = self._tensor(index, table)
            if index not in filled and tensor.data is None and not tensor.variable:
                if not tensor.count:
                    tensor = replace(tensor, data=np.zeros(tensor.shape, tensor.dtype.numpy))
                elif index in working:
                    tensor = replace(tensor, variable=True)
            if index in arena_offsets and tensor not in self._foreign:
                tensor = replace(tensor, arena_offset=arena_offsets[index])
            tensors.append(tensor)
            signature = self._list(table.ShapeSignatureAsNumpy())[: len(tensor.shape)]
            open_axes[tensor] = tuple(axis for axis, size in enumerate(signature) if size < 0)

        def tensor_at(index: int, role: str) -> Tensor:
            _check_index(f"{role} is tensor", index, len(tensors))
            return tensors[index]

        def look_up(vector: Array | int, role: str) -> tuple[Tensor, ...]:
            return tuple(tensor_at(index, role) for index in self._list(vector))

        nodes = []
        for index, (table, (kind, custom_name)) in enumerate(zip(operators, codes, strict=True)):
            role = f"operator {index}'s"
            inputs = tuple(
                None if tensor == -1 else tensor_at(tensor, f"{role} input")
                for tensor in self._list(table.InputsAsNumpy())
            )
            outputs = look_up(table.OutputsAsNumpy(), f"{role} output")
            intermediates = look_up(table.IntermediatesAsNumpy(), f"{role} intermediate")
            source = Source(kind, outputs[0].name if outputs else "", index)
            foreign = frozenset(self._foreign[t] for t in (*inputs, *outputs) if t in self._foreign)
            nodes.append(Node(source, inputs, outputs, intermediates, table, custom_name, foreign))
        return Subgraph(
            look_up(graph.InputsAsNumpy(), "the model's input"),
            look_up(graph.OutputsAsNumpy(), "the model's output"),
            tuple(nodes),
            open_axes,
        )

    def _charge(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise InputError("the model's tables describe far more data than the file holds")

    def _list(self, vector: Array | int) -> list[Any]:
        """The schema's accessors give 0 for an absent vector."""
        if isinstance(vector, int):
            return []
        self._charge(len(vector))
        return list(vector.tolist())

    def _text(self, raw: bytes | None) -> str:
        self._charge(len(raw or b""))
        return (raw or b"").decode(errors="replace")

    def _code(self, index: int, table: Any) -> tuple[str, str | None]:
        """An operator's type, and its name if it is a custom one."""
        count = self._model.OperatorCodesLength()
        _check_index(f"operator {index} has code", table.OpcodeIndex(), count)
        entry = self._model.OperatorCodes(table.OpcodeIndex())
        # Files leave either code at 0, and the package's BuiltinCode() hides the newer field.
        newer = entry._tab.GetSlot(_BUILTIN_CODE_SLOT, 0, Int32Flags)
        code = max(newer, entry.DeprecatedBuiltinCode())
        custom = self._text(entry.CustomCode()) if code == tflite.BuiltinOperator.CUSTOM else None
        return tflite.utils.BUILTIN_OPCODE2NAME.get(code, f"BUILTIN_{code}"), custom

    def _tensor(self, index: int, table: Any) -> Tensor:
        name = self._text(table.Name()) or f"tensor_{index}"
        label = f"tensor {index} ({quoted(name)})"
        shape = tuple(self._list(table.ShapeAsNumpy()))
        raw = self._bytes(label, table.Buffer())
        type_name = _TYPE_NAMES.get(table.Type(), f"type {table.Type()}")
        # A resource is a variable's number. Of other foreign types, a word is enough to plan with.
        dtype = DType.__members__.get(type_name, DType.INT32)
        limits.check_tensor(label, shape, dtype)

        if type_name not in (dtype.name, "RESOURCE") or table.Sparsity() is not None:
            if raw is None:
                tensor = Tensor(name, shape, dtype, index=index)
            else:
                tensor = Tensor(name, raw.shape, DType.UINT8, data=raw, index=index)
            self._foreign[tensor] = "sparse" if table.Sparsity() else type_name
            return tensor

        size, variable, data = math.prod(shape) * dtype.size, bool(table.IsVariable()), None
        if raw is not None and not variable:
            if len(raw) < size:
                raise InputError(f"{label} needs {size:,} bytes, but its data has {len(raw):,}")
            data = raw[:size].view(dtype.numpy.newbyteorder("<")).reshape(shape)
        quantization = self._quantization(label, shape, dtype, table.Quantization())
        return Tensor(name, shape, dtype, quantization, data, variable, index=index)

    def _bytes(self, label: str, index: int) -> Array | None:
        if index == 0:  # by the schema, the empty buffer
            return None
        _check_index(f"{label} has buffer", index, self._model.BuffersLength())
        buffer = self._model.Buffers(index)
        return self.stored(buffer.DataAsNumpy(), buffer.Offset(), buffer.Size())

    def _quantization(
        self, label: str, shape: Shape, dtype: DType, table: Any
    ) -> Quantization | None:
        if table is None or dtype.numpy.kind not in "iu":
            return None
        scales = tuple(self._list(table.ScaleAsNumpy()))
        zero_points = tuple(self._list(table.ZeroPointAsNumpy()))
        if not scales or not zero_points:
            return None
        if not all(0 <= scale < math.inf for scale in scales):
            raise InputError(f"{label} has a scale that is negative or not finite")
        if len(zero_points) == 1:
            zero_points *= len(scales)
        # Real files give vectors the axis of the weights that they belong to.
        axis = table.QuantizedDimension() if len(shape) > 1 and len(scales) > 1 else 0
        fits = len(scales) == 1 or (0 <= axis < len(shape) and shape[axis] == len(scales))
        if not fits or len(zero_points) != len(scales):
            raise InputError(
                f"{label} has {len(scales)} scales and {len(zero_points)} zero points "
                f"for axis {axis} of shape {list(shape)}"
            )
        return Quantization(scales, zero_points, axis)


def _check_index(what: str, index: int, count: int) -> None:
    if not 0 <= index < count:
        raise InputError(f"{what} {index}, which is out of range: the model has {count}")
