/* All output channels of pixels whose inputs are adjacent, four channels at a time.
 *
 * `filters` holds, for each block of up to four channels: [vector][channel][16] weights and their
 * snugfit_scales. The first vector meets only the first `head` inputs.
 */
#ifndef SNUGFIT_HELIUM_PRODUCTS_H
#define SNUGFIT_HELIUM_PRODUCTS_H

#include "weighted/helium.h"

typedef struct {
  int32_t head;    /* 1 to 16 inputs */
  int32_t vectors; /* of 16 inputs, after the head */
  int32_t channels;
  snugfit_helium_finish finish;
} snugfit_helium_products;

/* One pixel's inputs. */
typedef struct {
  snugfit_bytes head;
  const int8_t *rest;
} snugfit_helium_pixel;

SNUGFIT_INLINED snugfit_helium_pixel snugfit_helium_pixel_at(const snugfit_helium_products *p,
                                                             const int8_t *values) {
  const snugfit_helium_pixel pixel = {snugfit_load_some(values, p->head), values + p->head};
  return pixel;
}

/* A block's sums for one pixel: 9 instructions for 64 products, with the sums in four scalar
 * registers. A short block sums what follows it in its spare lanes. */
SNUGFIT_INLINED snugfit_words snugfit_helium_sum_one(snugfit_helium_pixel pixel, int32_t vectors,
                                                     int32_t lanes, const int8_t **filters) {
  uint32_t a = snugfit_dot(pixel.head, snugfit_take_bytes(filters));
  uint32_t b = snugfit_dot(pixel.head, snugfit_take_bytes(filters));
  uint32_t c = snugfit_dot(pixel.head, snugfit_take_bytes(filters));
  uint32_t d = snugfit_dot(pixel.head, snugfit_take_bytes(filters));
  *filters -= 16 * (4 - lanes);
  for (; vectors > 0; --vectors) {
    const snugfit_bytes values = snugfit_take_bytes(&pixel.rest);
    a = snugfit_add_dot(a, values, snugfit_take_bytes(filters));
    b = snugfit_add_dot(b, values, snugfit_take_bytes(filters));
    c = snugfit_add_dot(c, values, snugfit_take_bytes(filters));
    d = snugfit_add_dot(d, values, snugfit_take_bytes(filters));
    *filters -= 16 * (4 - lanes);
  }
  return snugfit_join_words(a, b, c, d);
}

/* A full block's sums for two pixels: 14 instructions for 128 products. Only even registers can
 * accumulate and this needs all eight, which GCC does not manage without spilling. */
SNUGFIT_INLINED void snugfit_helium_sum_two(snugfit_helium_pixel a, snugfit_helium_pixel b,
                                            const int8_t *a_end, const int8_t **filters,
                                            snugfit_words sums[2]) {
#if defined(SNUGFIT_HELIUM) && defined(__GNUC__) && defined(__OPTIMIZE__)
  /* clang-format off */
#define SNUGFIT_DOT_CHANNEL(instruction, a, b, sum_a, sum_b) \
  "vldrb.8 q0, [%[filters]], #16\n"                   \
  instruction " " sum_a ", %q[" a "], q0\n"           \
  instruction " " sum_b ", %q[" b "], q0\n"
#define SNUGFIT_DOT_BLOCK(instruction, a, b)       \
  SNUGFIT_DOT_CHANNEL(instruction, a, b, "r0", "r8")  \
  SNUGFIT_DOT_CHANNEL(instruction, a, b, "r2", "r10") \
  SNUGFIT_DOT_CHANNEL(instruction, a, b, "r4", "r12") \
  SNUGFIT_DOT_CHANNEL(instruction, a, b, "r6", "lr")
  __asm__ volatile(
      SNUGFIT_DOT_BLOCK("vmladav.s8", "head_a", "head_b")
      "cmp %[rest_a], %[end]\n"
      "beq 2f\n"
      "1: vldrb.8 %q[a], [%[rest_a]], #16\n"
      "vldrb.8 %q[b], [%[rest_b]], #16\n"
      SNUGFIT_DOT_BLOCK("vmladava.s8", "a", "b")
      "cmp %[rest_a], %[end]\n"
      "bne 1b\n"
      "2: vmov %q[a][2], %q[a][0], r0, r4\n"
      "vmov %q[a][3], %q[a][1], r2, r6\n"
      "vmov %q[b][2], %q[b][0], r8, r12\n"
      "vmov %q[b][3], %q[b][1], r10, lr"
      : [a] "=&w"(sums[0]), [b] "=&w"(sums[1]), [filters] "+&r"(*filters),
        [rest_a] "+&r"(a.rest), [rest_b] "+&r"(b.rest)
      : [head_a] "w"(a.head), [head_b] "w"(b.head), [end] "r"(a_end)
      : "r0", "r2", "r4", "r6", "r8", "r10", "r12", "lr", "d0", "d1", "cc", "memory");
  /* clang-format on */
#else
  const int32_t vectors = (int32_t)(a_end - a.rest) / 16;
  const int8_t *again = *filters;
  sums[0] = snugfit_helium_sum_one(a, vectors, 4, filters);
  sums[1] = snugfit_helium_sum_one(b, vectors, 4, &again);
#endif
}

