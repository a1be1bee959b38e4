"""What the functions in exponential.h take, and the lanes of the vectors that they work on."""

from dataclasses import dataclass

from snugfit.cores import Core
from snugfit.cores.counts import MIXED, OVERLAPPED, REAL, REAL_DIVIDE, VECTOR, Counts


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


EXP = LaneCounts(20 * REAL + 10 * MIXED, 15 * VECTOR + 10 * OVERLAPPED)
LOGISTIC = LaneCounts(16 * REAL + REAL_DIVIDE + 11 * MIXED, 20 * VECTOR + 10 * OVERLAPPED)
TANH = LaneCounts(17 * REAL + REAL_DIVIDE + 4 * MIXED, 17 * VECTOR + 11 * OVERLAPPED)
