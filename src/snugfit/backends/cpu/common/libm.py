"""What the functions of floats take that kernels build on the C library, as newlib has them."""

from snugfit.cores.counts import EXPONENTIAL

POWER = 3 * EXPONENTIAL
