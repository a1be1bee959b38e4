"""Writes a model's sparse constants out in full, with LiteRT's DENSIFY kernel.

TFLite Micro, and most of LiteRT's kernels, would take their bytes for those of a dense tensor.
"""

from copy import copy
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from .tflite_editing import code_of, content_of, operator_code, store, table

_DENSIFY = schema.BuiltinOperator.DENSIFY


def densify(model: Any) -> None:
    for graph in model.subgraphs:
        for tensor in graph.tensors or ():
            if tensor.sparsity:
                store(model, tensor, _dense(tensor, model.buffers[tensor.buffer]))
                tensor.sparsity = None
        operators = graph.operators or ()
        for each in operators:
            if code_of(model, each) == _DENSIFY:
                graph.tensors[each.outputs[0]].buffer = graph.tensors[each.inputs[0]].buffer
        graph.operators = [each for each in operators if code_of(model, each) != _DENSIFY]


def _dense(tensor: Any, buffer: Any) -> Any:
    sparse, dense, stored = copy(tensor), copy(tensor), copy(buffer)
    sparse.buffer, dense.buffer, dense.sparsity = 1, 0, None
    if stored.data is None or not len(stored.data):
        stored.data = np.zeros(1, np.uint8)  # or LiteRT would not call it a constant
    operator = table("Operator", inputs=[0], outputs=[1])
    graph = table("SubGraph", tensors=[sparse, dense], inputs=[], outputs=[1], operators=[operator])
    codes, buffers = [operator_code(_DENSIFY)], [table("Buffer"), stored]
    model = table("Model", version=3, operatorCodes=codes, subgraphs=[graph], buffers=buffers)
    interpreter = Interpreter(
        model_content=content_of(model), experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    interpreter.invoke()
    return interpreter.get_tensor(1)
