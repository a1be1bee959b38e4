"""Reads a board from a TOML file. `docs/boards.md` lists the keys."""

import difflib
import re
import reprlib
import tomllib
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from snugfit.board.model import Board, Device, Pool, PoolKind, Speed, canonical
from snugfit.errors import InputError, within
from snugfit.sizes import MAX_SIZE, parse_size

FORMAT = 1
MAX_FILE_BYTES = 64 * 1024
# tomllib's time and memory are quadratic in the parts of a dotted key, which one line bounds.
MAX_LINE_LENGTH = 1000

_T = TypeVar("_T")
_Reader = Callable[[object], Any]
_KIND = re.compile(r"[a-z0-9][a-z0-9.+-]{0,63}")


def read_board(path: Path) -> Board:
    """Raises `InputError`, naming the line or the key, if the file does not describe a board."""
    with within(f"board file {str(path)!r}"):
        return _board(_parse(_read_text(path)))


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES} bytes")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from error


def _parse(text: str) -> dict[str, Any]:
    for number, line in enumerate(text.split("\n"), 1):
        if len(line.removesuffix("\r")) > MAX_LINE_LENGTH:
            raise InputError(f"line {number} is over the limit of {MAX_LINE_LENGTH} characters")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"it is not valid TOML: {error}; {_remedy(text, error)}") from error
    except RecursionError as error:
        raise InputError("it nests too deeply; a key's list or table holds plain values") from error


def _remedy(text: str, error: tomllib.TOMLDecodeError) -> str:
    """Text from a web page has spaces and quotes that only look like the plain ones."""
    if place := re.search(r"at line (\d+), column (\d+)", str(error)):
        line, column = (int(number) - 1 for number in place.groups())
        found = text.split("\n")[line][column : column + 1]
        if not found.isascii():
            return f"type a plain character instead of the {unicodedata.name(found, ascii(found))}"
    return 'write tables as [[workspace_pool]], and values as capacity = "64K" or external = true'


def _board(document: dict[str, Any]) -> Board:
    # A file that was emptied by accident must not quietly lift every capacity.
    if not document:
        raise InputError("it is empty; add a [[device]] or a [[workspace_pool]], or leave it out")
    tables = dict.fromkeys(("device", "workspace_pool", "constant_pool"), _tables)
    parts = _read_table(document, {"format": _format, **tables})

    def each(key: str, read: Callable[[dict[str, Any]], _T]) -> tuple[_T, ...]:
        entries = []
        for number, table in enumerate(parts.get(key, ()), 1):
            with within(f"[[{key}]] number {number}"):
                entries.append(read(table))
        return tuple(entries)

    default = Board()
    devices = each("device", _device) or default.devices
    names = {canonical(device.name): device.name for device in devices}
    return Board(
        devices,
        each("workspace_pool", partial(_pool, PoolKind.WORKSPACE, names))
        or default.workspace_pools,
        each("constant_pool", partial(_pool, PoolKind.CONSTANT, names)) or default.constant_pools,
    )


def _device(table: dict[str, Any]) -> Device:
    readers: dict[str, _Reader] = {
        "name": _text,
        "kind": _kind,
        "properties": _properties,
        "clock_hz": _rate,
    }
    return Device(**_read_table(table, readers, required=("name", "kind")))


def _properties(value: object) -> tuple[tuple[str, int | str], ...]:
    def plain(each: object) -> int | str:
        if not isinstance(each, int | str):
            raise _expected("a whole number, true, false or text in quotes", each)
        return canonical(each) if isinstance(each, str) else each

    if not isinstance(value, dict):
        raise _expected("a table, under the heading [device.properties]", value)
    return tuple(_read_table(value, dict.fromkeys(map(canonical, value), plain)).items())


