"""Model files to `Graph`. A format is a row in `FRONTENDS` and a package here."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from types import ModuleType

from snugfit.errors import InputError, MissingToolError, within
from snugfit.frontends.imported import ImportedModel
from snugfit.frontends.limits import MAX_FILE_SIZE
from snugfit.frontends.request import Request

__all__ = ["Request", "model_file", "operator_names", "read_model"]

_CHUNK_SIZE = 1 << 20


@dataclass(frozen=True)
class Frontend:
    name: str
    package: str  # which has `RULES`, by operator, and `read_<package>(content, request)`
    recognizes: Callable[[Path, bytes], bool]
    extra: str | None = None  # the optional package that it needs, and the extra that installs it

    @property
    def available(self) -> bool:
        return self.extra is None or find_spec(self.extra) is not None

    def load(self) -> ModuleType:
        if not self.available:
            raise MissingToolError(
                f"reading {self.name} needs the {self.extra} package: "
                f"pip install 'snugfit[{self.extra}]'"
            )
        return import_module(f"{__name__}.{self.package}")


# The first that recognizes a file reads it. The first of all says what is wrong with any other.
FRONTENDS = (
    Frontend("TFLite", "tflite", lambda path, content: content[4:8] == b"TFL3"),
    Frontend(
        "ONNX",
        "onnx",
        # These files have no mark, but they begin with field 1, the IR version.
        lambda path, content: content.startswith(b"\x08") or path.suffix.lower() == ".onnx",
        extra="onnx",
    ),
)


def read_model(path: Path, request: Request | None = None) -> ImportedModel:
    request = replace(request or Request(), folder=path.parent)
    with model_file(path) as content:
        recognizing = (x for x in FRONTENDS if x.recognizes(path, content) and not request.verbatim)
        frontend = next(recognizing, FRONTENDS[0])
        model: ImportedModel = getattr(frontend.load(), f"read_{frontend.package}")(
            content, request
        )
        return model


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
    with within(path):
        if not content:
            raise InputError("the file is empty")
        if len(content) > MAX_FILE_SIZE:
            raise InputError(f"the file is larger than the limit of {MAX_FILE_SIZE:,} bytes")
        yield content


def operator_names() -> dict[str, list[str]]:
    """The operators that have rules, for each format that can be read here."""
    return {each.name: sorted(each.load().RULES) for each in FRONTENDS if each.available}
