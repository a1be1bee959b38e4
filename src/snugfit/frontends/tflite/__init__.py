"""TFLite flatbuffers to `Graph`."""

import struct

from snugfit.errors import InputError
from snugfit.frontends.dataflow import connect
from snugfit.frontends.tflite.operators import translate
from snugfit.frontends.tflite.reader import Reader
from snugfit.ir.graph import Graph

# What the flatbuffers library raises on following an offset out of the file.
_DAMAGE = (struct.error, IndexError, TypeError, ValueError, OverflowError)


def read_tflite(content: bytes) -> Graph:
    """The model's first subgraph."""
    if not content:
        raise InputError("the file is empty")
    if content[4:8] != b"TFL3":
        raise InputError("this is not a TFLite model: it lacks the TFL3 mark; export it as .tflite")
    try:
        reader = Reader(content)
        operators = [translate(node) for node in reader.nodes]
    except _DAMAGE as error:
        raise InputError("the model is truncated or damaged; copy or export it again") from error
    return connect(reader.inputs, reader.outputs, operators)
