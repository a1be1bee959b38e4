"""Model files to `Graph`. A format is a row in `FRONTENDS` and a package here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from snugfit.errors import MissingToolError
from snugfit.frontends import marks
from snugfit.frontends.files import ModelPath, model_file, opened
from snugfit.frontends.imported import ImportedModel
from snugfit.frontends.request import Request

__all__ = ["ModelPath", "Request", "model_file", "operator_names", "read_model"]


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
    Frontend("TFLite", "tflite", lambda path, content: marks.is_tflite(content)),
    Frontend(
        "ONNX",
        "onnx",
        lambda path, content: marks.is_onnx(content) or path.suffix.lower() == ".onnx",
        extra="onnx",
    ),
)


def read_model(path: Path, request: Request | None = None) -> ImportedModel:
    request = replace(request or Request(), folder=path.parent)
    with opened(path) as file:
        content = file.content
        recognizing = (x for x in FRONTENDS if x.recognizes(path, content) and not request.verbatim)
        frontend = next(recognizing, FRONTENDS[0])
        read = getattr(frontend.load(), f"read_{frontend.package}")
        model: ImportedModel = read(content, request)
    return replace(model, remarks=(*file.remarks, *model.remarks))


def operator_names() -> dict[str, list[str]]:
    """The operators that have rules, for each format that can be read here."""
    return {each.name: sorted(each.load().RULES) for each in FRONTENDS if each.available}
