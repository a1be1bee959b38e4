"""From the path that the user gives to a model's bytes."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from snugfit.errors import InputError, first_few, quoted, within
from snugfit.frontends import marks
from snugfit.frontends.c_arrays import EmbeddedModel, declared_arrays, embedded_models
from snugfit.frontends.c_source import CSource
from snugfit.frontends.foreign import SAVED_MODEL, export_advice
from snugfit.frontends.limits import MAX_FILE_SIZE

_C_ENDINGS = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inc", ".ino")
_MODEL_ENDINGS = (".tflite", ".lite", ".onnx")
_CHUNK_SIZE = 1 << 20
_MOST_LISTED = 12


@dataclass(frozen=True)
class ModelPath:
    """`FILE`, or `FILE:ARRAY` for one of the models in a C file, by its name or its line."""

    file: Path
    array: str | None = None

    @classmethod
    def of(cls, path: Path) -> "ModelPath":
        """A file that exists is never taken apart. A drive is no part of a path's name."""
        match = re.fullmatch(r"(.+\.\w+):(?:\w+::)*(\w+)", path.name, re.DOTALL)
        if match and not os.path.lexists(path):
            return cls(path.with_name(match[1]), match[2])
        return cls(path)

    @property
    def stem(self) -> str:
        """What the model is called unless the user says."""
        if self.array is None:
            return self.file.stem
        return f"{self.file.stem}_{self.array}" if self.array.isdigit() else self.array

    @property
    def is_c(self) -> bool:
        return self.array is not None or self.file.suffix.lower() in _C_ENDINGS


@dataclass(frozen=True)
class ModelBytes:
    content: bytes
    embedded: bool = False  # in a C file
    remarks: tuple[str, ...] = ()  # on something amiss in the file, which may do no harm


@contextmanager
def model_file(path: Path) -> Iterator[bytes]:
    """The model in it. Complaints about that from within the block gain the file's name."""
    with opened(path) as model:
        yield model.content


def plain_file(path: Path, folder: Path) -> Path:
    """A file that holds the model alone, for other programs. It is made in `folder` if need be."""
    with opened(path) as model:
        if not model.embedded:
            return path.resolve()
    (copy := folder / "model").write_bytes(model.content)
    return copy


@contextmanager
def opened(path: Path) -> Iterator[ModelBytes]:
    place = ModelPath.of(path)
    content = _read(place.file)
    with within(path):
        model = _unwrapped(place, content)
        try:
            yield model
        except InputError as error:
            raise InputError("\n".join((str(error), *model.remarks))) from error


def _read(file: Path) -> bytes:
    try:
        is_saved_model = file.is_dir() and (file / SAVED_MODEL).is_file()
        inner = file / SAVED_MODEL if is_saved_model else file
        with inner.open("rb") as stream:
            # One read up to the limit would allocate that much, and a pipe does not tell its size.
            chunks = iter(lambda: stream.read(_CHUNK_SIZE), b"")
            content = b"".join(islice(chunks, MAX_FILE_SIZE // _CHUNK_SIZE + 1))
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
    with within(file):
        if (content or is_saved_model) and (advice := export_advice(inner, content)):
            raise InputError(advice)
        if not content:
            raise InputError("the file is empty")
        if len(content) > MAX_FILE_SIZE:
            raise InputError(f"the file is larger than the limit of {MAX_FILE_SIZE:,} bytes")
    return content


def _unwrapped(place: ModelPath, content: bytes) -> ModelBytes:
    if marks.is_model(content):
        if place.array is not None:
            raise InputError(f"the file is a model itself, and no C source; drop :{place.array}")
        return ModelBytes(content)
    # C may also come through a pipe, or be saved as text.
    if place.is_c or b"\0" not in content[:_CHUNK_SIZE]:
        source = CSource.read(content)
        if models := list(embedded_models(source)):
            model = _chosen(place, models)
            return ModelBytes(model.content(), embedded=True, remarks=tuple(model.discrepancies()))
        if place.is_c:
            raise InputError(_no_model(place.file, source))
    return ModelBytes(content)


def _chosen(place: ModelPath, models: Sequence[EmbeddedModel]) -> EmbeddedModel:
    wanted = [x for x in models if place.array in (None, x.name, str(x.line))]
    if len({(x.initializer.data, x.initializer.flaw) for x in wanted}) == 1:
        return wanted[0]
    uses = Counter(x.name for x in models)

    def choice(model: EmbeddedModel) -> str:
        key = model.name if model.name and uses[model.name] == 1 else model.line
        return (
            f"\n  {shlex.quote(f'{place.file}:{key}')}  ({model.name or 'the array'} "
            f"on line {model.line}, {len(model.initializer.data):,} bytes)"
        )

    choices = map(choice, (wanted or models)[:_MOST_LISTED])
    problem = (
        f"the file holds {len(wanted):,} models"
        if wanted
        else f"no array that holds a model is called {place.array!r}"
    )
    more = "\n  ..." if len(wanted or models) > _MOST_LISTED else ""
    raise InputError(f"{problem}; name one of these in its place:{''.join(choices)}{more}")


def _no_model(file: Path, source: CSource) -> str:
    if "\0" in source.code:
        return "the file is not text in UTF-8 or ASCII, as a C compiler needs; save it as UTF-8"
    if declared := declared_arrays(source):
        problem = f"the file only declares {first_few(map(quoted, declared), 3)}"
        remedy = "pass the .cc, .cpp or .c file that lists its bytes"
    else:
        problem = "no array in the file begins as a TFLite or ONNX model does"
        remedy = (
            "pass the file that lists the whole model, whose fifth to eighth bytes in TFLite are "
            "0x54, 0x46, 0x4c, 0x33. Code that another compiler has generated cannot be read"
        )
    # `#embed` and `.incbin` name the model's own file.
    named = [x for x in source.literals if x.lower().endswith(_MODEL_ENDINGS)]
    if others := [*_related_sources(file, source), *named]:
        remedy = f"pass {first_few(map(quoted, others), 3)} instead"
    return f"{problem}; {remedy}"


def _related_sources(file: Path, source: CSource) -> Iterator[str]:
    """Those with a model, among the files that it includes and the namesakes of all."""
    near = [file, *(file.parent / name for name in source.included[:_MOST_LISTED])]
    namesakes = (x.parent / (x.stem + ending) for x in near for ending in (x.suffix, *_C_ENDINGS))
    for other in dict.fromkeys(namesakes):
        with suppress(InputError, OSError):
            readable = other != file and other.is_file()
            if readable and any(embedded_models(CSource.read(_read(other)))):
                yield str(other)
