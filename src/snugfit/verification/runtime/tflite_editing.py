"""Reading and changing a TFLite model in the classes that LiteRT generates from its schema."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


def listed(vector: Any) -> list[Any]:
    """The schema gives None for an absent vector."""
    return [] if vector is None else list(np.asarray(vector).tolist())


def table(kind: str, **fields: Any) -> Any:
    made = getattr(schema, f"{kind}T")()
    vars(made).update(fields)
    return made


def operator_code(code: int) -> Any:
    return table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=code)


def code_of(model: Any, operator: Any) -> int:
    entry = model.operatorCodes[operator.opcodeIndex]
    return int(max(entry.builtinCode, entry.deprecatedBuiltinCode))


def store(model: Any, tensor: Any, values: Any) -> None:
    """In a buffer of its own, since tensors may share one."""
    tensor.buffer = len(model.buffers)
    data = None if values is None else values.ravel().view(np.uint8)
    model.buffers.append(table("Buffer", data=data))


def content_of(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
