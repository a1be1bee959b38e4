"""Counts of operations by kind, in which a kernel states its work for a core to price.

They add and scale like quantities: `turns * (2 * LOAD + MULTIPLY + BRANCH) + 20 * SCALAR`.
"""

from dataclasses import dataclass
from operator import add, mul


@dataclass(frozen=True, slots=True)
class Counts:
    """A number for each kind of operation. As a core's prices, what one of that kind costs."""

    scalar: float = 0  # any instruction of a 32-bit core that is not counted under another kind
    load: float = 0
    store: float = 0
    branch: float = 0
    multiply: float = 0  # of integers, with or without an addition
    real: float = 0  # a float32 addition, multiplication, comparison or conversion
    vector: float = 0  # arithmetic on a vector register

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
SCALAR = Counts(scalar=1)
LOAD = Counts(load=1)
STORE = Counts(store=1)
BRANCH = Counts(branch=1)
MULTIPLY = Counts(multiply=1)
REAL = Counts(real=1)
VECTOR = Counts(vector=1)
