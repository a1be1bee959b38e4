"""TFLite flatbuffers to `Graph`."""

import struct

from snugfit.errors import InputError
from snugfit.frontends.request import Request
from snugfit.frontends.tflite.importer import Importer
from snugfit.frontends.tflite.reader import Reader
from snugfit.frontends.tflite.rules import RULES
from snugfit.ir.graph import Graph

# What the flatbuffers library raises on following an offset out of the file.
_DAMAGE = (struct.error, IndexError, TypeError, ValueError, OverflowError)


def read_tflite(content: bytes, request: Request) -> Graph:
    if not content:
        raise InputError("the file is empty")
    if content[4:8] != b"TFL3":
        raise InputError("this is not a TFLite model: it lacks the TFL3 mark; export it as .tflite")
    try:
        return Importer(Reader(content), RULES).main_graph(request)
    except _DAMAGE as error:
        raise InputError("the model is truncated or damaged; copy or export it again") from error
