/* Vectors of complex float32 in plain C, unless an instruction set has supplied them.
 *
 * In memory, a number is its real part and then its imaginary part. An instruction set may fuse a
 * product with the sum in the same primitive, and take subnormal numbers for zero.
 */
#ifndef SNUGFIT_C32_LANES
#define SNUGFIT_C32_LANES 1
typedef struct {
  float real, imaginary;
} snugfit_c32v;

/* Lanes lie `step` floats apart. With a step of zero, they are all the same number. */
SNUGFIT_INLINED snugfit_c32v snugfit_load_c32(const float *from, int32_t step) {
  return (void)step, (snugfit_c32v){from[0], from[1]};
}

SNUGFIT_INLINED void snugfit_store_c32(float *to, int32_t step, snugfit_c32v a) {
  (void)step, to[0] = a.real, to[1] = a.imaginary;
}

SNUGFIT_INLINED snugfit_c32v snugfit_add_c32(snugfit_c32v a, snugfit_c32v b) {
  return (snugfit_c32v){a.real + b.real, a.imaginary + b.imaginary};
}

SNUGFIT_INLINED snugfit_c32v snugfit_sub_c32(snugfit_c32v a, snugfit_c32v b) {
  return (snugfit_c32v){a.real - b.real, a.imaginary - b.imaginary};
}

/* a + ib */
SNUGFIT_INLINED snugfit_c32v snugfit_add_i_c32(snugfit_c32v a, snugfit_c32v b) {
  return (snugfit_c32v){a.real - b.imaginary, a.imaginary + b.real};
}

/* a - ib */
SNUGFIT_INLINED snugfit_c32v snugfit_sub_i_c32(snugfit_c32v a, snugfit_c32v b) {
  return (snugfit_c32v){a.real + b.imaginary, a.imaginary - b.real};
}

SNUGFIT_INLINED snugfit_c32v snugfit_mul_c32(snugfit_c32v a, snugfit_c32v b) {
  return (snugfit_c32v){a.real * b.real - a.imaginary * b.imaginary,
                        a.real * b.imaginary + a.imaginary * b.real};
}

SNUGFIT_INLINED snugfit_c32v snugfit_mul_n_c32(snugfit_c32v a, float n) {
  return (snugfit_c32v){a.real * n, a.imaginary * n};
}

SNUGFIT_INLINED snugfit_c32v snugfit_conjugate_c32(snugfit_c32v a) {
  return (snugfit_c32v){a.real, -a.imaginary};
}

#define snugfit_add_scaled_c32(a, b, n) snugfit_add_c32(a, snugfit_mul_n_c32(b, n))
#endif
