"""Model files to `Graph`."""

from pathlib import Path

from snugfit.errors import InputError
from snugfit.frontends.limits import MAX_FILE_SIZE
from snugfit.frontends.request import Request
from snugfit.frontends.tflite import read_tflite
from snugfit.ir.graph import Graph

__all__ = ["Request", "read_model"]


def read_model(path: Path, request: Request | None = None) -> Graph:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_SIZE + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    try:
        if len(content) > MAX_FILE_SIZE:
            raise InputError(f"the file is larger than the limit of {MAX_FILE_SIZE:,} bytes")
        return read_tflite(content, request or Request())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
