"""A compressed constant."""

from dataclasses import dataclass

from snugfit.ir.launch import Kernel

WORD = 4


@dataclass(frozen=True)
class CompressedConstant:
    """The kernel takes the data, and writes the constant's bytes, padded to whole words."""

    data: bytes
    kernel: Kernel


def in_words(data: bytes) -> bytes:
    return data + bytes(-len(data) % WORD)
