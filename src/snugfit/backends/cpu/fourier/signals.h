/* What the three kernels of Fourier transforms share. */
#ifndef SNUGFIT_SIGNALS_H
#define SNUGFIT_SIGNALS_H

#include "fourier/fft.h"

/* The kernels' `factors` are a weight for each sample if the input is `weighted`, and then the
 * twiddles of each step, in the order of the steps. */
typedef struct {
  snugfit_rows input, output;
  int32_t signals;                 /* in a row */
  int32_t input_step, output_step; /* floats from one to the next */
  int32_t samples;                 /* that are read of each; the rest count as zeros */
  int32_t parts;                   /* of a sample: 1 or 2 */
  int32_t weighted;
  int32_t mirrored; /* of the output or, if that is real, of the input: the bins past the middle are
                       the conjugates of those before it */
  float scale;      /* of each sample that has no weight */
  snugfit_fft fft;
} snugfit_signals;

/* Hides where a pointer leads. GCC would otherwise warn that stages which never run for a buffer
 * reach beyond it. */
SNUGFIT_INLINED void *snugfit_untraced(const void *pointer) {
  volatile uintptr_t address = (uintptr_t)pointer;
  return (void *)address;
}

/* Defines a kernel, given a function that transforms one signal. */
#define SNUGFIT_FOURIER_KERNEL(name, transform)                                                    \
  typedef snugfit_signals name##_params;                                                           \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input,  \
                           const void *places, const void *factors, void *scratch, void *output) { \
    places = snugfit_untraced(places), factors = snugfit_untraced(factors);                        \
    scratch = snugfit_untraced(scratch);                                                           \
    for (int32_t y = first; y < end; ++y) {                                                        \
      const float *from = snugfit_untraced(snugfit_read_row(input, p->input, y));                  \
      float *to = snugfit_untraced(snugfit_write_row(output, p->output, y));                       \
      for (int32_t n = p->signals; n > 0; --n, from += p->input_step, to += p->output_step) {      \
        transform(p, from, places, factors, scratch, to);                                          \
      }                                                                                            \
    }                                                                                              \
  }

SNUGFIT_INLINED void snugfit_put_complex(float *z, int32_t place, float real, float imaginary) {
  float *const to = z + 2 * place;
  to[0] = real, to[1] = imaginary;
}

#endif
