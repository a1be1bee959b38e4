/* Complex numbers whose parts are fractions in int16 or int32, as the constant `type` says.
 *
 * Sums wrap, and products round to the nearest, halves upward. Arm's DSP extension keeps both parts
 * of int16 in `re`. Without it, such parts are wrapped only where their upper bits would matter.
 */
#ifndef SNUGFIT_FIXED_COMPLEX_H
#define SNUGFIT_FIXED_COMPLEX_H

#include "primitives/primitives.h"

typedef struct {
  int32_t re, im;
} snugfit_fixed;

/* Returns what one instruction makes of packed parts. */
#ifdef SNUGFIT_DSP
#define snugfit_fixed_is_packed(type) ((type) == SNUGFIT_OF_INT16)
#define SNUGFIT_FIXED_IF_PACKED(type, instruction, a, b)                    \
  if (snugfit_fixed_is_packed(type)) {                                      \
    __asm__(instruction " %0, %1, %2" : "=r"(a.re) : "r"(a.re), "r"(b.re)); \
    return a;                                                               \
  }
#else
#define snugfit_fixed_is_packed(type) 0
#define SNUGFIT_FIXED_IF_PACKED(type, instruction, a, b) (void)(type);
#endif

#define snugfit_fixed_size(type) (2 * snugfit_size_of(type))

SNUGFIT_INLINED snugfit_fixed snugfit_fixed_real(snugfit_element type, int32_t x) {
  return (snugfit_fixed){snugfit_fixed_is_packed(type) ? (uint16_t)x : x, ((void)type, 0)};
}

SNUGFIT_INLINED snugfit_fixed snugfit_fixed_load(snugfit_element type, const uint8_t *from) {
  if (snugfit_fixed_is_packed(type)) return (snugfit_fixed){(int32_t)snugfit_load_word(from), 0};
  return (snugfit_fixed){snugfit_get(type, from), snugfit_get(type, from + snugfit_size_of(type))};
}

SNUGFIT_INLINED void snugfit_fixed_store(snugfit_element type, uint8_t *to, snugfit_fixed a) {
  if (snugfit_fixed_is_packed(type)) {
    snugfit_store_word(to, (uint32_t)a.re);
  } else {
    snugfit_put(type, to, a.re), snugfit_put(type, to + snugfit_size_of(type), a.im);
  }
}

SNUGFIT_INLINED int32_t snugfit_fixed_wrap(snugfit_element type, int32_t x) {
  return type == SNUGFIT_OF_INT16 ? (int16_t)x : x;
}

#define SNUGFIT_FIXED_OPERATION(name, instruction, real, imaginary)                            \
  SNUGFIT_INLINED snugfit_fixed name(snugfit_element type, snugfit_fixed a, snugfit_fixed b) { \
    SNUGFIT_FIXED_IF_PACKED(type, instruction, a, b)                                           \
    return (snugfit_fixed){real, imaginary};                                                   \
  }
#define SNUGFIT_FIXED_SUM(x, sign, y) ((int32_t)((uint32_t)(x)sign(uint32_t)(y)))
#define SNUGFIT_FIXED_HALF(x, sign, y) \
  (SNUGFIT_FIXED_SUM(snugfit_fixed_wrap(type, x), sign, snugfit_fixed_wrap(type, y)) >> 1)

/* a + b, a - b, a + ib and a - ib. */
SNUGFIT_FIXED_OPERATION(snugfit_fixed_add, "sadd16", SNUGFIT_FIXED_SUM(a.re, +, b.re),
                        SNUGFIT_FIXED_SUM(a.im, +, b.im))
SNUGFIT_FIXED_OPERATION(snugfit_fixed_sub, "ssub16", SNUGFIT_FIXED_SUM(a.re, -, b.re),
                        SNUGFIT_FIXED_SUM(a.im, -, b.im))
SNUGFIT_FIXED_OPERATION(snugfit_fixed_add_turned, "sasx", SNUGFIT_FIXED_SUM(a.re, -, b.im),
                        SNUGFIT_FIXED_SUM(a.im, +, b.re))
