"""The JSON forms of a problem and of its placement."""

import json
import os
import re
import reprlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import msgspec

from snugfit.errors import InputError, UnsafePlanError, within
from snugfit.solver._check import check_slots
from snugfit.solver._failure import pool_sizes
from snugfit.solver._problem import Buffer, Overlap, Pool, Problem, Slot, Solution, Tie
from snugfit.solver._validate import suggestion, validate

_MOST_FILE_BYTES = 256 * 2**20
_EXCERPT_BYTES = 24


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    pass


class _Interval(_Entry):
    start: int
    end: int


class _Pool(_Entry):
    name: str
    capacity: int | None = None
    alignment: int = 1
    cost: float = 0.0
    # A placement document adds these, and reads back as its problem.
    kind: str = "workspace"
    size: int | None = None
    lower_bound: int = 0


class _Buffer(_Entry):
    id: str
    size: int
    alignment: int = 1
    lifetime: tuple[_Interval, ...] = ()
    conflicts: tuple[str, ...] = ()
    pools: tuple[str, ...] = ()
    traffic: int = 0
    fixed_offset: int | None = None
    # As in _Pool.
    pool: str | None = None
    offset: int | None = None
    scope: str = "global"


class _Tie(_Entry):
    buffer: str
    base: str
    offset: int


class _Overlap(_Entry):
    lower: str
    upper: str
    distance: int


class _Document(_Entry):
    pools: tuple[_Pool, ...]
    buffers: tuple[_Buffer, ...]
    ties: tuple[_Tie, ...] = ()
    overlaps: tuple[_Overlap, ...] = ()
    format: Literal[1] = 1
    lower_bound: int | None = None


class _PlanPool(_Pool, forbid_unknown_fields=False):
    pass


class _PlanBuffer(_Buffer, forbid_unknown_fields=False):
    pass


class _Plan(_Document, forbid_unknown_fields=False):
    """The compiler's `plan.json`, which says much more."""

    pools: tuple[_PlanPool, ...]
    buffers: tuple[_PlanBuffer, ...]


class _Outline(msgspec.Struct):
    steps: msgspec.Raw = msgspec.Raw()


_ENTRIES: dict[str, type[_Entry]] = {
    "": _Document,
    "pools": _Pool,
    "buffers": _Buffer,
    "lifetime": _Interval,
    "ties": _Tie,
    "overlaps": _Overlap,
}


def read_problem(path: str | os.PathLike[str], *, capacity: int | None = None) -> Problem:
    """Read a JSON problem, or the problem that a placement document answers.

    `capacity` stands in for that of the only pool.
    """
    document = _decode(path, read_text(Path(path)), _Document)
    _refuse_results_as_constraints(path, document)
    return _problem(path, document, capacity)


def check_document(path: str | os.PathLike[str], *, capacity: int | None = None) -> dict[str, int]:
    """Judge a JSON placement as `check` does, and return each pool's size.

    `capacity` stands in for that of the document's only pool.
    """
    text = read_text(Path(path))
    with _explained(path, text):
        outline = msgspec.json.decode(text, type=_Outline)
    document = _decode(path, text, _Plan if outline.steps else _Document)
    problem = _problem(path, document, capacity)
    only_pool = problem.pools[0].name if len(problem.pools) == 1 else None
    slots = {}
    for buffer in document.buffers:
        pool = only_pool if buffer.pool is None else buffer.pool
        if pool is None or buffer.offset is None:
            raise InputError(
                f"{path}: Buffer {buffer.id!r} lacks a pool or an offset, so there is nothing to "
                "judge. `snugfit pack` gives it both."
            )
        slots[buffer.id] = Slot(pool, buffer.offset)
    check_slots(problem, slots)
    sizes = pool_sizes(problem, slots)
    for entry in document.pools:
        # Whoever uses the placement will reserve the size that it states.
        if entry.size is not None and entry.size < sizes[entry.name]:
            raise UnsafePlanError(
                f"Pool {entry.name!r} has size {entry.size:,}, but its buffers reach "
                f"{sizes[entry.name]:,}. Correct the size."
            )
    return sizes


