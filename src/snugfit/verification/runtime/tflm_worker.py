"""Runs a whole model in TFLite Micro. See worker.py."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tflite_micro.python.tflite_micro.runtime import Interpreter, InterpreterConfig
from tflite_micro.tensorflow.lite.micro.python.schema_py_generated import Model

# Besides the tensors, its arena holds kernel scratch and a record for every tensor and operator.
# SPACE_TO_BATCH_ND pads with a value that it never sets. So large a block comes fresh from the
# system, and is all zeros like a firmware's static arena.
ARENA_RESERVE = 256 << 20
WIDEST_ELEMENT = 8

Run = Mapping[int, Any]


def run(
    path: str, signature: str | None, inputs: Sequence[Run], layers: Sequence[Run]
) -> list[tuple[Run, list[Any]]]:
    content = Path(path).read_bytes()
    model = Model.GetRootAs(content)
    _check(model, signature, inputs[0])
    graphs = [model.Subgraphs(number) for number in range(model.SubgraphsLength())]
    shapes = (g.Tensors(n).ShapeAsNumpy() for g in graphs for n in range(g.TensorsLength()))
    elements = sum(int(np.prod(shape, dtype=np.int64)) for shape in shapes)
    interpreter = Interpreter.from_bytes(
        content,
        arena_size=ARENA_RESERVE + 2 * len(content) + WIDEST_ELEMENT * elements,
        intrepreter_config=InterpreterConfig.kPreserveAllTensors,
    )
    reply: list[tuple[Run, list[Any]]] = []
    for arrays in inputs:
        for position, array in enumerate(arrays.values()):
            interpreter.set_input(array, position)
        interpreter.invoke()
        inner = {n: np.array(interpreter.GetTensor(n, 0)["tensor_data"]) for n in layers[0]}
        outputs = [np.array(interpreter.get_output(n)) for n in range(graphs[0].OutputsLength())]
        reply.append((inner, outputs))
    return reply


def _check(model: Any, signature: str | None, inputs: Run) -> None:
    for table in map(model.SignatureDefs, range(model.SignatureDefsLength())):
        if table.SubgraphIndex() and table.SignatureKey().decode(errors="replace") == signature:
            raise ValueError("it runs only a model's first signature")
    for index, array in inputs.items():
        tensor = model.Subgraphs(0).Tensors(index)
        if array.shape != tuple(map(tensor.Shape, range(tensor.ShapeLength()))):
            raise ValueError("it runs a model only with the shapes in its file")
    # It would take such a constant for a tensor that is yet to be computed.
    if any(model.Buffers(number).Offset() > 1 for number in range(model.BuffersLength())):
        raise ValueError("it reads no buffers outside the flatbuffer")
