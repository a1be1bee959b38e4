"""Stores a candidate's constants compressed, and expands each just before the call that reads it.

It works on the kernel's own layout of the weights, so every kernel serves compressed layers.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from snugfit.backends.cpu.staging import reading_copies
from snugfit.backends.cpu.weighted.compressed.constant import WORD
from snugfit.backends.cpu.weighted.compressed.indices import encode_indices
from snugfit.backends.cpu.weighted.compressed.nibbles import encode_nibbles
from snugfit.cores import Core
from snugfit.ir.buffer import Access, Buffer, BufferKind, Operand
from snugfit.ir.launch import Candidate, Launch
from snugfit.ir.tensor import Tensor
from snugfit.sizes import align_up

_CALL_BYTES = 32  # of flash, for one more launch and its table
_WORTH_NIBBLES = 2 / 3  # of what indices would save, since those are slower to expand
_WORTH_SHARE, _WORTH_BYTES = 0.2, 2048  # of a layer's flash: saving either is worth its scratch


def expanding(core: Core, weights: Tensor, candidate: Candidate) -> Candidate:
    expand = partial(_expansion, core, weights.dtype.size)
    return replace(candidate, launches=tuple(reading_copies(candidate.launches, expand)))


def is_worth_expanding(core: Core, weights: Tensor, candidate: Candidate) -> bool:
    """A table for each channel of a shallow layer, for one, takes most of what its indices save."""
    plain, left = map(_constant_bytes, (candidate, expanding(core, weights, candidate)))
    return plain - left >= min(_WORTH_SHARE * plain, _WORTH_BYTES)


def _constant_bytes(candidate: Candidate) -> int:
    return sum(len(each.data or b"") for each in {operand.buffer for operand in candidate.operands})


def _expansion(core: Core, unit: int, user: Launch, operand: Operand) -> Launch | None:
    """None for an operand that compressing would not make smaller."""
    plain = operand.buffer
    if plain.data is None or operand.extent < len(plain.data) or operand.extent <= _CALL_BYTES:
        return None
    layout = np.ascontiguousarray(plain.tensor.data if plain.tensor else plain.layout)
    nibbles, indices = encode_nibbles(core, plain.data), encode_indices(layout, unit)
    savings = [len(plain.data) - len(each.data) for each in (nibbles, indices)]
    chosen = nibbles if savings[0] >= _WORTH_NIBBLES * savings[1] else indices
    if len(chosen.data) + _CALL_BYTES >= len(plain.data):
        return None
    stored = Buffer(plain.name, len(chosen.data), WORD, BufferKind.CONSTANT, chosen.data)
    size, alignment = align_up(len(plain.data), WORD), max(plain.alignment, WORD)
    expanded = Buffer(f"{plain.name}:expanded", size, alignment, BufferKind.SCRATCH)
    each_call = partial(Operand, alignment=WORD, passes=0, passes_per_call=1)
    operands = (
        each_call("compressed", stored, Access.READ),
        each_call("expanded", expanded, Access.WRITE),
    )
    return replace(user, kernel=chosen.kernel, operands=operands, why_general="")
