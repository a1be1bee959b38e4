"""The models that a C or C++ file holds as arrays.

Declarations come in too many spellings to parse, with macros that other files define. So a model
is any list of numbers, or any string, whose first bytes are a model's. Those also tell the width
of its elements. The declaration is only searched for a name and a length.
"""

import re
import string
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from heapq import merge

import numpy as np

from snugfit.errors import InputError, quoted
from snugfit.frontends import marks
from snugfit.frontends.c_source import DOUBT, STRING, CSource, integer, string_bytes

_LIST = re.compile(r"(?:\A|\{)([^{};]{8,}+)(\}?)")  # `xxd -i < model` writes no braces
_STRINGS = re.compile(rf'"\d+"(?:\s*+"\d+")*+(?P<doubt>\s*+{DOUBT}[\s{DOUBT}]*+(?="))?')
_BRACED_CAST = re.compile(r"\{(?:(?<=byte\{)|(?<=_t\{)|(?<=char\{))([^{},]*+)\}")
_INSERTION = re.compile(rf"{DOUBT}(?:include|embed) {STRING}")
# In order of trust: `name[length]`, `array<type, length> name`, and `name =`.
_DECLARATORS = (
    re.compile(r"\b(?P<name>\w+)\s*\[(?P<length>[^\[\]]*)\]"),
    re.compile(r"<[^<>,]*(?:,(?P<length>[^<>]*))?>\s*(?:const\s+)?(?P<name>\w+)"),
    re.compile(r"\b(?P<name>\w+)\s*=(?P<length>)"),
)
_LONGEST_DECLARATION = 400
_WIDTHS = (1, 2, 4, 8)
_CHUNK_SIZE = 1 << 20
# C fills an array up with zeros. A model may end in a few, but more would hide that it is cut off.
_MOST_IMPLIED_ZEROS = 16


@dataclass(frozen=True)
class Initializer:
    start: int
    data: bytes  # up to the flaw
    width: int = 1  # of an element, in bytes
    flaw: str | None = None  # completes "the array ..."
    is_string: bool = False


