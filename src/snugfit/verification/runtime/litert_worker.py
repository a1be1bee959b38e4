"""Runs a model in LiteRT, each operator on our inputs to it. See worker.py."""

from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

Run = Mapping[int, Any]


def run(
    path: str,
    signature: str | None,
    inputs: Sequence[Run],
    layers: Sequence[Run],
    delegate: bool = False,
    skip_custom: bool = False,
) -> list[tuple[Run, list[Any]]]:
    model = _load(path, signature)
    graph = model.subgraphs[0]
    if skip_custom:
        codes = model.operatorCodes
        graph.operators = [op for op in graph.operators if not codes[op.opcodeIndex].customCode]
    outputs = list(graph.outputs)
    twins = _cut(graph, inputs[0], layers[0])
    outputs = [twins.get(index, None if index in layers[0] else index) for index in outputs]
    graph.outputs = [n for n in dict.fromkeys((*outputs, *twins.values())) if n is not None]
    if not graph.outputs:
        raise ValueError("there are only custom operators")

    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    resolver = OpResolverType.AUTO if delegate else OpResolverType.BUILTIN_REF
    interpreter = Interpreter(
        model_content=bytes(builder.Output()), experimental_op_resolver_type=resolver
    )
    interpreter.allocate_tensors()
    reply: list[tuple[Run, list[Any]]] = []
    for given, ours in zip(inputs, layers, strict=True):
        values = {**given, **ours}
        for index in graph.inputs:
            interpreter.set_tensor(index, values[index].reshape(graph.tensors[index].shape))
        interpreter.invoke()
        inner = {index: interpreter.get_tensor(twin) for index, twin in twins.items()}
        reply.append((inner, [None if n is None else interpreter.get_tensor(n) for n in outputs]))
    return reply


def _load(path: str, signature: str | None) -> Any:
    """The model with that signature's subgraph first, and all its bytes in its tables."""
    content = Path(path).read_bytes()
    model = schema.ModelT.InitFromPackedBuf(content)
    for table in model.signatureDefs or ():
        if table.signatureKey.decode(errors="replace") == signature:
            graphs, chosen = model.subgraphs, table.subgraphIndex
            graphs[0], graphs[chosen] = graphs[chosen], graphs[0]
    model.signatureDefs = None
    for buffer in model.buffers:
        if buffer.offset > 1:
            buffer.data = np.frombuffer(content, np.uint8, buffer.size, buffer.offset)
            buffer.offset = buffer.size = 0
    return model


def _cut(graph: Any, inputs: Run, layers: Run) -> dict[int, int]:
    """Each layer that is read becomes an input. Returns the twins that operators write instead."""
    twins = {}
    for operator in graph.operators:
        for index in map(int, operator.outputs if operator.outputs is not None else ()):
            if index in layers:
                twins[index] = len(graph.tensors)
                graph.tensors.append(copy(graph.tensors[index]))
        if operator.outputs is not None:
            operator.outputs = [twins.get(index, index) for index in operator.outputs]
    read = {int(n) for op in graph.operators if op.inputs is not None for n in op.inputs}
    given = {**inputs, **{index: layers[index] for index in layers if index in read}}
    graph.inputs = list(given)
    for index, value in given.items():
        tensor = graph.tensors[index]
        # Files record one element as either [] or [1], and some operators mind which.
        if tensor.shape is None or np.prod(tensor.shape) * value.size != 1:
            tensor.shape = list(value.shape)
    return twins
