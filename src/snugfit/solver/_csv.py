"""MiniMalloc's CSV form of a table."""

import csv
import difflib
import io
import itertools
import os
import re
import reprlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from snugfit.errors import InputError, within
from snugfit.solver._files import read_text
from snugfit.solver._problem import Interval
from snugfit.solver._split_numbers import SplitNumbers
from snugfit.solver._table import NO_OFFSET, Gap, Integers, Table
from snugfit.solver._validate import MOST_BYTES, MOST_TIME

_REQUIRED = ("id", "lower", "upper", "size")
_CONSTRAINTS = ("alignment", "gaps", "offset")
_KNOWN = (*_REQUIRED, *_CONSTRAINTS, "hint")
_ONLY_IN_JSON = ("conflict", "conflicts", "pool", "pools")
_ALIASES = {"buffer": "id", "buffer_id": "id", "begin": "lower", "start": "lower", "end": "upper"}
_MOST_LINES_BEFORE_HEADER = 50
_ROWS_AT_ONCE = 500

# "1.000" is a thousand in much of the world, so three zeros may not follow a point.
_WHOLE = re.compile(r"([+-]?\d{1,20})(?:[.,](?!000\Z)0+)?")
_SCIENTIFIC = re.compile(r"[+-]?\d([.,]\d{1,25})?[eE][+-]?\d{1,2}")
_GAP = re.compile(r"(-?\d{1,19})-(-?\d{1,19})(?:@(\d{1,19}):(\d{1,19}))?")
_TOTAL = re.compile(r"\s*(grand )?(totals?|sum)\W*\Z", re.IGNORECASE)
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?\Z)(\s*[=+\-@]|[\t\r])")


@dataclass(frozen=True)
class _Number:
    least: int
    most: int
    if_empty: int | None = None


_NUMBERS = {
    "lower": _Number(-MOST_TIME, MOST_TIME - 1),
    "upper": _Number(-MOST_TIME, MOST_TIME - 1),
    "size": _Number(0, MOST_BYTES),
    "alignment": _Number(1, MOST_BYTES, if_empty=1),
    "offset": _Number(NO_OFFSET, MOST_BYTES, if_empty=NO_OFFSET),
}


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    width: int
    places: dict[str, int]
    inclusive: bool  # MiniMalloc's older column `end` names the last time that is still live.


def read_table(path: str | os.PathLike[str]) -> Table:
    """Read a CSV file with the columns `id`, `lower`, `upper` and `size`, and perhaps more."""
    lines = io.TextIOWrapper(io.BytesIO(read_text(Path(path)).encode()), "utf-8", newline="")
    with within(path):
        return _Rows(_find_header(lines)).read(lines)


def table_csv(table: Table, offsets: ArrayLike) -> str:
    """The table and its offsets, as MiniMalloc writes them."""
    numbers = {"lower": table.lower, "upper": table.upper, "size": table.size}
    if (table.alignment != 1).any():
        numbers["alignment"] = table.alignment
    columns: dict[str, Iterator[object]] = {"id": _id_cells(table)}
    columns |= {name: _cells(column) for name, column in numbers.items()}
    if table.gaps:
        gaps: dict[int, list[str]] = {}
        for gap in table.gaps:
            gaps.setdefault(gap.row, []).append(gap.text())
        columns["gaps"] = (" ".join(gaps.get(row, ())) for row in range(len(table)))
    columns["offset"] = _cells(table.column("offset", offsets, 0))
    rows = itertools.chain([tuple(columns)], zip(*columns.values(), strict=True))
    lines = map((",".join(["%s"] * len(columns)) + "\n").__mod__, rows)
    return "".join(iter(lambda: "".join(itertools.islice(lines, _ROWS_AT_ONCE)), ""))


def _cells(column: Integers) -> Iterator[int]:
    starts = range(0, len(column), _ROWS_AT_ONCE)
    return itertools.chain.from_iterable(column[at : at + _ROWS_AT_ONCE].tolist() for at in starts)


def _id_cells(table: Table) -> Iterator[str]:
    """An apostrophe keeps a spreadsheet from running a cell as a formula.

    If that makes it another row's id, that one gains an apostrophe too.
    """
    ids = table.ids if table.ids is not None else range(len(table))
    unusual = set(itertools.filterfalse(str.isalnum, map(str, ids)))
    escaped = {}
    for name in filter(_FORMULA.match, unusual):
        taken = name
        while taken in unusual:
            escaped[taken] = "'" + taken
            taken = escaped[taken]
    return (_quoted(escaped.get(name, name)) if name in unusual else name for name in map(str, ids))


