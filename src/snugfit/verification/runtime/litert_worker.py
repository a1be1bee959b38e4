"""Runs a model in LiteRT, each operator on our inputs to it. See worker.py."""

from collections.abc import Iterator
from typing import Any

from ai_edge_litert.interpreter import Interpreter, OpResolverType

from .tflite_cutting import CutModel, Reply, Run
from .tflite_editing import content_of
from .tflite_real_values import RealModel


def load(delegate: bool = False, real_values: bool = False, **request: Any) -> Reply:
    cut = (RealModel if real_values else CutModel)(**request)
    resolver = OpResolverType.AUTO if delegate else OpResolverType.BUILTIN_REF
    content = content_of(cut.model)
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()

    def runs() -> Iterator[tuple[Run, list[Any]]]:
        for values in cut.runs:
            for index, array in cut.feed(values).items():
                interpreter.set_tensor(index, array)
            interpreter.invoke()
            yield cut.reply({index: interpreter.get_tensor(index) for index in cut.graph.outputs})

    return [], runs()
