"""Byte counts as people write them."""

import re
from fractions import Fraction

from snugfit.errors import InputError

MAX_SIZE = 1 << 62

_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_SIZE = re.compile(
    r"0x(?P<hex>[0-9a-f][0-9a-f_]{0,30})"
    r"|(?P<number>[0-9][0-9_]{0,30}(?:\.[0-9]{1,10})?)\s*(?:(?P<unit>[kmg])i?)?(?:b|bytes?)?"
)


def parse_size(size: str | int) -> int:
    """Read `65536`, `64K`, `64KiB`, `64 kB`, `1.5M` or `0x10000`. K is always 1024."""
    match = _SIZE.fullmatch(str(size).strip().lower())
    if match is None:
        raise InputError(f"{size!r} is not a size; write it as 65536, 64K, 64KiB or 0x10000")
    if match["hex"]:
        value = Fraction(int(match["hex"].replace("_", ""), 16))
    else:
        value = Fraction(match["number"].replace("_", "")) * _UNITS[match["unit"] or ""]
    # "64.000" is sixty-four thousand in much of the world, so a point needs a unit.
    if value.denominator != 1 or ("." in match[0] and not match["unit"]):
        raise InputError(f"{size!r} is not a whole number of bytes; write it without a point")
    if value > MAX_SIZE:
        raise InputError(f"{size!r} is larger than the limit of 2^62 bytes")
    return int(value)


def align_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment
