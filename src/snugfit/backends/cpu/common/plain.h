/* Booleans and integers without a scale, whose type is given in a table.
 *
 * All are loaded as int64, modulo 2^64: a uint64 from 2^63 on looks negative.
 */
#ifndef SNUGFIT_PLAIN_H
#define SNUGFIT_PLAIN_H

#include "common/kernel.h"

typedef struct {
  int16_t size; /* in bytes */
  int16_t is_signed;
} snugfit_plain;

static inline int64_t snugfit_load_plain(snugfit_plain type, const void *row, int32_t i) {
  if (type.size == 1) return type.is_signed ? ((const int8_t *)row)[i] : ((const uint8_t *)row)[i];
  if (type.size == 2)
    return type.is_signed ? ((const int16_t *)row)[i] : ((const uint16_t *)row)[i];
  if (type.size == 8) return ((const int64_t *)row)[i];
  return type.is_signed ? (int64_t)((const int32_t *)row)[i] : (int64_t)((const uint32_t *)row)[i];
}

/* Keeps as many low bits as the type has. */
static inline void snugfit_store_plain(snugfit_plain type, void *row, int32_t i, uint64_t x) {
  if (type.size == 1) {
    ((uint8_t *)row)[i] = (uint8_t)x;
  } else if (type.size == 2) {
    ((uint16_t *)row)[i] = (uint16_t)x;
  } else if (type.size == 4) {
    ((uint32_t *)row)[i] = (uint32_t)x;
  } else {
    ((uint64_t *)row)[i] = x;
  }
}

static inline int snugfit_is_less(snugfit_plain type, int64_t x, int64_t y) {
  return type.is_signed ? x < y : (uint64_t)x < (uint64_t)y;
}

typedef struct {
  int32_t has_low, has_high;
  int64_t low, high;
} snugfit_plain_limits;

#endif
