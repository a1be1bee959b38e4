"""Runs a model in TFLite Micro, each operator on our inputs to it. See worker.py."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from tflite_micro.python.tflite_micro.runtime import Interpreter

from .tflite_cutting import CutModel, Reply, Run, listed

# Besides the tensors, its arena holds kernel scratch and a record for every tensor and operator.
ARENA_RESERVE = 256 << 20
WIDEST_ELEMENT = 8
# They may leave some of their first output unwritten, where ours has zeros.
PARTLY_WRITING = (b"SignalEnergy", b"SignalFramer", b"SignalStacker")


def load(**request: Any) -> Reply:
    cut = CutModel(**request)
    if cut.rebound:
        raise ValueError("it runs a model only with the shapes in its file")
    blanks = _blank_unwritten(cut)
    content = cut.content()
    tensors = (tensor for graph in cut.model.subgraphs for tensor in graph.tensors or ())
    elements = sum(int(np.prod(listed(tensor.shape))) for tensor in tensors)
    arena_size = ARENA_RESERVE + 2 * len(content) + WIDEST_ELEMENT * elements
    interpreter = Interpreter.from_bytes(content, arena_size=arena_size)
    del cut.graph.inputs[len(cut.graph.inputs) - len(blanks) :]  # `feed` has no values for them

    def runs() -> Iterator[tuple[Run, list[Any]]]:
        for values in cut.runs:
            for position, array in enumerate([*cut.feed(values).values(), *blanks]):
                interpreter.set_input(array, position)
            interpreter.invoke()
            outputs = enumerate(cut.graph.outputs)
            yield cut.reply({index: np.array(interpreter.get_output(n)) for n, index in outputs})

    return [], runs()


def _blank_unwritten(cut: CutModel) -> list[Any]:
    """Makes such outputs start as zeros, in place of whatever the arena holds.

    In the main graph they become further inputs, whose values this returns. In a subgraph they can
    only become variables, which are cleared once.
    """
    blanks = []
    for graph in cut.model.subgraphs:
        for operator in graph.operators or ():
            if cut.model.operatorCodes[operator.opcodeIndex].customCode in PARTLY_WRITING:
                tensor = graph.tensors[operator.outputs[0]]
                if graph is cut.graph:
                    graph.inputs.append(operator.outputs[0])
                    dtype = np.int16 if tensor.type == schema.TensorType.INT16 else np.uint32
                    blanks.append(np.zeros(listed(tensor.shape), dtype))
                else:
                    tensor.isVariable = True
    return blanks
