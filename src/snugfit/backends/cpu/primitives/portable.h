/* The primitives in plain C, for each group that no instruction set has supplied.
 *
 * `a` and `b` are vectors, which here have one lane, and `n` applies to every lane. An address
 * needs only its element's alignment, and no byte outside the lanes is touched. A kernel skips its
 * vector loop where one lane would only repeat its general loop.
 */

/* A mask selects the first `count` lanes, or all there are. `count` is at least the fewest. */
#ifndef SNUGFIT_S8_LANES
#define SNUGFIT_S8_LANES 1
#define SNUGFIT_S8_FEWEST 1
typedef int8_t snugfit_s8v;
typedef int snugfit_s8_mask;
#define snugfit_first_s8(count) 0
#define snugfit_load_s8(from, mask) ((void)(mask), *(from))
#define snugfit_store_s8(to, a, mask) ((void)(mask), *(to) = (a))
#define snugfit_splat_s8(n) (n)
#define snugfit_add_dot_s8(sum, a, b) ((sum) + (a) * (b)) /* of all lanes, to one int32 */
#endif

/* The products of all lanes with as many int8 weights go to one int32 sum. */
#ifndef SNUGFIT_S16_LANES
#define SNUGFIT_S16_LANES 1
typedef int16_t snugfit_s16v;
#define snugfit_load_s16(from) (*(from))
#define snugfit_add_dot_s16(sum, a, weights) ((sum) + (a) * *(weights))
#endif

#ifndef SNUGFIT_SATURATES
#define SNUGFIT_SATURATES 0 /* whether that is cheaper than any other clamp */
#define snugfit_saturate_int8(x) ((int8_t)snugfit_clamp(x, INT8_MIN, INT8_MAX))
#define snugfit_saturate_uint8(x) ((uint8_t)snugfit_clamp(x, 0, UINT8_MAX))
#define snugfit_saturate_int16(x) ((int16_t)snugfit_clamp(x, INT16_MIN, INT16_MAX))
#define snugfit_rectify_int16(x) ((int16_t)snugfit_clamp(x, 0, INT16_MAX))
#endif
