"""What the functions in exponential.h take."""

from snugfit.backends.cpu.common.lane_counts import LaneCounts
from snugfit.cores.counts import MIXED, OVERLAPPED, REAL, REAL_DIVIDE, VECTOR

EXP = LaneCounts(20 * REAL + 10 * MIXED, 15 * VECTOR + 10 * OVERLAPPED)
LOGISTIC = LaneCounts(16 * REAL + REAL_DIVIDE + 11 * MIXED, 20 * VECTOR + 10 * OVERLAPPED)
TANH = LaneCounts(17 * REAL + REAL_DIVIDE + 4 * MIXED, 17 * VECTOR + 11 * OVERLAPPED)
