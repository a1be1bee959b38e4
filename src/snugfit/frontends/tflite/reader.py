"""Decodes and validates the flatbuffer's tables, without interpreting any operator."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import tflite
from flatbuffers.number_types import Int32Flags

from snugfit.errors import InputError
from snugfit.frontends import limits
from snugfit.frontends.limits import check_limit
from snugfit.ir.graph import Source
from snugfit.ir.tensor import Array, DType, Quantization, Shape, Tensor

_TYPE_NAMES = {code: name for name, code in vars(tflite.TensorType).items() if name.isupper()}
_BUILTIN_CODE_SLOT = 10  # OperatorCode's fourth field
# Tables may share vectors, so a small file could otherwise decode to any size.
_DECODED_PER_BYTE = 16


@dataclass(frozen=True)
class Node:
    """An operator as the file has it."""

    source: Source
    inputs: tuple[Tensor | None, ...]  # None where an optional one is left out
    outputs: tuple[Tensor, ...]
    table: Any  # the schema's Operator
    foreign: frozenset[str]  # kinds of tensor on it that are carried only as bytes


class Reader:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._allowance = _DECODED_PER_BYTE * len(content)
        self._foreign: dict[Tensor, str] = {}
        self._model = tflite.Model.GetRootAs(content, 0)
        if self._model.Version() != 3:
            raise InputError(f"the model has schema version {self._model.Version()}, not 3")
        if not self._model.SubgraphsLength():
            raise InputError("the model has no subgraph")
        self._graph = graph = self._model.Subgraphs(0)
        check_limit("the number of tensors", graph.TensorsLength(), limits.MAX_TENSORS)
        check_limit("the number of operators", graph.OperatorsLength(), limits.MAX_OPERATORS)
        self._tables = [graph.Operators(index) for index in range(graph.OperatorsLength())]

        self._tensors = [self._tensor(index) for index in range(graph.TensorsLength())]
        self.inputs = self._look_up(graph.InputsAsNumpy(), "the model's input")
        self.outputs = self._look_up(graph.OutputsAsNumpy(), "the model's output")
        self.nodes = [self._node(index, table) for index, table in enumerate(self._tables)]
        constants = (t for node in self.nodes for t in node.inputs if t and t.data is not None)
        check_limit("the constants' size", sum(t.size for t in constants), limits.MAX_CONSTANT_SIZE)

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

    def _look_up(self, indices: Array | int, role: str) -> list[Tensor]:
        return [self._tensor_at(index, role) for index in self._list(indices)]

    def _tensor_at(self, index: int, role: str) -> Tensor:
        _check_index(f"{role} is tensor", index, len(self._tensors))
        return self._tensors[index]

    def _type_of(self, index: int, table: Any) -> str:
        _check_index(
            f"operator {index} has code", table.OpcodeIndex(), self._model.OperatorCodesLength()
        )
        entry = self._model.OperatorCodes(table.OpcodeIndex())
        # Files leave either code at 0, and the package's BuiltinCode() hides the newer field.
        newer = entry._tab.GetSlot(_BUILTIN_CODE_SLOT, 0, Int32Flags)
        code = max(newer, entry.DeprecatedBuiltinCode())
        if code == tflite.BuiltinOperator.CUSTOM:
            return f"CUSTOM {self._text(entry.CustomCode())!r}"
        return str(tflite.utils.BUILTIN_OPCODE2NAME.get(code, f"BUILTIN_{code}"))

    @cached_property
    def _filled(self) -> set[int]:
        """The tensors that the caller or an operator writes."""
        vectors = (self._graph.InputsAsNumpy(), *(op.OutputsAsNumpy() for op in self._tables))
        return {index for vector in vectors for index in self._list(vector)}

    @cached_property
    def _working_memory(self) -> set[int]:
        """Tensors that custom operators take although nothing fills them, as Vela's scratch."""
        return {
            tensor
            for index, table in enumerate(self._tables)
            if self._type_of(index, table).startswith("CUSTOM")
            for tensor in self._list(table.InputsAsNumpy())
        } - self._filled

    def _node(self, index: int, table: Any) -> Node:
        inputs = tuple(
            None if tensor == -1 else self._tensor_at(tensor, f"operator {index}'s input")
            for tensor in self._list(table.InputsAsNumpy())
        )
        outputs = tuple(self._look_up(table.OutputsAsNumpy(), f"operator {index}'s output"))
        source = Source(self._type_of(index, table), outputs[0].name if outputs else "", index)
        foreign = {self._foreign[t] for t in (*inputs, *outputs) if t and t in self._foreign}
        return Node(source, inputs, outputs, table, frozenset(foreign))

    def _tensor(self, index: int) -> Tensor:
        table = self._graph.Tensors(index)
        name = self._text(table.Name()) or f"tensor_{index}"
        label = f"tensor {index} ({name!r})"
        shape = tuple(self._list(table.ShapeAsNumpy()))
        _check_shape(label, shape)
        raw = self._bytes(label, table.Buffer())
        type_name = _TYPE_NAMES.get(table.Type(), f"type {table.Type()}")

        if type_name not in DType.__members__ or table.Sparsity() is not None:
            # Enough to plan with: a constant's stored bytes, or a word for each element.
            if raw is None:
                tensor = Tensor(name, shape, DType.INT32, index=index)
                _check_size(label, shape, tensor.size)
            else:
                tensor = Tensor(name, raw.shape, DType.UINT8, data=raw, index=index)
            self._foreign[tensor] = "sparse" if table.Sparsity() else type_name
            return tensor

        dtype = DType[type_name]
        size = math.prod(shape) * dtype.size
        _check_size(label, shape, size)
        variable = table.IsVariable() or (raw is None and index in self._working_memory)
        data = None
        if size == 0 and index not in self._filled:
            data = np.zeros(shape, dtype.numpy)
        elif raw is not None and not variable:
            if len(raw) < size:
                raise InputError(f"{label} needs {size:,} bytes, but its data has {len(raw):,}")
            data = raw[:size].view(dtype.numpy.newbyteorder("<")).reshape(shape)
        quantization = self._quantization(label, shape, dtype, table.Quantization())
        return Tensor(name, shape, dtype, quantization, data, variable, index)

    def _bytes(self, label: str, index: int) -> Array | None:
        if index == 0:  # by the schema, the empty buffer
            return None
        _check_index(f"{label} has buffer", index, self._model.BuffersLength())
        buffer = self._model.Buffers(index)
        if buffer.Offset() > 1:  # stored after the flatbuffer
            return np.frombuffer(self._content, np.uint8, buffer.Size(), buffer.Offset())
        return buffer.DataAsNumpy() if buffer.DataLength() else None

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


def _check_size(label: str, shape: Shape, size: int) -> None:
    check_limit(f"the size of {label}, of shape {list(shape)},", size, limits.MAX_TENSOR_SIZE)


def _check_shape(label: str, shape: Shape) -> None:
    check_limit(f"the rank of {label}", len(shape), limits.MAX_RANK)
    if min(shape, default=0) < 0:
        raise InputError(f"{label} has shape {list(shape)}; export the model with fixed shapes")
    check_limit(f"a dimension of {label}", max(shape, default=0), limits.MAX_DIMENSION)