SNUGFIT_FIXED_OPERATION(snugfit_fixed_sub_turned, "ssax", SNUGFIT_FIXED_SUM(a.re, +, b.im),
                        SNUGFIT_FIXED_SUM(a.im, -, b.re))
/* (a + b) / 2 and (a - b) / 2, rounded down. The sum has 32 bits in either type. */
SNUGFIT_FIXED_OPERATION(snugfit_fixed_half_add, "shadd16", SNUGFIT_FIXED_HALF(a.re, +, b.re),
                        SNUGFIT_FIXED_HALF(a.im, +, b.im))
SNUGFIT_FIXED_OPERATION(snugfit_fixed_half_sub, "shsub16", SNUGFIT_FIXED_HALF(a.re, -, b.re),
                        SNUGFIT_FIXED_HALF(a.im, -, b.im))
/* The real part of a, and the imaginary part of b. */
SNUGFIT_FIXED_OPERATION(snugfit_fixed_mix, "pkhbt", a.re, b.im)

SNUGFIT_INLINED snugfit_fixed snugfit_fixed_conjugate(snugfit_element type, snugfit_fixed a) {
  a = snugfit_fixed_mix(type, a, snugfit_fixed_sub(type, snugfit_fixed_real(type, 0), a));
  return (snugfit_fixed){a.re, snugfit_fixed_wrap(type, a.im)};
}

/* a * b + c * d, where (b, d) is within the unit circle, so that the sum cannot overflow. */
SNUGFIT_INLINED int32_t snugfit_fixed_dot(snugfit_element type, int32_t a, int32_t b, int32_t c,
                                          int32_t d) {
  if (type == SNUGFIT_OF_INT16) return (a * b + c * d + (1 << 14)) >> 15;
  return (int32_t)(((int64_t)a * b + (int64_t)c * d + (1 << 30)) >> 31);
}

/* a * w, where a needs no wrapping and w is within the unit circle. */
SNUGFIT_INLINED snugfit_fixed snugfit_fixed_multiply(snugfit_element type, snugfit_fixed a,
                                                     snugfit_fixed w) {
#ifdef SNUGFIT_DSP
  if (snugfit_fixed_is_packed(type)) {
    int32_t re;
    __asm__(
        "smlsd %1, %0, %2, %3\n\tsmladx %0, %0, %2, %3\n\t"
        "lsl %0, %0, #1\n\tpkhtb %0, %0, %1, asr #15"
        : "+r"(a.re), "=&r"(re)
        : "r"(w.re), "r"(1 << 14));
    return a;
  }
#endif
  return (snugfit_fixed){snugfit_fixed_dot(type, a.re, w.re, a.im, -w.im),
                         snugfit_fixed_dot(type, a.re, w.im, a.im, w.re)};
}

SNUGFIT_INLINED snugfit_fixed snugfit_fixed_times(snugfit_element type, snugfit_fixed a,
                                                  int32_t real) {
  return snugfit_fixed_multiply(type, a, snugfit_fixed_real(type, real));
}

/* a / n for a constant n above 1: the product with the type's largest value over n. */
SNUGFIT_INLINED snugfit_fixed snugfit_fixed_divide(snugfit_element type, snugfit_fixed a, int n) {
  const int32_t factor = (type == SNUGFIT_OF_INT16 ? INT16_MAX : INT32_MAX) / n;
#ifdef SNUGFIT_DSP
  /* Twice the factor leaves each result in the top half of its product. */
  if (type == SNUGFIT_OF_INT32) {
    __asm__("smmulr %0, %0, %1" : "+r"(a.re) : "r"(2 * factor));
    __asm__("smmulr %0, %0, %1" : "+r"(a.im) : "r"(2 * factor));
  } else {
    int32_t re;
    __asm__("smlabb %1, %0, %2, %3\n\tsmlatb %0, %0, %2, %3\n\tpkhtb %0, %0, %1, asr #16"
            : "+r"(a.re), "=&r"(re)
            : "r"(2 * factor), "r"(1 << 15));
  }
  return a;
#else
  return snugfit_fixed_times(type, a, factor);
#endif
}

#endif
