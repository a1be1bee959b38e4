"""TFLite flatbuffers to `Graph`."""

from collections.abc import Iterator
from contextlib import contextmanager

from snugfit.errors import InputError
from snugfit.frontends.imported import ImportedModel
from snugfit.frontends.request import Request
from snugfit.frontends.tflite.importer import import_model
from snugfit.frontends.tflite.reader import Reader
from snugfit.frontends.tflite.rules import RULES
from snugfit.frontends.tflite.tables import DAMAGE


def read_tflite(content: bytes, request: Request) -> ImportedModel:
    with decoding(content) as reader:
        return import_model(reader, request, RULES)


@contextmanager
def decoding(content: bytes) -> Iterator[Reader]:
    """Tables are decoded as they are used, so damage can show anywhere within the block."""
    if content[4:8] != b"TFL3":
        raise InputError("this is not a TFLite model: it lacks the TFL3 mark; export it as .tflite")
    try:
        yield Reader(content)
    except DAMAGE as error:
        raise InputError("the model is truncated or damaged; copy or export it again") from error
