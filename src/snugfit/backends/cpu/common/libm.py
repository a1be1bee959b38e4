"""What the functions of floats take that kernels build on the C library, as newlib has them."""

from snugfit.cores.counts import EXPONENTIAL, MIXED, REAL, REAL_DIVIDE

LOGISTIC = EXPONENTIAL + REAL_DIVIDE + 3 * REAL
EXPM1 = REAL_DIVIDE + 24 * REAL + 60 * MIXED
TANH = EXPM1 + REAL_DIVIDE + 8 * REAL + 32 * MIXED
POWER = 3 * EXPONENTIAL
