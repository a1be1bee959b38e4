"""A TFLite model in which each operator takes our inputs to it. See worker.py."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from .tflite_custom import DETECTION, blank_unwritten, custom_name
from .tflite_editing import code_of, listed
from .tflite_sparse import densify

Run = Mapping[int, Any]
Reply = tuple[list[str], Iterator[tuple[Run, list[Any]] | None]]


class CutModel:
    """Only the operators that give the wanted tensors, which are the first subgraph's outputs."""

    def __init__(
        self,
        path: str,
        signature: str | None,
        inputs: Sequence[Run],
        layers: Sequence[Run],
        wanted: Sequence[int],
        outputs: Sequence[int],
    ) -> None:
        self.model = _load(path, signature)
        self.graph = graph = self.model.subgraphs[0]
        self.rebound = any(
            list(value.shape) != listed(graph.tensors[index].shape)
            for index, value in inputs[0].items()
        )
        self.runs = [{**ours, **given} for given, ours in zip(inputs, layers, strict=True)]
        results = self._redirect(layers[0])
        self._layers = {index: results[index] for index in wanted if index in results}
        self._outputs = [results.get(n, n) for n in np.take(graph.outputs, outputs).tolist()]
        graph.outputs = list(dict.fromkeys((*self._layers.values(), *self._outputs)))
        needed = self._remove_dead_operators()
        graph.inputs = [n for n in self.runs[0] if n in needed and not graph.tensors[n].isVariable]
        for index in graph.inputs:
            _reshape(graph.tensors[index], self.runs[0][index])
        blanks = {n: _zeros(graph.tensors[n]) for n in blank_unwritten(self.model)}
        self.runs = [run | blanks for run in self.runs]
        graph.inputs += blanks

    def feed(self, values: Run) -> Run:
        """Of one of `runs`, the graph's inputs, in order."""
        tensors = self.graph.tensors
        return {n: values[n].reshape(listed(tensors[n].shape)) for n in self.graph.inputs}

    def reply(self, results: Run) -> tuple[Run, list[Any]]:
        """From the values of the graph's outputs."""
        layers = {index: results[result] for index, result in self._layers.items()}
        return layers, [results[index] for index in self._outputs]

    def _redirect(self, layers: Run) -> dict[int, int]:
        """Gives each layer a new tensor for its operator to write, so that readers get ours."""
        results, tensors = {}, self.graph.tensors
        for operator in self.graph.operators or ():
            for index in listed(operator.outputs):
                if index in layers:
                    results[index] = len(tensors)
                    tensors.append(copy(tensors[index]))
                    tensors[index].isVariable = False  # a circular buffer's state is in the copy
                    if custom_name(self.model, operator) == DETECTION:
                        tensors[-1].shape = list(layers[index].shape)
                    elif code_of(self.model, operator) == schema.BuiltinOperator.CUSTOM:
                        _reshape(tensors[-1], layers[index])
            operator.outputs = [results.get(index, index) for index in listed(operator.outputs)]
        return results

    def _remove_dead_operators(self) -> set[int]:
        """Returns the tensors that are still read."""
        needed, kept = set(self.graph.outputs), []
        for operator in reversed(self.graph.operators or ()):
            is_custom = code_of(self.model, operator) == schema.BuiltinOperator.CUSTOM
            sets_state = not operator.outputs and not is_custom
            may_halt = custom_name(self.model, operator) == b"CIRCULAR_BUFFER"
            if sets_state or may_halt or needed.intersection(operator.outputs):
                needed.update(listed(operator.inputs))
                kept.append(operator)
        self.graph.operators = kept[::-1]
        return needed


def _load(path: str, signature: str | None) -> Any:
    """The model with that signature's subgraph first, all its bytes in its tables, and dense."""
    content = Path(path).read_bytes()
    model = schema.ModelT.InitFromPackedBuf(content)
    for table in model.signatureDefs or ():
        if table.signatureKey.decode(errors="replace") == signature:
            graphs, chosen = model.subgraphs, table.subgraphIndex
            graphs[0], graphs[chosen] = graphs[chosen], graphs[0]
    # Signatures and an offline plan speak of the tensors as they were.
    model.signatureDefs = None
    model.metadata = [x for x in model.metadata or () if x.name == b"COMPRESSION_METADATA"]
    for buffer in model.buffers:
        if buffer.offset > 1:
            buffer.data = np.frombuffer(content, np.uint8, buffer.size, buffer.offset)
            buffer.offset = buffer.size = 0
    densify(model)
    return model


def _zeros(tensor: Any) -> Any:
    (name,) = (name for name, code in vars(schema.TensorType).items() if code == tensor.type)
    return np.zeros(listed(tensor.shape), name.lower())


def _reshape(tensor: Any, value: Any) -> None:
    # Files record one element as either [] or [1], and some operators mind which.
    if tensor.shape is None or np.prod(tensor.shape) * value.size != 1:
        tensor.shape = list(value.shape)