SNUGFIT_INLINED void snugfit_helium_block_of_one(int shortcut, int32_t lanes, int32_t vectors,
                                                 const snugfit_range *range,
                                                 snugfit_helium_pixel pixel, const int8_t **filters,
                                                 int8_t **results) {
  const snugfit_words sums = snugfit_helium_sum_one(pixel, vectors, lanes, filters);
  const snugfit_words scaled = snugfit_scale_words(sums, snugfit_take_scales(filters), shortcut);
  snugfit_put_four(results, scaled, lanes, shortcut, range);
}

SNUGFIT_INLINED void snugfit_helium_block_of_two(int shortcut, const snugfit_range *range,
                                                 const snugfit_helium_pixel pixels[2],
                                                 const int8_t *end, const int8_t **filters,
                                                 int8_t *results[2]) {
  snugfit_words sums[2];
  snugfit_helium_sum_two(pixels[0], pixels[1], end, filters, sums);
  const snugfit_scales scales = snugfit_take_scales(filters);
  sums[0] = snugfit_scale_words(sums[0], scales, shortcut);
  sums[1] = snugfit_scale_words(sums[1], scales, shortcut);
  snugfit_put_four(&results[0], sums[0], 4, shortcut, range);
  snugfit_put_four(&results[1], sums[1], 4, shortcut, range);
}

/* The last `channels` of one pixel. */
SNUGFIT_OUTLINED void snugfit_helium_multiply_one(const snugfit_helium_products *p,
                                                  const int8_t *filters, const int8_t *values,
                                                  int8_t *results, int32_t channels) {
  const snugfit_helium_pixel pixel = snugfit_helium_pixel_at(p, values);
  const snugfit_range range = p->finish.range;
  const int32_t vectors = p->vectors, lanes = channels & 3;
  const int8_t *const end = results + channels - lanes;
  if (p->finish.shortcut) {
    while (results != end) {
      snugfit_helium_block_of_one(1, 4, vectors, &range, pixel, &filters, &results);
    }
  } else {
    while (results != end) {
      snugfit_helium_block_of_one(0, 4, vectors, &range, pixel, &filters, &results);
    }
  }
  if (lanes) snugfit_helium_block_of_one(0, lanes, vectors, &range, pixel, &filters, &results);
}

SNUGFIT_OUTLINED void snugfit_helium_multiply_two(const snugfit_helium_products *p,
                                                  const int8_t *filters, const int8_t *values_a,
                                                  int8_t *results_a, const int8_t *values_b,
                                                  int8_t *results_b) {
  const snugfit_helium_pixel pixels[2] = {snugfit_helium_pixel_at(p, values_a),
                                          snugfit_helium_pixel_at(p, values_b)};
  const int8_t *const last = pixels[0].rest + 16 * p->vectors;
  const int8_t *const end = results_a + (p->channels & ~3);
  const snugfit_range range = p->finish.range;
  int8_t *results[2] = {results_a, results_b};
  if (p->finish.shortcut) {
    while (results[0] != end) {
      snugfit_helium_block_of_two(1, &range, pixels, last, &filters, results);
    }
  } else {
    while (results[0] != end) {
      snugfit_helium_block_of_two(0, &range, pixels, last, &filters, results);
    }
  }
  if (p->channels & 3) {
    snugfit_helium_multiply_one(p, filters, values_a, results[0], p->channels & 3);
    snugfit_helium_multiply_one(p, filters, values_b, results[1], p->channels & 3);
  }
}

#endif