@dataclass(frozen=True)
class EmbeddedModel:
    source: CSource
    initializer: Initializer
    name: str  # empty if it has none
    line: int
    length: str  # as its declaration spells it

    def content(self) -> bytes:
        data, width = self.initializer.data, self.initializer.width
        if self.initializer.flaw:
            raise InputError(f"{self._title} {self.initializer.flaw}")
        declared = self._number(self.length)
        implied = declared * width - len(data) if declared else self.initializer.is_string
        data += bytes(min(max(implied, 0), _MOST_IMPLIED_ZEROS))
        return data if marks.is_tflite(data) else data[: marks.onnx_length(data)]

    def discrepancies(self) -> Iterator[str]:
        """Lengths in the file that are not the array's. They may be stale, or tell of damage."""
        size, width = len(self.initializer.data), self.initializer.width
        # A length may count elements or bytes, and a string's final zero or not.
        agreeing = {size // width, *range(size - width + 1, size + 1 + self.initializer.is_string)}
        endings = ("_len", "_length", "_size", "_LEN", "_SIZE", "Len", "Size")
        names = (x + end for x in (self.name, self.name.upper()) if x for end in endings)
        stated = {"its declaration": self.length} | {x: x for x in names}
        for who, spelling in stated.items():
            if (length := self._number(spelling)) is not None and length not in agreeing:
                yield (
                    f"Warning: {self._title} lists {size // width:,} elements, "
                    f"but {who} says {length:,}."
                )

    @property
    def _title(self) -> str:
        return f"the array {quoted(self.name) if self.name else f'on line {self.line}'}"

    def _number(self, spelling: str) -> int | None:
        """The value of a literal, or of a name that the file sets to one."""
        if spelling.isidentifier():
            # With the name first, the search skips ahead to it.
            found = re.search(rf"{spelling}(?<!\w{spelling})\s*=([^;,]{{1,80}});", self.source.code)
            spelling = found[1] if found else self.source.macros.get(spelling, "")
        with suppress(ValueError):
            return integer(spelling)
        return None


def embedded_models(source: CSource) -> Iterator[EmbeddedModel]:
    code = _BRACED_CAST.sub(r"(\1)", source.code)
    line, counted = 1, 0
    for each in merge(_lists(code, source), _strings(code, source), key=lambda x: x.start):
        if marks.is_tflite(each.data) or marks.onnx_length(each.data):
            line, counted = line + code.count("\n", counted, each.start), each.start
            before = code[max(each.start - _LONGEST_DECLARATION, 0) : each.start]
            name, length = _declarator(re.split("[;}]", before)[-1])
            yield EmbeddedModel(source, each, name, line, length)


def declared_arrays(source: CSource) -> list[str]:
    """The names of those that it leaves to another file to define."""
    declarations = re.findall(r"extern\b[^;{}=]*+", source.code)
    found = (_DECLARATORS[0].search(each[:_LONGEST_DECLARATION]) for each in declarations)
    return [match["name"] for match in found if match]


def _declarator(declaration: str) -> tuple[str, str]:
    for pattern in _DECLARATORS:
        if matches := list(pattern.finditer(declaration)):
            return matches[-1]["name"], (matches[-1]["length"] or "").strip()
    return "", ""


def _lists(code: str, source: CSource) -> Iterator[Initializer]:
    for match in _LIST.finditer(code):
        # A condition before the first element chooses the declaration, or all the elements.
        body = match[1].strip(DOUBT + string.whitespace).removesuffix(",")
        if not (width := _width(body)):
            continue
        data, flaw = _elements(body, width, source)
        if match[0].startswith("{") and not match[2] and (not flaw or match.end() == len(code)):
            flaw = f"breaks off after {len(data):,} bytes, with no closing brace; copy it again"
        yield Initializer(match.start(), data, width, flaw)


def _width(body: str) -> int | None:
    """That of the elements, if at some width they begin as a model may."""
    head: list[int] = []
    with suppress(ValueError):
        head += map(integer, body.split(",", marks.LENGTH)[: marks.LENGTH])
    for width in _WIDTHS:
        with suppress(OverflowError):
            if len(head) * width >= marks.LENGTH and marks.is_model(_packed(head, width)):
                return width
    return None


def _elements(body: str, width: int, source: CSource) -> tuple[bytes, str | None]:
    data, start = bytearray(), 0
    while start <= len(body):
        end = body.find(",", start + _CHUNK_SIZE)
        end = len(body) if end < 0 else end
        spellings = body[start:end].split(",")
        try:
            data += _packed(list(map(integer, spellings)), width)
        except (ValueError, OverflowError):
            for spelling in spellings:
                try:
                    data += _packed([integer(spelling)], width)
                except (ValueError, OverflowError):
                    return bytes(data), _flaw(spelling, len(data) // width, width, source)
        start = end + 1
    return bytes(data), None


def _packed(values: list[int], width: int) -> bytes:
    """Little-endian, as on every target. The elements may be signed or not."""
    if min(values) < -(1 << 8 * width - 1) or max(values) >= 1 << 8 * width:
        raise OverflowError
    if width == 8:  # no type of NumPy's holds both ranges
        return b"".join(x.to_bytes(width, "little", signed=x < 0) for x in values)
    return np.array(values, np.int64).astype(f"<u{width}").tobytes()


def _flaw(spelling: str, index: int, width: int, source: CSource) -> str:
    if insertion := _INSERTION.search(spelling):
        file = quoted(source.literals[int(insertion[1])])
        return f"takes some of its elements from {file}; put them all in one file"
    if DOUBT in spelling:
        return (
            f"has a directive at element {index:,}, so its bytes depend on the build; "
            "pass the output of the preprocessor (cc -E)"
        )
    return (
        f"has {quoted(' '.join(spelling.split()))} as element {index:,}, which is no "
        f"{8 * width}-bit integer; copy the whole array again"
    )


def _strings(code: str, source: CSource) -> Iterator[Initializer]:
    for match in _STRINGS.finditer(code):
        data, flaw = bytearray(), None
        for number in re.findall(STRING, match[0]):
            literal = source.literals[int(number)]
            try:
                data += string_bytes(literal)
            except ValueError as error:
                piece = error.args[0]
                flaw = f"has {quoted(piece)} in its string, which is no byte; write it with xxd -i"
                with suppress(ValueError):
                    data += string_bytes(literal.partition(piece)[0])
                break
        if not flaw and match["doubt"]:
            flaw = _flaw(DOUBT, len(data), 1, source)
        yield Initializer(match.start(), bytes(data), flaw=flaw, is_string=True)
