"""Decodes and validates the file's subgraphs, without interpreting any operator."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from snugfit.errors import InputError, quoted
from snugfit.frontends import limits
from snugfit.frontends.budget import Budget
from snugfit.frontends.limits import check_limit
from snugfit.frontends.tflite import compression
from snugfit.frontends.tflite.custom_options import CUSTOM_OPTIONS
from snugfit.frontends.tflite.quantization import decode_quantization, quantization_flaws
from snugfit.frontends.tflite.schema import ENUMS, NEWEST_VERSIONS, TABLES
from snugfit.frontends.tflite.sparsity import POSITION_SIZE, SPARSE_TYPES, Sparse, from_sparse
from snugfit.frontends.tflite.tables import FlatTable
from snugfit.ir.graph import Source
from snugfit.ir.tensor import Array, DType, Tensor

# Tables may share vectors, so a small file could otherwise decode to any size.
_DECODED_PER_BYTE = 16
_COMPRESSION = "COMPRESSION_METADATA"
OFFLINE_PLAN = "OfflineMemoryAllocation"

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Node:
    """An operator as the file has it."""

    source: Source
    inputs: tuple[Tensor | None, ...]  # None where an optional one is left out
    outputs: tuple[Tensor, ...]
    table: FlatTable
    custom_name: str | None
    # What it or its tensors have that Snugfit cannot interpret. Each completes "CONV_2D with ...".
    foreign: frozenset[str]


@dataclass(frozen=True, eq=False)
class Origin:
    """One use of a node, with the graph's tensors in place of the file's."""

    content: bytes = field(repr=False)  # of the file
    node: Node
    inputs: tuple[Tensor | None, ...]
    outputs: tuple[Tensor, ...]

    def substituted(self, tensors: Mapping[Tensor, Tensor]) -> "Origin":
        inputs = tuple(tensor and tensors.get(tensor, tensor) for tensor in self.inputs)
        outputs = tuple(tensors.get(tensor, tensor) for tensor in self.outputs)
        return replace(self, inputs=inputs, outputs=outputs)


@dataclass(frozen=True)
class Subgraph:
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    nodes: tuple[Node, ...]
    open_axes: Mapping[Tensor, tuple[int, ...]]  # those that the exporter left to be bound
    unranked: frozenset[Tensor]  # they have no axes, and the file does not call them scalars
    foreign: Mapping[Tensor, Sequence[str]]  # as a node's

    def open_shape(self, tensor: Tensor) -> list[int | str]:
        return ["-1" if n in self.open_axes[tensor] else x for n, x in enumerate(tensor.shape)]

    def is_open(self, tensor: Tensor) -> bool:
        return tensor in self.unranked or bool(self.open_axes[tensor])


@dataclass(frozen=True)
class SignatureDef:
    subgraph: int
    inputs: Mapping[str, int]  # tensors' indices by name, like the next
    outputs: Mapping[str, int]


class Reader:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.model = FlatTable.root(content)
        self.budget = Budget(len(content))
        self._allowance = _DECODED_PER_BYTE * len(content)
        self._subgraphs: dict[int, Subgraph] = {}
        if self.model["version"] != 3:
            raise InputError(f"the model has schema version {self.model['version']}, not 3")
        _require_known("the model", self.model)
        if not self.model["subgraphs"]:
            raise InputError("the model has no subgraph")

    def signatures(self) -> dict[str, SignatureDef]:
        tables = self._tables(self.model["signature_defs"])
        for table in tables:
            _require_known("a signature", table)
        return {
            self._text(table["signature_key"]): SignatureDef(
                table["subgraph_index"],
                self._indices(table["inputs"]),
                self._indices(table["outputs"]),
            )
            for table in tables
        }

    def custom_names(self) -> list[str]:
        """Of the custom operators in all subgraphs."""
        codes = map(self._code, self._tables(self.model["operator_codes"]))
        return sorted({name for _, name in codes if name is not None})

    def subgraph(self, index: int) -> Subgraph:
        if index not in self._subgraphs:
            table = _item("the model refers to subgraph", index, self.model["subgraphs"])
            _require_known(f"subgraph {index}", table)
            self._subgraphs[index] = self._subgraph(table, index)
        return self._subgraphs[index]

    def offline_plan(self) -> Array | None:
        """Its words: a version, two counts, and an offset for each tensor of each subgraph."""
        entry = self._metadata().get(OFFLINE_PLAN)
        if entry is None:
            return None
        _require_known("the offline plan", entry)
        raw = self._buffer("the offline plan", entry["buffer"]).payload()
        return raw[: len(raw) // 4 * 4].view("<i4")

    def _indices(self, tensor_maps: Sequence[FlatTable]) -> dict[str, int]:
        entries = self._tables(tensor_maps)
        return {self._text(entry["name"]): entry["tensor_index"] for entry in entries}

    def _metadata(self) -> dict[str, FlatTable]:
        """Of several with one name, TFLite Micro follows the last."""
        return {self._text(entry["name"]): entry for entry in self._tables(self.model["metadata"])}

    def _arena_offsets(self, subgraph: int) -> dict[int, int]:
        """By tensor index."""
        words = self.offline_plan()
        if words is None:
            return {}
        self._charge(subgraph)
        counts = [len(self.model["subgraphs"][n]["tensors"]) for n in range(subgraph + 1)]
        offsets = self._list(words[3 + sum(counts[:-1]) :][: counts[-1]])
        return {index: offset for index, offset in enumerate(offsets) if offset >= 0}

    def _lookups(self, subgraph: int) -> dict[int, FlatTable]:
        """By tensor index, for those whose data is indices into a table."""
        entry = self._metadata().get(_COMPRESSION)
        if entry is None:
            return {}
        raw = self._buffer(_COMPRESSION, entry["buffer"]).payload()
        self._charge(len(raw) // _DECODED_PER_BYTE)
        root = FlatTable.root(raw.tobytes(), "Compression")
        if root["schema_version"] > 1:
            raise InputError(
                f"the model's {_COMPRESSION} has version {root['schema_version']}, not 1; "
                "upgrade Snugfit, or give it the model from before it was compressed"
            )
        own = self._tables(root["subgraphs"])[subgraph : subgraph + 1]
        lookups = [each for graph in own for each in self._tables(graph["lut_tensors"])]
        for table in (root, *own, *lookups):
            _require_known(_COMPRESSION, table)
        return {each["tensor"]: each for each in lookups}

    def _subgraph(self, graph: FlatTable, number: int) -> Subgraph:
        arena_offsets, lookups = self._arena_offsets(number), self._lookups(number)
        check_limit("the number of tensors", len(graph["tensors"]), limits.MAX_TENSORS)
        check_limit("the number of operators", len(graph["operators"]), limits.MAX_OPERATORS)
        operators = self._tables(graph["operators"])
        codes = [
            _item(f"operator {index} has code", table["opcode_index"], self.model["operator_codes"])
            for index, table in enumerate(operators)
        ]
        written = (graph["inputs"], *(table["outputs"] for table in operators))
        filled = {index for vector in written for index in self._list(vector)}
        custom_reads = {
            (index, name)
            for table, code in zip(operators, codes, strict=True)
            if (name := self._code(code)[1]) is not None
            for index in self._list(table["inputs"])
        }
        # A custom operator may take working memory that nothing fills, as Vela's does.
        working = {index for index, _ in custom_reads}

        tensors, open_axes, unranked, foreign = [], {}, set(), {}
        for index, table in enumerate(self._tables(graph["tensors"])):
            # Compressed bytes may still have the scales of the values that they stand for.
            scaled = (index, compression.DECODE) not in custom_reads
            tensor, unknown = self._tensor(
                index, table, lookups.get(index), scaled=scaled, filled=index in filled
            )
            if index not in filled and tensor.data is None and not tensor.variable:
                if not tensor.count:
                    tensor = replace(tensor, data=np.zeros(tensor.shape, tensor.dtype.numpy))
                elif index in working:
                    tensor = replace(tensor, variable=True)
            if index in arena_offsets and _is_plain(table):
                tensor = replace(tensor, arena_offset=arena_offsets[index])
            tensors.append(tensor)
            foreign[tensor] = unknown
            signature = self._list(table["shape_signature"])
            open_axes[tensor] = tuple(
                n for n, x in enumerate(signature[: len(tensor.shape)]) if x < 0
            )
            if not tensor.shape and (signature or not table["has_rank"]):
                unranked.add(tensor)

        def look_up(vector: Array, role: str) -> tuple[Tensor, ...]:
            return tuple(_item(f"{role} is tensor", n, tensors) for n in self._list(vector))

        nodes = []
        for index, (table, code) in enumerate(zip(operators, codes, strict=True)):
            role, (kind, custom_name) = f"operator {index}'s", self._code(code)
            inputs = tuple(
                None if tensor == -1 else _item(f"{role} input is tensor", tensor, tensors)
                for tensor in self._list(table["inputs"])
            )
            outputs = look_up(table["outputs"], f"{role} output")
            look_up(table["intermediates"], f"{role} intermediate")  # which no rule reads
            # A custom operator that has a rule goes by its own name, as a built-in one does.
            label = custom_name if custom_name in CUSTOM_OPTIONS else kind
            source = Source(label, outputs[0].name if outputs else "", index)
            unknown = [each for t in (*inputs, *outputs) if t for each in foreign[t]]
            unknown += self._foreign(kind, code, table, inputs)
            nodes.append(Node(source, inputs, outputs, table, custom_name, frozenset(unknown)))
        return Subgraph(
            inputs=look_up(graph["inputs"], "the model's input"),
            outputs=look_up(graph["outputs"], "the model's output"),
            nodes=tuple(nodes),
            open_axes=open_axes,
            unranked=frozenset(unranked),
            foreign=foreign,
        )

    def _code(self, code: FlatTable) -> tuple[str, str | None]:
        """An operator's type, and its name if it is a custom one."""
        # Files leave either field at 0.
        number = max(code["builtin_code"], code["deprecated_builtin_code"])
        names = ENUMS["BuiltinOperator"]
        kind = names[number] if 0 <= number < len(names) else f"BUILTIN_{number}"
        return kind, self._text(code["custom_code"]) if kind == "CUSTOM" else None

    def _foreign(
        self, kind: str, code: FlatTable, operator: FlatTable, inputs: Sequence[Tensor | None]
    ) -> Iterator[str]:
        for table in (code, operator, operator["builtin_options"]):
            if table and table.kind in TABLES:
                yield from table.foreign()
        if kind != "CUSTOM" and kind in NEWEST_VERSIONS:
            if not 0 <= code["version"] <= NEWEST_VERSIONS[kind]:
                yield f"version {code['version']} (the newest known is {NEWEST_VERSIONS[kind]})"
            if len(operator.payload()):
                yield "custom_options"
        marks = self._list(operator["mutating_variable_inputs"])
        if any(mark and t and not t.variable for mark, t in zip(marks, inputs, strict=False)):
            yield "mutating_variable_inputs that are not variables"

    def _tensor(
        self, index: int, table: FlatTable, lookup: FlatTable | None, *, scaled: bool, filled: bool
    ) -> tuple[Tensor, list[str]]:
        """Also gives what is foreign about it."""
        name = self._text(table["name"]) or f"tensor_{index}"
        label = f"tensor {index} ({quoted(name)})"
        if table["external_buffer"]:
            raise InputError(
                f"{label} has an external_buffer, and Snugfit reads no other file; "
                "export the model with its weights inside"
            )
        shape = tuple(self._list(table["shape"]))
        buffer, parameters = self._buffer(label, table["buffer"]), table["quantization"]
        raw = buffer.payload()
        foreign = [x for each in filter(None, (table, buffer, parameters)) for x in each.foreign()]
        # A resource is a variable's number. Of other foreign types, a word is enough to plan with.
        dtype = DType.__members__.get(table["type"], DType.INT32)
        is_constant = len(raw) > 0 and not table["is_variable"]
        bits = compression.NARROW_TYPES.get(table["type"]) if is_constant else None
        dtype = DType.INT8 if bits else dtype
        limits.check_tensor(label, shape, dtype)
        if not (bits or _is_plain(table)):
            foreign = foreign or [f"{table['type']} tensors"]
        if (sparsity := table["sparsity"]) and (
            filled or table["is_variable"] or lookup or table["type"] not in SPARSE_TYPES
        ):
            foreign.append("sparsity outside a float or int8 constant")
        if foreign and len(raw):
            return Tensor(name, raw.shape, DType.UINT8, data=raw, index=index), foreign

        tensor = Tensor(name, shape, dtype, variable=table["is_variable"], index=index)
        if scaled and parameters and not foreign and dtype.numpy.kind in "iu":
            scales, zero_points = map(self._list, (parameters["scale"], parameters["zero_point"]))
            axis = parameters["quantized_dimension"]
            foreign += quantization_flaws(tensor, scales, zero_points)
            if scales and zero_points:
                found = decode_quantization(label, shape, scales, zero_points, axis)
                tensor = replace(tensor, quantization=found)
        try:
            # It has no data if all its elements are zero.
            if sparsity and not foreign:
                return self._densified(label, tensor, raw, sparsity), foreign
            if is_constant and (bits or lookup):
                return self._decompressed(label, tensor, raw, bits or 0, lookup), foreign
        except ValueError as error:
            raise InputError(f"{label} has {error}; export the model again") from None
        if sparsity or not len(raw):
            return tensor, foreign
        if len(raw) < tensor.size:
            raise InputError(f"{label} needs {tensor.size:,} bytes, but its data has {len(raw):,}")
        data = raw[: tensor.size].view(dtype.numpy.newbyteorder("<")).reshape(shape)
        if not tensor.variable:
            return replace(tensor, data=data), foreign
        # LiteRT refuses such a variable, and TFLite Micro starts it from zero.
        self._charge(data.size)
        if np.any(data != tensor.zero):
            foreign.append(f"initial data in the variable {quoted(name)}")
        return tensor, foreign

    def _densified(self, label: str, tensor: Tensor, raw: Array, sparsity: FlatTable) -> Tensor:
        self.budget.memory.spend(tensor.size + POSITION_SIZE * tensor.count, label)
        return Sparse(**vars(replace(tensor, data=from_sparse(raw, tensor, sparsity))))

    def _decompressed(
        self, label: str, tensor: Tensor, raw: Array, bits: int, lookup: FlatTable | None
    ) -> Tensor:
        self._charge(min(len(raw), tensor.size))
        if lookup is None:
            values = compression.from_narrow(raw, tensor, bits)
        else:
            stored = self._buffer(label, lookup["value_buffer"]).payload()
            axis, width = compression.table_axis(tensor), lookup["index_bitwidth"]
            tables = compression.tables_of(stored, tensor, axis)
            values = compression.from_indices(raw, tensor, width, tables, axis or 0)
        tensor = replace(tensor, data=values, compressed=True)
        return compression.Narrow(**vars(tensor), bits=bits) if bits else tensor

    def _buffer(self, label: str, index: int) -> FlatTable:
        if index == 0:  # by the schema, the empty buffer
            return FlatTable("Buffer")
        buffers: Sequence[FlatTable] = self.model["buffers"]
        return _item(f"{label} has buffer", index, buffers)

    def _charge(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise InputError("the model's tables describe far more data than the file holds")

    def _list(self, vector: Array) -> list[Any]:
        self._charge(len(vector))
        return list(vector.tolist())

    def _tables(self, tables: Sequence[FlatTable]) -> list[FlatTable]:
        self._charge(len(tables))
        return list(tables)

    def _text(self, raw: bytes) -> str:
        self._charge(len(raw))
        return raw.decode(errors="replace")


def _is_plain(tensor: FlatTable) -> bool:
    """Whether its type and shape give its size."""
    return bool(tensor["type"] in DType.__members__ or tensor["type"] == "RESOURCE")


def _require_known(what: str, table: FlatTable) -> None:
    if unknown := listed(table.foreign()):
        raise InputError(
            f"{what} has {unknown}; upgrade Snugfit, or export with an older converter"
        )


def listed(phrases: Iterable[str]) -> str:
    """The first few, for a message."""
    return ", ".join(sorted(set(phrases))[:3])


def _item(what: str, index: int, items: Sequence[_Item]) -> _Item:
    if not 0 <= index < len(items):
        raise InputError(f"{what} {index}, which is out of range: the model has {len(items)}")
    return items[index]
