/* Quotients, remainders and powers of plain integers, with broadcasting. Results wrap. Returns 1
 * for a division by zero, as in a negative power of zero. The output may be either input.
 */
#include "common/plain.h"
#include "elementwise/broadcast.h"

typedef struct {
  snugfit_rows left, right, output;
  snugfit_nest nest;
  int32_t arithmetic; /* a snugfit_arithmetic */
  snugfit_plain type;
  snugfit_plain_limits limits;
} snugfit_divide_plain_params;

static inline uint64_t snugfit_power_plain(snugfit_plain type, int64_t base, int64_t exponent) {
  /* The reciprocal of any other base rounds to zero. */
  if (snugfit_is_less(type, exponent, 0) && base != 1 && base != -1) return 0;
  uint64_t power = 1, square = (uint64_t)base;
  for (uint64_t bits = (uint64_t)exponent; bits != 0; bits >>= 1, square *= square) {
    if (bits & 1) power *= square;
  }
  return power;
}

static inline uint64_t snugfit_quotient_plain(const snugfit_divide_plain_params *p, int64_t left,
                                              int64_t right) {
  const uint64_t x = (uint64_t)left, y = (uint64_t)right;
  const int x_negative = snugfit_is_less(p->type, left, 0);
  const int y_negative = snugfit_is_less(p->type, right, 0);
  uint64_t quotient = (x_negative ? 0 - x : x) / (y_negative ? 0 - y : y);
  if (x_negative != y_negative) {
    quotient = 0 - quotient;
    if (p->arithmetic != SNUGFIT_DIVIDE && quotient * y != x) --quotient;
  }
  return p->arithmetic == SNUGFIT_FLOOR_MODULO ? x - quotient * y : quotient;
}

static inline int snugfit_divide_plain_line(const snugfit_divide_plain_params *p, const void *a,
                                            const void *b, void *to) {
  const snugfit_axis axis = p->nest.axes[0];
  for (int32_t i = 0; i < axis.count; ++i) {
    const int64_t x = snugfit_load_plain(p->type, a, i * axis.steps[0]);
    const int64_t y = snugfit_load_plain(p->type, b, i * axis.steps[1]);
    if (p->arithmetic == SNUGFIT_POWER ? x == 0 && snugfit_is_less(p->type, y, 0) : y == 0)
      return 1;
    const uint64_t z = p->arithmetic == SNUGFIT_POWER ? snugfit_power_plain(p->type, x, y)
                                                      : snugfit_quotient_plain(p, x, y);
    snugfit_store_limited(p->type, to, i, z, &p->limits);
  }
  return 0;
}

SNUGFIT_DIVIDING_KERNEL(snugfit_divide_plain)
