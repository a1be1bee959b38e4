"""TFLite Micro as the tests' reference. A `model` is a path or a file's content."""

import struct
from pathlib import Path

import numpy as np
import pytest
import tflite

# Where SubGraph's vtable lists these fields: 4 + 2 * their position in the schema.
SUBGRAPH_OUTPUTS = 8
SUBGRAPH_OPERATORS = 10
# So large a block comes fresh from the system. SPACE_TO_BATCH_ND pads with what it finds there.
ZEROED_ARENA = 256 << 20
TYPE_NAMES = {number: name.lower() for name, number in vars(tflite.TensorType).items()
              if name.isupper()}  # fmt: skip


def operator_count(model):
    return _main_subgraph(_content(model)).OperatorsLength()


def cut(model, operator_index):
    """The model without the operators after this one, whose outputs become the model's."""
    content = bytearray(_content(model))
    subgraph = _main_subgraph(bytes(content))
    kept = range(subgraph.OperatorsLength())[operator_index] + 1
    outputs = subgraph.Operators(kept - 1).OutputsAsNumpy()
    table = subgraph._tab
    struct.pack_into("<I", content, table.Vector(table.Offset(SUBGRAPH_OPERATORS)) - 4, kept)

    # The new outputs may outnumber the old, so their vector goes at the end of the file.
    content += bytes(-len(content) % 4)
    field = table.Pos + table.Offset(SUBGRAPH_OUTPUTS)
    struct.pack_into("<I", content, field, len(content) - field)
    return bytes(content + struct.pack("<I", len(outputs)) + outputs.tobytes())


def random_inputs(model, seed=0):
    """An array for each input: integers over their whole range, floats in [-1, 1]."""
    random = np.random.default_rng(seed)
    subgraph = _main_subgraph(_content(model))
    arrays = []
    for index in range(subgraph.InputsLength()):
        tensor = subgraph.Tensors(subgraph.Inputs(index))
        shape = [tensor.Shape(axis) for axis in range(tensor.ShapeLength())]
        dtype = np.dtype(TYPE_NAMES[tensor.Type()])
        if dtype.kind == "f":
            arrays.append(random.uniform(-1, 1, shape).astype(dtype))
        elif dtype.kind == "b":
            arrays.append(random.random(shape) < 0.5)
        else:
            limits = np.iinfo(dtype)
            arrays.append(random.integers(limits.min, limits.max, shape, dtype, endpoint=True))
    return arrays


def run_tflm(model, inputs):
    """The outputs of one inference, in the model's order. Callers are marked `needs_tflm`."""
    from tflite_micro.python.tflite_micro.runtime import Interpreter

    content = _content(model)
    interpreter = Interpreter.from_bytes(content, arena_size=ZEROED_ARENA + 2 * len(content))
    for index, array in enumerate(inputs):
        interpreter.set_input(array, index)
    interpreter.invoke()
    count = _main_subgraph(content).OutputsLength()
    return [np.array(interpreter.get_output(index)) for index in range(count)]


def run_litert(model, inputs):
    """The same from LiteRT's reference kernels, for what TFLite Micro cannot run."""
    litert = pytest.importorskip("ai_edge_litert.interpreter")
    resolver = litert.OpResolverType.BUILTIN_REF
    interpreter = litert.Interpreter(
        model_content=_content(model), experimental_op_resolver_type=resolver
    )
    interpreter.allocate_tensors()
    for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], array)
    interpreter.invoke()
    return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]


def _content(model):
    return model if isinstance(model, bytes) else Path(model).read_bytes()


def _main_subgraph(content):
    return tflite.Model.GetRootAs(content).Subgraphs(0)
