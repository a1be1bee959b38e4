"""Runs a model in LiteRT, each operator on our inputs to it. See worker.py."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ai_edge_litert.schema_py_generated import BuiltinOperator as Code

Run = Mapping[int, Any]

FLOAT = schema.TensorType.FLOAT32
BYTES = (schema.TensorType.INT8, schema.TensorType.UINT8)


def run(
    path: str,
    signature: str | None,
    inputs: Sequence[Run],
    layers: Sequence[Run],
    delegate: bool = False,
    skip_custom: bool = False,
) -> list[tuple[Run, list[Any]]]:
    model = _load(path, signature)
    for graph in model.subgraphs:
        graph.operators = [new for op in graph.operators or () for new in _exact(model, graph, op)]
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


def _exact(model: Any, graph: Any, operator: Any) -> Iterator[Any]:
    """The operator, in floats with its real weights where LiteRT would not honour them.

    It would round the input of a hybrid layer to 8 bits, and it takes a matrix product's scales
    for zero if there is one for each column.
    """
    inputs = [] if operator.inputs is None else list(operator.inputs)
    tensors = {at: graph.tensors[index] for at, index in enumerate(inputs) if index >= 0}
    scaled = {at: tensor for at, tensor in tensors.items() if len(_scales(tensor))}
    weights = {
        at: tensor
        for at, tensor in scaled.items()
        if tensor.type in BYTES and model.buffers[tensor.buffer].data is not None
    }
    code = model.operatorCodes[operator.opcodeIndex]
    is_product = max(code.builtinCode, code.deprecatedBuiltinCode) == Code.BATCH_MATMUL
    hybrid = weights and not code.customCode and any(t.type == FLOAT for t in tensors.values())
    if not (hybrid or (is_product and any(len(_scales(t)) > 1 for t in weights.values()))):
        yield operator
        return
    for at, tensor in weights.items():
        inputs[at] = _add_float(model, graph, tensor, _real_values(model, tensor))
    if hybrid:
        operator.inputs = inputs
        yield operator
        return
    for at in scaled.keys() - weights.keys():
        real = _add_float(model, graph, scaled[at])
        yield _conversion(model, Code.DEQUANTIZE, inputs[at], real)
        inputs[at] = real
    (result,) = operator.outputs
    operator.inputs, operator.outputs = inputs, [_add_float(model, graph, graph.tensors[result])]
    yield operator
    yield _conversion(model, Code.QUANTIZE, operator.outputs[0], result)


def _scales(tensor: Any) -> Any:
    scales = tensor.quantization and tensor.quantization.scale
    return () if scales is None else scales


def _real_values(model: Any, tensor: Any) -> Any:
    """Such weights are signed and symmetric, even where an old file calls them uint8."""
    stored = np.frombuffer(model.buffers[tensor.buffer].data, np.int8, np.prod(tensor.shape))
    axis = tensor.quantization.quantizedDimension
    shape = [-1 if each == axis else 1 for each in range(len(tensor.shape))]
    return stored.reshape(tensor.shape) * np.reshape(_scales(tensor), shape)


def _add_float(model: Any, graph: Any, like: Any, values: Any = None) -> int:
    tensor, buffer = copy(like), schema.BufferT()
    if values is not None:
        buffer.data = values.astype(np.float32).ravel().view(np.uint8)
    tensor.type, tensor.quantization, tensor.buffer = FLOAT, None, len(model.buffers)
    model.buffers.append(buffer)
    graph.tensors.append(tensor)
    return len(graph.tensors) - 1


def _conversion(model: Any, number: int, source: int, result: int) -> Any:
    operator, code = schema.OperatorT(), schema.OperatorCodeT()
    code.builtinCode = code.deprecatedBuiltinCode = number
    operator.opcodeIndex = len(model.operatorCodes)
    operator.inputs, operator.outputs = [source], [result]
    model.operatorCodes.append(code)
    return operator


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
