/* Vectors of int8, uint8 or int16 as they are stored, unless an instruction set has supplied them.
 *
 * A part of a vector is its first snugfit_part_lanes(count) lanes, when `count` are left and they
 * do not fill it. The others load as zeros.
 */
#ifndef SNUGFIT_PACKED_LANES
#define SNUGFIT_PACKED_LANES(type) 1
typedef int32_t snugfit_packed;
#define snugfit_part_lanes(count) 1
#define snugfit_first_packed(type, count) 1 /* the mask of a part */

#define snugfit_load_packed(type, from) snugfit_get(type, from)
#define snugfit_store_packed(type, to, a) snugfit_put(type, to, a)
#define snugfit_load_part_packed(type, from, mask) snugfit_get(type, from)
#define snugfit_store_part_packed(type, to, a, mask) snugfit_put(type, to, a)
#define snugfit_splat_packed(type, n) (n)
#define snugfit_max_packed(type, a, b) snugfit_larger(a, b)

/* Each joins the int32 n with all lanes, or with those of a part. */
#define snugfit_add_across_packed(type, n, a) ((n) + (a))
#define snugfit_max_across_packed(type, n, a) snugfit_larger(n, a)
#define snugfit_max_across_part_packed(type, n, a, mask) snugfit_larger(n, a)

/* Sums of int8 or uint8 in 16 bits, which wrap. An addend has a byte for each of their lanes. */
#define SNUGFIT_HALVES_LANES 1
typedef int32_t snugfit_halves;
#define snugfit_splat_halves(n) (n)
#define snugfit_load_addend(type, from) snugfit_get(type, from)
#define snugfit_load_part_addend(type, from, mask) snugfit_get(type, from)
#define snugfit_add_halves(type, sums, addend) ((sums) + (addend))
#define snugfit_store_halves(to, sums) snugfit_put(SNUGFIT_OF_INT16, to, sums)
/* With the mask of a part of int16. */
#define snugfit_store_part_halves(to, sums, mask) snugfit_put(SNUGFIT_OF_INT16, to, sums)
#endif
