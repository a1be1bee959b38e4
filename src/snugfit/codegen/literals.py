"""Numbers, tables and bytes as C initialisers."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from snugfit.ir.launch import Parameter

_MOST_NUMBERS = 1 << 20
_DECIMALS = [f"{byte}," for byte in range(256)]
# Two question marks could begin a trigraph. Three octal digits end an escape, whatever follows.
_CHARACTERS = [
    chr(byte) if 32 <= byte < 127 and byte not in b'"?\\' else f"\\{byte:03o}"
    for byte in range(256)
]


def literal(value: Parameter) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f".{key} = {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Sequence):
        return "{" + (", ".join(map(literal, value)) or "0") + "}"
    if not isinstance(value, float | np.floating):
        return str(int(value))
    if math.isnan(value):
        return "NAN"
    if math.isinf(value):
        return "INFINITY" if value > 0 else "-INFINITY"
    # NumPy prints the shortest digits that read back as the same float.
    return f"{np.float32(value)!s}f"


def needs_string(size: int) -> bool:
    """Numbers suit every compiler, but cost GCC 130 bytes of memory each, ten times a string's."""
    return size > _MOST_NUMBERS


def byte_lines(data: bytes, terminated: bool = False) -> list[str]:
    """What stands between the braces of an array of bytes. C++ needs room for a string's final
    zero, so `terminated` data ends with one."""
    if not needs_string(len(data)):
        return list(_spelled(data, _DECIMALS, 32))
    return [f'"{line}"' for line in _spelled(data[:-1] if terminated else data, _CHARACTERS, 1000)]


def _spelled(data: bytes, spellings: Sequence[str], per_line: int) -> Iterator[str]:
    text = data.decode("latin-1")
    return (text[at : at + per_line].translate(spellings) for at in range(0, len(text), per_line))