def _refuse_results_as_constraints(path: str | os.PathLike[str], document: _Document) -> None:
    """A placement's results bind nothing, so outside a placement they are a mistake."""
    if document.lower_bound is not None or all(b.offset is not None for b in document.buffers):
        return
    results = chain(
        ((f"Pool {p.name!r}", "size", p.size, "capacity") for p in document.pools),
        ((f"Buffer {b.id!r}", "pool", b.pool, "pools") for b in document.buffers),
        ((f"Buffer {b.id!r}", "offset", b.offset, "fixed_offset") for b in document.buffers),
    )
    for owner, key, value, meant in results:
        if value is not None:
            raise InputError(
                f"{path}: {owner} has the key {key!r}, which is a result and binds nothing. "
                f"Did you mean {meant!r}? If not, remove it."
            )


def _problem(path: str | os.PathLike[str], document: _Document, capacity: int | None) -> Problem:
    if capacity is not None and len(document.pools) != 1:
        raise InputError(
            f"{path} has {len(document.pools)} pools, so one capacity cannot apply. Give each its "
            "own in the file."
        )
    problem = msgspec.convert(document, Problem, from_attributes=True)
    if capacity is not None:
        problem = replace(problem, pools=(replace(problem.pools[0], capacity=capacity),))
    with within(path):
        validate(problem)
    return problem


def placement_document(problem: Problem, solution: Solution) -> dict[str, Any]:
    """The solution in `plan.json`'s form, with all of the problem, so that it can be judged."""
    pools = [
        {
            "name": pool.name,
            "kind": "workspace",
            "size": solution.sizes[pool.name],
            "capacity": pool.capacity,
            "lower_bound": solution.lower_bounds[pool.name],
            **_given_fields(pool),
        }
        for pool in problem.pools
    ]
    buffers = [
        {
            "id": buffer.id,
            "pool": solution.slots[buffer.id].pool,
            "offset": solution.slots[buffer.id].offset,
            "size": buffer.size,
            "scope": "global",
            **_given_fields(buffer),
        }
        for buffer in problem.buffers
    ]
    return {
        "format": 1,
        "lower_bound": solution.lower_bound,
        "pools": pools,
        "buffers": buffers,
        "ties": [_given_fields(tie) for tie in problem.ties],
        "overlaps": [_given_fields(overlap) for overlap in problem.overlaps],
    }


def read_text(path: Path) -> str:
    """The file's content as UTF-8, or InputError."""
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_FILE_BYTES + 1)
        if len(data) > _MOST_FILE_BYTES:
            raise InputError(f"{path} is past the limit of {_MOST_FILE_BYTES:,} bytes. Split it.")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} is not UTF-8 in line {line}. Save it as UTF-8.") from None


def _decode(path: str | os.PathLike[str], text: str, form: type[_Document]) -> _Document:
    def refuse_repeats(pairs: list[tuple[str, object]]) -> None:
        if len(dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise InputError(
                f"{path} repeats the key {key!r} in the object that starts with "
                f"{reprlib.repr(dict(pairs[:1]))}. Give it once."
            )

    with _explained(path, text):
        # Typed decoding stops at the first value that nests deeper than the schema does.
        document = msgspec.json.decode(text, type=form)
        # But it keeps only the last of a repeated key, which would drop a constraint.
        json.loads(text, object_pairs_hook=refuse_repeats, parse_int=str)
    return document


@contextmanager
def _explained(path: str | os.PathLike[str], text: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InputError(f"{path} nests too deeply to be a buffer problem.") from None
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not a buffer problem: {error}.{_key_hint(error)}") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is not valid JSON: {_by_line(error, text)}.") from None


def _by_line(error: msgspec.DecodeError, text: str) -> str:
    """The decoder counts bytes, which no editor shows."""
    fault = re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", str(error))
    if not fault:
        return str(error) if text.strip() else "it is empty"
    data, at = text.encode(), int(fault[2])
    line = data.count(b"\n", 0, at) + 1
    excerpt = data[at : at + _EXCERPT_BYTES].decode(errors="ignore").partition("\n")[0]
    return f"{fault[1]} in line {line}, at {excerpt.rstrip()!r}"


def _key_hint(error: msgspec.ValidationError) -> str:
    unknown = re.search(r"unknown field `([^`]*)`(?: - at `\S*\.(\w+)\[\d+\]`)?$", str(error))
    if not unknown:
        return ""
    keys = _ENTRIES.get(unknown[2] or "", _Document).__struct_fields__
    return suggestion(unknown[1], keys) or f" The known keys are {', '.join(keys)}."


def _given_fields(entry: Pool | Buffer | Tie | Overlap) -> dict[str, Any]:
    """The fields that differ from their defaults, as JSON would give them back."""
    values: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(entry))
    return {
        field.name: values[field.name]
        for field in fields(entry)
        if getattr(entry, field.name) != field.default
    }
