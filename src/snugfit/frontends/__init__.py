"""Model files to `Graph`."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

from snugfit.errors import InputError, MissingToolError
from snugfit.frontends.imported import ImportedModel
from snugfit.frontends.limits import MAX_FILE_SIZE
from snugfit.frontends.request import Request
from snugfit.frontends.tflite import read_tflite
from snugfit.frontends.tflite.rules import RULES as TFLITE_RULES

__all__ = ["Request", "model_file", "naming_file", "operator_names", "read_model"]

_CHUNK_SIZE = 1 << 20


def read_model(path: Path, request: Request | None = None) -> ImportedModel:
    request = request or Request()
    with model_file(path) as content:
        if _is_onnx(path, content) and not request.verbatim:
            return _read_onnx(content, path.parent, request)
        return read_tflite(content, request)


@contextmanager
def model_file(path: Path) -> Iterator[bytes]:
    """Its content. Complaints about it from within the block gain the file's name."""
    try:
        with path.open("rb") as file:
            # One read up to the limit would allocate that much, and a pipe does not tell its size.
            chunks = iter(lambda: file.read(_CHUNK_SIZE), b"")
            content = b"".join(islice(chunks, MAX_FILE_SIZE // _CHUNK_SIZE + 1))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    with naming_file(path):
        if len(content) > MAX_FILE_SIZE:
            raise InputError(f"the file is larger than the limit of {MAX_FILE_SIZE:,} bytes")
        yield content


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def operator_names() -> dict[str, list[str]]:
    """The operators that have rules, for each format that can be read here."""
    names = {"TFLite": sorted(TFLITE_RULES)}
    if find_spec("onnx"):
        from snugfit.frontends.onnx import RULES

        names["ONNX"] = sorted(RULES)
    return names


def _is_onnx(path: Path, content: bytes) -> bool:
    """TFLite marks its files. ONNX does not, but they begin with field 1, the IR version."""
    if content[4:8] == b"TFL3":
        return False
    return content.startswith(b"\x08") or path.suffix.lower() == ".onnx"


def _read_onnx(content: bytes, folder: Path, request: Request) -> ImportedModel:
    if not find_spec("onnx"):
        raise MissingToolError("reading ONNX needs the onnx package: pip install 'snugfit[onnx]'")
    from snugfit.frontends.onnx import read_onnx

    return read_onnx(content, folder, request)
