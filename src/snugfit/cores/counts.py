"""Counts of operations by kind, in which a kernel states its work for a core to price.

They add and scale like quantities: `turns * (2 * LOAD + MULTIPLY + LOOP) + 20 * MIXED`.
"""

from dataclasses import dataclass
from operator import add, attrgetter, mul


@dataclass(frozen=True, slots=True)
class Counts:
    """A number for each kind of operation. As a core's prices, what one of that kind costs."""

    mixed: float = 0  # an average instruction of compiled C, where kinds are not told apart
    scalar: float = 0  # simple arithmetic on general registers, or a branch that is not taken
    load: float = 0
    chained_load: float = 0  # straight after another load, and independent of it
    further_word: float = 0  # that one load or store moves beyond its first
    store: float = 0
    branch: float = 0  # taken
    loop: float = 0  # the comparison and branch that end a turn of a simple innermost loop
    load_use: float = 0  # no instruction, but the wait of one that needs the load just before it
    multiply: float = 0  # of integers, with or without an addition
    long_multiply: float = 0  # to 64 bits
    divide: float = 0  # of 32-bit integers
    real: float = 0  # a float32 addition, multiplication, comparison or conversion
    real_divide: float = 0  # or a square root
    exponential: float = 0  # a call of the C library's expf, or of its logf, sinf or cosf
    vector: float = 0  # an instruction on vector registers, a load or store too
    overlapped: float = 0  # any instruction that issues while a vector one holds another pipe

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(add, _values(self), _values(other)))

    def __mul__(self, factor: float) -> "Counts":
        return Counts(*(value * factor for value in _values(self)))

    __rmul__ = __mul__

    def at(self, prices: "Counts") -> float:
        return float(sum(map(mul, _values(self), _values(prices))))


_values = attrgetter(*Counts.__slots__)

NOTHING = Counts()
MIXED = Counts(mixed=1)
SCALAR = Counts(scalar=1)
LOAD = Counts(load=1)
CHAINED_LOAD = Counts(chained_load=1)
FURTHER_WORD = Counts(further_word=1)
STORE = Counts(store=1)
BRANCH = Counts(branch=1)
LOOP = Counts(loop=1)
LOAD_USE = Counts(load_use=1)
MULTIPLY = Counts(multiply=1)
LONG_MULTIPLY = Counts(long_multiply=1)
DIVIDE = Counts(divide=1)
REAL = Counts(real=1)
REAL_DIVIDE = Counts(real_divide=1)
EXPONENTIAL = Counts(exponential=1)
VECTOR = Counts(vector=1)
OVERLAPPED = Counts(overlapped=1)


def loads(count: int) -> Counts:
    """One straight after another."""
    return LOAD + (count - 1) * CHAINED_LOAD
