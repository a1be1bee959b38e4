"""What all families of operations share."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Operation:
    """An operator's meaning. Each kind is a frozen dataclass of its attributes."""

    @property
    def keeps_order(self) -> bool:
        """Whether a backend's own operation passes values on by other ways than its outputs."""
        return False


@dataclass(frozen=True)
class Clamp:
    """A fused activation, as bounds on the real value."""

    low: float = -math.inf
    high: float = math.inf

    def then(self, other: "Clamp") -> "Clamp":
        """The one clamp that does this one and then the other."""
        return Clamp(*(min(max(bound, other.low), other.high) for bound in (self.low, self.high)))


UNCLAMPED = Clamp()
