"""Runs a model in TFLite Micro, each operator on our inputs to it. See worker.py."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from tflite_micro.python.tflite_micro.runtime import Interpreter

from .tflite_custom import dequantize_detections
from .tflite_cutting import CutModel, Reply, Run
from .tflite_editing import content_of, listed

# Besides the tensors, its arena holds kernel scratch and a record for every tensor and operator.
ARENA_RESERVE = 256 << 20
WIDEST_ELEMENT = 8
ABORT = 15  # its kTfLiteAbort


def load(**request: Any) -> Reply:
    cut = CutModel(**request)
    if cut.rebound:
        raise ValueError("it runs a model only with the shapes in its file")
    dequantize_detections(cut.model)
    content = content_of(cut.model)
    tensors = (tensor for graph in cut.model.subgraphs for tensor in graph.tensors or ())
    elements = sum(int(np.prod(listed(tensor.shape))) for tensor in tensors)
    arena_size = ARENA_RESERVE + 2 * len(content) + WIDEST_ELEMENT * elements
    interpreter = Interpreter.from_bytes(content, arena_size=arena_size)

    def runs() -> Iterator[tuple[Run, list[Any]] | None]:
        for values in cut.runs:
            for position, array in enumerate(cut.feed(values).values()):
                interpreter.set_input(array, position)
            if interpreter.invoke() == ABORT:
                yield None
                continue
            outputs = enumerate(cut.graph.outputs)
            yield cut.reply({index: np.array(interpreter.get_output(n)) for n, index in outputs})

    return [], runs()
