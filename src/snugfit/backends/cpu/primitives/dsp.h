/* The primitives in Arm's DSP extension, whose vectors are ordinary registers. */
#if defined(SNUGFIT_DSP) && !defined(SNUGFIT_S8_LANES)
#define SNUGFIT_S8_LANES 4
#define SNUGFIT_S8_FEWEST 4
typedef uint32_t snugfit_s8v;
typedef int snugfit_s8_mask;
#define snugfit_first_s8(count) 0
#define snugfit_load_s8(from, mask) ((void)(mask), snugfit_load_word(from))
#define snugfit_store_s8(to, a, mask) ((void)(mask), snugfit_store_word(to, a))
#define snugfit_splat_s8(n) (0x01010101u * (uint8_t)(n))

/* Not volatile, so that a vector which meets several others is widened once. */
SNUGFIT_INLINED int32_t snugfit_add_dot_s8(int32_t sum, uint32_t a, uint32_t b) {
  uint32_t a_even, a_odd, b_even, b_odd;
  __asm__("sxtb16 %0, %1" : "=r"(a_even) : "r"(a));
  __asm__("sxtb16 %0, %1, ror #8" : "=r"(a_odd) : "r"(a));
  __asm__("sxtb16 %0, %1" : "=r"(b_even) : "r"(b));
  __asm__("sxtb16 %0, %1, ror #8" : "=r"(b_odd) : "r"(b));
  __asm__("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(a_even), "r"(b_even));
  __asm__("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(a_odd), "r"(b_odd));
  return sum;
}
#endif

#if defined(SNUGFIT_DSP) && !defined(SNUGFIT_S16_LANES)
#define SNUGFIT_S16_LANES 4
typedef struct {
  uint32_t even, odd; /* paired as sxtb16 pairs the weights */
} snugfit_s16v;

SNUGFIT_INLINED snugfit_s16v snugfit_load_s16(const int16_t *from) {
  const uint32_t low = snugfit_load_word(from), high = snugfit_load_word(from + 2);
  snugfit_s16v a;
  __asm__ volatile("pkhbt %0, %1, %2, lsl #16" : "=r"(a.even) : "r"(low), "r"(high));
  __asm__ volatile("pkhtb %0, %2, %1, asr #16" : "=r"(a.odd) : "r"(low), "r"(high));
  return a;
}

SNUGFIT_INLINED int32_t snugfit_add_dot_s16(int32_t sum, snugfit_s16v a, const int8_t *weights) {
  const uint32_t word = snugfit_load_word(weights);
  uint32_t pair;
  __asm__ volatile("sxtb16 %0, %1" : "=r"(pair) : "r"(word));
  __asm__ volatile("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(a.even), "r"(pair));
  __asm__ volatile("sxtb16 %0, %1, ror #8" : "=r"(pair) : "r"(word));
  __asm__ volatile("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(a.odd), "r"(pair));
  return sum;
}
#endif

#if defined(SNUGFIT_DSP) && !defined(SNUGFIT_HAS_TOP_PRODUCT)
#define SNUGFIT_HAS_TOP_PRODUCT
SNUGFIT_INLINED int32_t snugfit_add_top_product_s32(int32_t sum, int32_t a, int32_t b) {
  __asm__("smmlar %0, %1, %2, %3" : "=r"(sum) : "r"(a), "r"(b), "r"(sum));
  return sum;
}

SNUGFIT_INLINED int32_t snugfit_top_product_s32(int32_t a, int32_t b) {
  __asm__("smmulr %0, %1, %2" : "=r"(a) : "r"(a), "r"(b));
  return a;
}
#endif