def _pool(kind: PoolKind, device_names: Mapping[str, str], table: dict[str, Any]) -> Pool:
    """`device_names` leads from a device's canonical name to the one that it was declared with."""

    def devices(value: object) -> tuple[str, ...]:
        spellings = map(_text, value if isinstance(value, list) else [value])
        names = (device_names[_known("device", each, device_names)] for each in spellings)
        return tuple(dict.fromkeys(names))

    def bursts(value: object) -> tuple[tuple[str, int], ...]:
        if not isinstance(value, dict):
            raise _expected("a size for each device, as in { cpu = 32 }", value)
        sizes = _read_table(value, dict.fromkeys(device_names, _size), what="device")
        return tuple((device_names[key], size) for key, size in sizes.items())

    readers: dict[str, _Reader] = {
        "name": _text,
        "capacity": _size,
        "devices": devices,
        "alignment": _size,
        "section": _text,
        "region": _text,
        "zephyr_region": _text,
        "io": _flag,
        "overflow": _flag,
        "external": _flag,
        "reserved": _flag,
        "device_memory": _flag,
        "clock_hz": _rate,
        "read_bandwidth": _rate,
        "write_bandwidth": _rate,
        "read_latency": _cycles,
        "write_latency": _cycles,
        "burst_bytes": bursts,
        "cache_bytes": _size,
        "code_cache_bytes": _size,
    }
    values = _read_table(table, readers, required=("name",))
    speed = {field.name: values.pop(field.name) for field in fields(Speed) if field.name in values}
    return Pool(kind=kind, speed=Speed(**speed), **values)


def _read_table(
    table: dict[str, Any],
    readers: Mapping[str, _Reader],
    required: Sequence[str] = (),
    what: str = "key",
) -> dict[str, Any]:
    """Each value as its key's reader returns it, under the key's canonical spelling."""
    values: dict[str, Any] = {}
    for spelling, value in table.items():
        key = _known(what, spelling, readers)
        # Merging two spellings of a list of tables would lose their order, which is preference.
        if key in values:
            raise InputError(f"{key!r} is also spelled {spelling!r}; spell it one way")
        with within(f"key {spelling!r}"):
            values[key] = readers[key](value)
    for key in required:
        if key not in values:
            raise InputError(f'key {key!r} is missing; add {key} = "..."')
    return values


def _known(what: str, spelling: str, known: Mapping[str, object]) -> str:
    name = canonical(spelling)
    if name in known:
        return name
    nearest = difflib.get_close_matches(name, known, n=1)
    remedy = f"did you mean {nearest[0]!r}?" if nearest else f"use one of {', '.join(known)}"
    raise InputError(f"unknown {what} {reprlib.repr(spelling)}; {remedy}")


def _format(value: object) -> int:
    if type(value) is not int or value != FORMAT:
        raise _expected(f"the number {FORMAT}, the only format that this Snugfit reads", value)
    return value


def _tables(value: object) -> list[Any]:
    tables = value if isinstance(value, list) else [value]
    if not tables or not all(isinstance(table, dict) for table in tables):
        raise _expected("one or more tables, each under a heading in [[ ]]", value)
    return tables


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise _expected("text in quotes", value)
    return value.strip()


def _kind(value: object) -> str:
    kind = re.sub(r"[\s_]+", "-", _text(value).lower())
    if not _KIND.fullmatch(kind):
        raise _expected('a kind of device, as in "cortex-m4"', value)
    return kind


def _size(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise _expected('a size, as in 65536 or "64K"', value)
    return parse_size(value)


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise _expected("true or false, without quotes", value)
    return value


def _rate(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= MAX_SIZE:
        raise _expected("a number above 0 and up to 2^62, without quotes", value)
    return float(value)


def _cycles(value: object) -> int:
    if type(value) is not int or not 0 <= value <= MAX_SIZE:
        raise _expected("a whole number of cycles from 0 to 2^62, without quotes", value)
    return value


def _expected(what: str, value: object) -> InputError:
    return InputError(f"expected {what}, but found {reprlib.repr(value)}")
