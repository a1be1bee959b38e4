"""Counts for formulas that are written in the primitives, on cores with and without vectors."""

from dataclasses import dataclass

from snugfit.cores import Core
from snugfit.cores.counts import Counts


def lanes_of(core: Core) -> int:
    """SNUGFIT_S32_LANES, which is also SNUGFIT_F32_LANES."""
    return core.vector_bytes // 4 or 1


@dataclass(frozen=True)
class LaneCounts:
    """The operations for one vector of 32-bit lanes: in plain C, and with vector instructions."""

    single: Counts
    vector: Counts

    def __add__(self, other: "LaneCounts") -> "LaneCounts":
        return LaneCounts(self.single + other.single, self.vector + other.vector)

    def on(self, core: Core) -> Counts:
        return self.vector if core.vector_bytes else self.single
