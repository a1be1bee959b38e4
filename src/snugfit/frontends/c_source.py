"""Enough of C's preprocessor and literals to read the data in a source file, in linear time."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

STRING = r'"(\d+)"'  # stands for a string literal in `CSource.code`
DOUBT = "#"  # stands for a directive whose effect depends on the build

_CONTINUED = re.compile(r"^(?:.*\\\n)++.*", re.MULTILINE)
# An unclosed comment or string matches too, or each later opening would scan to the end again.
_LEXEME = re.compile(
    r"""//[^\n]*
      | /\*.*?(?:\*/|\Z)
      | R"([^\s()\\]{0,16})\(.*?(?:\)\1"|\Z)
      | "(?:[^"\\\n]++|\\.)*+"?
      | '(?<!\w')(?:[^'\\\n]|\\[^\n][0-9A-Fa-f]{0,8})'
    """,
    re.VERBOSE | re.DOTALL,
)
_DIRECTIVE = re.compile(r"\n[ \t]*+#[ \t]*+(\w*)(.*)")
_TRUTH = {"0": False, "false": False, "1": True, "true": True}

# The last case is any other character that plain ASCII does not spell.
_ESCAPE = re.compile(r"(\\(?:x[0-9A-Fa-f]+|[0-7]{1,3}|.?)|[^\0-\x7f])")
_SIMPLE_ESCAPES = dict(zip("abefnrtv\\'\"?", b"\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))
_CASTS = (
    r"(?:[\s()<>]|std::|static_cast|(?:un)?signed|const|char|byte|short|long"
    r"|u?int(?:\d+_t)?|U?INT\d+_C|[su](?:8|16|32|64))*+"
)
_INTEGER = re.compile(
    rf"{_CASTS}([-+]?){_CASTS}(0[xX][0-9A-Fa-f']+|0[bB][01']+|[0-9][0-9']*)[uUlL]*[\s)]*"
)


@dataclass(frozen=True)
class CSource:
    """A file without its comments and dead branches. Every line keeps its number.

    Its code has a number for each character literal, and `STRING` for each string literal. So
    all brackets and commas in it are punctuation.
    """

    code: str
    literals: list[str]  # what is between each string's quotes
    macros: dict[str, str]
    included: list[str]  # the files that `#include "..."` and `#embed` name

    @classmethod
    def read(cls, content: bytes) -> "CSource":
        text = content.decode("utf-8-sig", "replace")
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if "\\\n" in text:
            text = _CONTINUED.sub(lambda x: x[0].replace("\\\n", "") + _breaks(x[0]), text)
        literals: list[str] = []

        def simplified(lexeme: re.Match[str]) -> str:
            if (spelling := lexeme[0])[0] == "'":
                return _character(spelling)
            if spelling[0] == '"':
                literals.append(spelling[1:].removesuffix('"'))
                return f'"{len(literals) - 1}"'
            return " " + _breaks(spelling)

        directives = _Directives(literals)
        code = directives.obey(_LEXEME.sub(simplified, text))
        return cls(code, literals, directives.macros, directives.included)


class _Conditional(NamedTuple):
    """An `#if` that is open."""

    live: bool  # its present branch
    reachable: bool  # a later one
    in_doubt: bool  # the build chooses among its branches


class _Directives:
    """Only a literal condition is decided. The build may define any macro, so both sides stay."""

    def __init__(self, literals: list[str]) -> None:
        self.macros: dict[str, str] = {}
        self.included: list[str] = []
        self._literals = literals
        self._open: list[_Conditional] = []

    def obey(self, text: str) -> str:
        first, *rest = _DIRECTIVE.split("\n" + text)
        pieces = [first]
        for word, argument, code in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            pieces += "\n", self._replacement(word, argument.strip())
            pieces.append(code if self._live else _breaks(code))
        return "".join(pieces)[1:]

    @property
    def _live(self) -> bool:
        return not self._open or self._open[-1].live

    def _replacement(self, word: str, argument: str) -> str:
        if word.startswith(("if", "el", "endif")):
            return self._branch(word, argument)
        if not self._live:
            return ""
        if word == "define" and (macro := re.fullmatch(r"(\w+)\s+(.+)", argument)):
            name, value = macro.groups()
            self.macros[name] = value
            # A macro that lists data is as good as an array.
            return f";{name} = {{{value}}};" if re.match(r'[{"]|[^,]*,', value) else ""
        if word in ("include", "embed"):
            if not (file := re.match(STRING, argument)):
                return DOUBT
            self.included.append(self._literals[int(file[1])])
            return f"{DOUBT}{word} {file[0]}"
        return ""

    def _branch(self, word: str, argument: str) -> str:
        if word.startswith("if"):
            reachable, in_doubt = self._live, False
        elif self._open:
            _, reachable, in_doubt = self._open.pop()
        else:
            return ""
        if word != "endif":
            holds = True if word == "else" else _TRUTH.get(argument.strip("() \t"))
            in_doubt |= reachable and holds is None
            live, later = reachable and holds is not False, reachable and holds is not True
            self._open.append(_Conditional(live, later, in_doubt))
        return DOUBT if in_doubt else ""


def _breaks(text: str) -> str:
    return "\n" * text.count("\n")


@lru_cache(maxsize=1024)
def _character(spelling: str) -> str:
    try:
        (value,) = string_bytes(spelling[1:-1])
    except ValueError:
        return "?"
    return str(value)


@lru_cache(maxsize=4096)  # a list of bytes repeats a few spellings
def integer(spelling: str) -> int:
    """An integer literal, with any sign and casts. Raises `ValueError` with any other text."""
    if not (match := _INTEGER.fullmatch(spelling)):
        raise ValueError(spelling)
    digits = match[2].replace("'", "")
    try:
        return int(match[1] + digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
    except ValueError:
        raise ValueError(spelling) from None


def string_bytes(literal: str) -> bytes:
    """Raises `ValueError` with the first piece that is no byte."""
    pieces = _ESCAPE.split(literal)
    pieces[1::2] = map(_escaped, pieces[1::2])
    return "".join(pieces).encode("latin-1")


@lru_cache(maxsize=1024)
def _escaped(escape: str) -> str:
    if (kind := escape[1:2]) in _SIMPLE_ESCAPES:
        return chr(_SIMPLE_ESCAPES[kind])
    try:
        return bytes([int(escape[2:], 16) if kind == "x" else int(escape[1:], 8)]).decode("latin-1")
    except ValueError:
        raise ValueError(escape) from None
