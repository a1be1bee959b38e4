"""ONNX models to `Graph`. Importing this package needs the `onnx` extra."""

import onnx
from google.protobuf.message import DecodeError

from snugfit.errors import InputError
from snugfit.frontends.imported import ImportedModel
from snugfit.frontends.onnx.importer import Importer
from snugfit.frontends.onnx.rules import RULES
from snugfit.frontends.request import Request

__all__ = ["RULES", "read_onnx"]


def read_onnx(content: bytes, request: Request) -> ImportedModel:
    try:
        model = onnx.ModelProto.FromString(content)
    except DecodeError as error:
        raise InputError(
            "this is not an ONNX model, or it is truncated or damaged; copy or export it again"
        ) from error
    if not model.HasField("graph"):
        raise InputError("this is not an ONNX model: it holds no graph; copy or export it again")
    return Importer(model, len(content), request.folder, RULES).import_model(request)
