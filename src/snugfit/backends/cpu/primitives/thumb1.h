/* The primitives for Arm's smallest cores, which have few registers and no conditional moves. */
#if defined(SNUGFIT_THUMB1) && !defined(SNUGFIT_SATURATES)
#define SNUGFIT_SATURATES 1

/* A number that fits takes no branch, and no register holds a bound. */
#define SNUGFIT_SATURATION(name, Type, highest)                  \
  SNUGFIT_INLINED Type name(int32_t x) {                         \
    if (SNUGFIT_RARELY((Type)x != x)) x = (x >> 31) ^ (highest); \
    return (Type)x;                                              \
  }
SNUGFIT_SATURATION(snugfit_saturate_int8, int8_t, INT8_MAX)
SNUGFIT_SATURATION(snugfit_saturate_uint8, uint8_t, UINT8_MAX)
SNUGFIT_SATURATION(snugfit_saturate_int16, int16_t, INT16_MAX)
#define snugfit_rectify_int16(x) snugfit_saturate_int16(snugfit_larger(x, 0))
#endif
