"""Compresses a constant for expand_nibbles.c. Weights of four bits suit it in any layout."""

from collections.abc import Iterator

import numpy as np

from snugfit.backends.cpu.common.lane_counts import LaneCounts, lanes_of
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.weighted.compressed.constant import CompressedConstant, in_words
from snugfit.cores import Core
from snugfit.cores.counts import LOAD, LOAD_USE, LOOP, MIXED, SCALAR, STORE, VECTOR
from snugfit.ir.launch import Work
from snugfit.ir.tensor import Array

# What is added to a word of nibbles and then flipped: for signed bytes, for the DSP kernels' fused
# pairs, and for bytes that count from -128.
_FORMS = ((0x78787878, 0x80808080), (0x77F877F8, 0x80008000), (0x78787878, 0))
_HIGH_HALVES = np.uint32(0xF0F0F0F0)
_SHORTEST = 4  # words of a run that pays for its segment
_MOST = 0x7FFF  # in either count of a segment
_COPY_WORD = LOAD + LOAD_USE + STORE + SCALAR + LOOP
_EXPAND = LaneCounts(LOAD + 7 * SCALAR + 2 * STORE + LOOP, 10 * VECTOR + LOOP)


def encode_nibbles(core: Core, data: bytes) -> CompressedConstant:
    words = np.frombuffer(in_words(data), "<u4")

    def nibbles_of(form: tuple[int, int]) -> Array:
        return np.asarray((words ^ np.uint32(form[1])) - np.uint32(form[0]))

    add, flip = min(_FORMS, key=lambda form: np.count_nonzero(nibbles_of(form) & _HIGH_HALVES))
    nibbles, parts, done = nibbles_of((add, flip)), list[Array](), 0
    segments = list(_segments(nibbles & _HIGH_HALVES == 0))
    for plain, pairs in segments:
        start, end = done + plain, done + plain + 2 * pairs
        low, high = np.split(nibbles[start:end], 2)
        parts += np.array([plain | pairs << 16]), words[done:start], low | high << 4
        done = end
    counts = (20 + 18 * len(segments)) * MIXED + sum(plain for plain, _ in segments) * _COPY_WORD
    counts += sum(-(-pairs // lanes_of(core)) for _, pairs in segments) * _EXPAND.on(core)
    parameters = {"words": len(words), "add": add, "flip": flip - (flip >> 31 << 32)}
    function = kernel("expand_nibbles", parameters, Work(call=counts))
    return CompressedConstant(np.concatenate(parts).astype("<u4").tobytes(), function)


def _segments(fits: Array) -> Iterator[tuple[int, int]]:
    """How many plain words each has, and how many pairs of words that fit."""
    edges = np.flatnonzero(np.diff(fits, prepend=False, append=False)).reshape(-1, 2)
    runs = edges[edges[:, 1] - edges[:, 0] >= _SHORTEST].tolist()
    done = 0
    for start, stop in (*runs, (len(fits), len(fits))):
        plain, pairs = start - done, (stop - start) // 2
        done = start + 2 * pairs
        while plain > _MOST:
            yield _MOST, 0
            plain -= _MOST
        while plain or pairs:
            yield plain, min(pairs, _MOST)
            plain, pairs = 0, max(pairs - _MOST, 0)
