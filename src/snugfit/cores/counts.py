"""Counts of operations by kind, in which a kernel states its work for a core to price.

They add and scale like quantities: `turns * (2 * LOAD + MULTIPLY + BRANCH) + 20 * MIXED`.
"""

from dataclasses import dataclass
from operator import add, mul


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
    multiply: float = 0  # of integers, with or without an addition
    real: float = 0  # a float32 addition, multiplication, comparison or conversion
    vector: float = 0  # an instruction on vector registers, a load or store too
    overlapped: float = 0  # any instruction that issues while a vector one holds another pipe

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(add, self._values(), other._values()))

    def __mul__(self, factor: float) -> "Counts":
        return Counts(*(value * factor for value in self._values()))

    __rmul__ = __mul__

    def at(self, prices: "Counts") -> float:
        return float(sum(map(mul, self._values(), prices._values())))

    def _values(self) -> list[float]:
        return [getattr(self, kind) for kind in self.__slots__]


NOTHING = Counts()
MIXED = Counts(mixed=1)
SCALAR = Counts(scalar=1)
LOAD = Counts(load=1)
CHAINED_LOAD = Counts(chained_load=1)
FURTHER_WORD = Counts(further_word=1)
STORE = Counts(store=1)
BRANCH = Counts(branch=1)
MULTIPLY = Counts(multiply=1)
REAL = Counts(real=1)
VECTOR = Counts(vector=1)
OVERLAPPED = Counts(overlapped=1)
