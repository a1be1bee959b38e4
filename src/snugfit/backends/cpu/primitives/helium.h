/* The primitives in Arm's Helium (MVE) vectors. */
#ifdef SNUGFIT_HELIUM
#define SNUGFIT_S8_LANES 16
#define SNUGFIT_S8_FEWEST 1
typedef int8x16_t snugfit_s8v;
typedef mve_pred16_t snugfit_s8_mask;
#define snugfit_first_s8(count) vctp8q((uint32_t)(count))
#define snugfit_load_s8(from, mask) vldrbq_z_s8(from, mask)
#define snugfit_store_s8(to, a, mask) vstrbq_p_s8(to, a, mask)
#define snugfit_splat_s8(n) vdupq_n_s8(n)
#define snugfit_add_dot_s8(sum, a, b) vmladavaq_s8(sum, a, b)

/* to[i] = table[from[i]], for all the lanes of an int8 vector. Plain C has no such primitive. */
#define SNUGFIT_HAS_LOOK_UP
#define snugfit_look_up_u8(to, table, from) \
  vstrbq_u8(to, vldrbq_gather_offset_u8(table, vldrbq_u8(from)))
#define snugfit_look_up_masked_u8(to, table, from, mask) \
  vstrbq_p_u8(to, vldrbq_gather_offset_u8(table, vldrbq_z_u8(from, mask)), mask)

#define SNUGFIT_S16_LANES 8
typedef int16x8_t snugfit_s16v;
#define snugfit_load_s16(from) vldrhq_s16(from)
#define snugfit_add_dot_s16(sum, a, weights) vmladavaq_s16(sum, a, vldrbq_s16(weights))

#endif
