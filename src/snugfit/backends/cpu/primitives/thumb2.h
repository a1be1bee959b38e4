/* The primitives in Thumb-2, which Arm's cores have from the Cortex-M3 up. */
#if defined(SNUGFIT_THUMB2) && !defined(SNUGFIT_SATURATES)
#define SNUGFIT_SATURATES 1
SNUGFIT_INLINED int8_t snugfit_saturate_int8(int32_t x) {
  __asm__("ssat %0, #8, %0" : "+r"(x));
  return (int8_t)x;
}

SNUGFIT_INLINED uint8_t snugfit_saturate_uint8(int32_t x) {
  __asm__("usat %0, #8, %0" : "+r"(x));
  return (uint8_t)x;
}

SNUGFIT_INLINED int16_t snugfit_saturate_int16(int32_t x) {
  __asm__("ssat %0, #16, %0" : "+r"(x));
  return (int16_t)x;
}

SNUGFIT_INLINED int16_t snugfit_rectify_int16(int32_t x) {
  __asm__("usat %0, #15, %0" : "+r"(x));
  return (int16_t)x;
}
#endif
