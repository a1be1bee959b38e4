"""The envelope in which the driver takes a command stream."""

import struct
from dataclasses import dataclass

from snugfit.backends.ethosu.hardware import PRODUCTS
from snugfit.errors import InputError

# The first format is a list of actions, each a word with its code in the low byte.
_CONFIGURE, _RUN, _NOTHING = 1, 2, 5
# The second has fixed headers; these are the words at which its fields stand.
_ENTRY_TYPE, _ENTRY_LENGTH, _METADATA_LENGTH, _METADATA, _CONFIGURATION = 4, 5, 6, 7, 10


@dataclass(frozen=True)
class Payload:
    configuration: int  # of the NPU that the commands are for, as its register reads
    architecture: int  # likewise, its version
    commands: bytes

    @property
    def kind(self) -> str:
        product = self.configuration >> 28
        name = PRODUCTS[product] if product < len(PRODUCTS) else f"product-{product}"
        return f"{name}-{1 << (self.configuration & 0xF)}"

    def to_bytes(self) -> bytes:
        """Always in the first format, with the commands 32 bytes in.

        Older drivers know no other, and under the second, newer ones demand fast memory even
        for commands that never use it.
        """
        words = len(self.commands) // 4
        run = _RUN | words >> 16 << 8 | (words & 0xFFFF) << 16
        actions = (_CONFIGURE, self.configuration, self.architecture, *[_NOTHING] * 3, run)
        return b"COP1" + struct.pack("<7I", *actions) + self.commands

    @classmethod
    def parse(cls, data: bytes) -> "Payload":
        parser = {b"COP1": _first_format, b"COP2": _second_format}.get(data[:4])
        if parser is None:
            raise InputError("its commands lack the driver's COP1 or COP2 mark")
        try:
            return parser(data)
        except struct.error:
            raise InputError("its commands are cut short") from None


def _word(data: bytes, number: int) -> int:
    return int(struct.unpack_from("<I", data, 4 * number)[0])


def _words(data: bytes, first: int, count: int) -> bytes:
    return bytes(struct.unpack_from(f"{4 * count}s", data, 4 * first)[0])


def _first_format(data: bytes) -> Payload:
    position, configuration = 1, None
    while (action := _word(data, position)) & 0xFF in (_CONFIGURE, _NOTHING):
        if action & 0xFF == _CONFIGURE:
            configuration = _word(data, position + 1), _word(data, position + 2)
            position += 2
        position += 1
    count = (action >> 8 & 0xFF) << 16 | action >> 16
    if action & 0xFF != _RUN or configuration is None or 4 * (position + 1 + count) < len(data):
        raise InputError("it does not hold one configuration and then one command stream")
    return Payload(*configuration, _words(data, position + 1, count))


def _second_format(data: bytes) -> Payload:
    first = _METADATA + _word(data, _METADATA_LENGTH) // 4
    end = _METADATA_LENGTH + _word(data, _ENTRY_LENGTH) // 4
    known = _word(data, _ENTRY_TYPE) == 1 and _words(data, _METADATA, 1) == b"VEUM"
    if not known or 4 * end < len(data):
        raise InputError("it does not hold one command stream with Vela's metadata")
    configuration = _word(data, _CONFIGURATION), _word(data, _CONFIGURATION + 1)
    return Payload(*configuration, _words(data, first, end - first))