def _quoted(text: str) -> str:
    # The csv module leaves bare a carriage return, and what other dialects split at.
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _find_header(lines: Iterator[str]) -> _Header:
    """The first line that names the required columns, with whichever delimiter it takes."""
    nearest, missing = 0, list(_REQUIRED)
    for number, line in enumerate(itertools.islice(lines, _MOST_LINES_BEFORE_HEADER), start=1):
        for delimiter in ",;\t":
            cells = next(
                csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []
            )
            typed = [cell.strip().casefold() for cell in cells]
            names = [_ALIASES.get(name, name) for name in typed]
            absent = [name for name in _REQUIRED if name not in names]
            if not absent:
                return _Header(
                    number, delimiter, len(names), _places(names, number), "end" in typed
                )
            if len(absent) < len(missing):
                nearest, missing = number, absent
    if nearest:
        raise InputError(f"the header in row {nearest} lacks {', '.join(missing)}. Add or rename.")
    raise InputError(
        f"no header names the columns {', '.join(_REQUIRED)}. Add one, with commas, semicolons or "
        "tabs between them; or if this is JSON, end the file's name in .json."
    )


def _places(names: Sequence[str], line: int) -> dict[str, int]:
    unused = [name for name in _CONSTRAINTS if name not in names]
    for name in names:
        if name in _KNOWN and names.count(name) > 1:
            raise InputError(f"row {line} has two columns for {name}. Remove one.")
        if name not in _KNOWN:
            _refuse_lost_constraint(name, unused, line)
    return {name: place for place, name in enumerate(names) if name in _KNOWN}


def _refuse_lost_constraint(column: str, unused: Sequence[str], line: int) -> None:
    """Other columns are ignored, but not one with a word that may name a constraint."""
    for word in (column[:80], *re.findall("[a-z]+", column[:80])):
        if meant := difflib.get_close_matches(word, unused, 1, 0.7):
            raise InputError(
                f"row {line} has the unknown column {reprlib.repr(column)}. Did you mean "
                f"{meant[0]!r}? If not, give it a name less like that."
            )
        if word in _ONLY_IN_JSON:
            raise InputError(
                f"row {line} has the column {reprlib.repr(column)}, but only JSON can state "
                "conflicts and pools. Write the problem as JSON, or remove the column."
            )


class _Rows:
    """Gathers the rows under a header, some hundreds at a time to keep memory small."""

    def __init__(self, header: _Header) -> None:
        self._header = header
        self._ids: list[str] = []
        self._gaps: list[Gap] = []
        self._numbers: dict[str, list[Integers]] = {
            name: [] for name in ("line", *_NUMBERS) if name in ("line", *header.places)
        }

    def read(self, lines: Iterator[str]) -> Table:
        rows = self._numbered(lines)
        while chunk := list(itertools.islice(rows, _ROWS_AT_ONCE)):
            self._add(*zip(*chunk, strict=True))
        columns = {
            name: np.concatenate([np.empty(0, np.int64), *parts])
            for name, parts in self._numbers.items()
        }
        self._numbers.clear()
        line, lower = columns["line"], columns["lower"]
        upper = columns["upper"] + self._header.inclusive
        for row in np.flatnonzero(upper < lower)[:1]:
            raise InputError(
                f"row {line[row]} ends at {columns['upper'][row]}, before it starts at "
                f"{lower[row]}. Swap or correct the two."
            )
        self._refuse_repeated_ids(line)
        size = columns["size"]
        if len(size) > 2 and _TOTAL.match(self._ids[-1]) and size[-1] == size[:-1].sum():
            raise InputError(f"row {line[-1]} is a total, not a buffer. Remove it.")
        return Table(
            lower,
            upper,
            size,
            alignment=columns.get("alignment", 1),
            offset=columns.get("offset", NO_OFFSET),
            gaps=self._gaps,
            ids=self._ids,
        )

    def _numbered(self, lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
        width, line = self._header.width, self._header.line
        splits = SplitNumbers(self._header.places, width, _REQUIRED)
        try:
            reader = csv.reader(lines, delimiter=self._header.delimiter, strict=True)
            for line, cells in enumerate(reader, start=self._header.line + 1):
                if not "".join(cells).strip():
                    continue
                if len(cells) > width and "".join(cells[width:]).strip():
                    raise InputError(
                        f"row {line} has {len(cells)} cells, but the header has {width}. Quote "
                        "a cell that holds the delimiter, and write numbers without separators."
                    )
                if self._header.delimiter == ",":
                    splits.see(line, cells)
                yield line, cells if len(cells) == width else (cells + [""] * width)[:width]
        except csv.Error as error:
            raise InputError(f"row {line + 1} is not CSV: {error}. Check its quotes.") from None
        splits.conclude()

    def _add(self, lines: Sequence[int], rows: Sequence[list[str]]) -> None:
        cells = list(zip(*rows, strict=True))
        places = self._header.places
        self._numbers["line"].append(np.array(lines, np.int64))
        for name in _NUMBERS:
            if name in places:
                self._numbers[name].append(_column(name, cells[places[name]], lines))
        if "gaps" in places:
            for at, cell in enumerate(cells[places["gaps"]]):
                self._gaps += (self._gap(text, at, lines[at]) for text in cell.split())
        self._ids += cells[places["id"]]

    def _gap(self, text: str, at: int, line: int) -> Gap:
        match = _GAP.fullmatch(text)
        if not match:
            raise InputError(
                f"row {line} has the gap {reprlib.repr(text)}. Write gaps as 3-5, or as 3-5@0:64 "
                "to keep some bytes, with spaces between them."
            )
        keeps = Interval(int(match[3]), int(match[4])) if match[3] else None
        inclusive = self._header.inclusive
        gap = Gap(len(self._ids) + at, int(match[1]), int(match[2]) + inclusive, keeps)
        lower, upper, size = (int(self._numbers[name][-1][at]) for name in _REQUIRED[1:])
        if not lower <= gap.lower <= gap.upper <= upper + inclusive:
            raise InputError(
                f"row {line} has the gap {text}, which does not run forward within its lifetime "
                f"{lower}-{upper}. Correct it."
            )
        if keeps and not keeps.start <= keeps.end <= size:
            raise InputError(
                f"row {line} has the gap {text}, which keeps no range of its {size} bytes. "
                "Correct it."
            )
        return gap

    def _refuse_repeated_ids(self, lines: Integers) -> None:
        # Sorting the hashes takes a fraction of the memory of a set.
        hashes = np.sort(np.fromiter(map(hash, self._ids), np.int64))
        repeated = set(hashes[1:][hashes[1:] == hashes[:-1]].tolist())
        first: dict[str, int] = {}
        for row, name in enumerate(self._ids if repeated else ()):
            if hash(name) in repeated and first.setdefault(name, row) != row:
                raise InputError(
                    f"rows {lines[first[name]]} and {lines[row]} both have the id "
                    f"{reprlib.repr(name)}. Give each buffer its own."
                )


def _column(name: str, cells: Sequence[str], lines: Sequence[int]) -> Integers:
    kind = _NUMBERS[name]
    try:
        column = np.fromiter(map(int, cells), np.int64)
        if kind.least <= column.min() and column.max() <= kind.most:
            return column
    except (ValueError, OverflowError):
        pass
    return np.fromiter(map(_number, itertools.repeat(name), cells, lines), np.int64)


def _number(name: str, cell: str, line: int) -> int:
    kind, text = _NUMBERS[name], cell.strip()
    if not text and kind.if_empty is not None:
        return kind.if_empty
    if not text:
        raise InputError(f"row {line} has no {name}. Fill it in, or remove the row.")
    value = _whole(text)
    if value is not None and kind.least <= value <= kind.most:
        return value
    if value is not None:
        remedy = f"Give a number from {kind.least:,} to {kind.most:,}."
    elif _SCIENTIFIC.fullmatch(text):
        remedy = "With that exponent it may have been rounded. Write it in plain digits."
    else:
        remedy = "Write a whole number in plain digits, with no separator or unit."
    raise InputError(f"row {line} has {name} {reprlib.repr(text)}. {remedy}")


def _whole(text: str) -> int | None:
    """An exponent must leave no digit unsaid: a spreadsheet shows 1,048,576 as 1.05E+06."""
    if match := _WHOLE.fullmatch(text):
        return int(match[1])
    if not _SCIENTIFIC.fullmatch(text):
        return None
    number = Decimal(text.replace(",", "."))
    return int(number) if int(number.as_tuple().exponent) <= 0 and number == int(number) else None
