"""What the interpreters need before their custom operators can be compared."""

from collections.abc import Iterator
from copy import copy
from typing import Any

from ai_edge_litert import schema_py_generated as schema

from .tflite_editing import operator_code

DETECTION = b"TFLite_Detection_PostProcess"
# How many of their outputs they may leave partly unwritten, where ours have zeros.
PARTLY_WRITING = {b"SignalEnergy": 1, b"SignalFramer": 1, b"SignalStacker": 1, DETECTION: 4}


def custom_name(model: Any, operator: Any) -> bytes:
    """Empty for a built-in operator."""
    return bytes(model.operatorCodes[operator.opcodeIndex].customCode or b"")


def custom_operators(model: Any) -> Iterator[tuple[Any, Any, bytes]]:
    """Each with its subgraph before it, and its name after."""
    for graph in model.subgraphs:
        for operator in list(graph.operators or ()):
            if name := custom_name(model, operator):
                yield graph, operator, name


def blank_unwritten(model: Any) -> list[int]:
    """Makes such outputs start as zeros, in place of whatever the arena holds.

    In the main graph they must become further inputs, which this returns. In a subgraph they can
    only become variables, which are cleared once.
    """
    blanks = []
    for graph, operator, name in custom_operators(model):
        for index in operator.outputs[: PARTLY_WRITING[name]] if name in PARTLY_WRITING else ():
            if graph is model.subgraphs[0]:
                blanks.append(int(index))
            else:
                graph.tensors[index].isVariable = True
    return blanks


def dequantize_detections(model: Any) -> None:
    """TFLite Micro's kernel takes only floats. LiteRT's takes uint8, but breaks ties otherwise."""
    code = operator_code(schema.BuiltinOperator.DEQUANTIZE)
    for graph, operator, name in custom_operators(model):
        for position, index in enumerate(operator.inputs if name == DETECTION else ()):
            if graph.tensors[index].type == schema.TensorType.FLOAT32:
                continue
            real, dequantize = copy(graph.tensors[index]), schema.OperatorT()
            real.type, real.quantization, real.buffer = schema.TensorType.FLOAT32, None, 0
            if code not in model.operatorCodes:
                model.operatorCodes.append(code)
            dequantize.opcodeIndex = model.operatorCodes.index(code)
            dequantize.inputs, dequantize.outputs = [index], [len(graph.tensors)]
            operator.inputs = [*operator.inputs]
            operator.inputs[position] = len(graph.tensors)
            graph.tensors.append(real)
            graph.operators.insert(graph.operators.index(operator), dequantize)
