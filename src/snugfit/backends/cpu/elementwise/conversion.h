/* Kernels between float32 and integers of 8 or 16 bits, and between two such integers. */
#ifndef SNUGFIT_CONVERSION_H
#define SNUGFIT_CONVERSION_H

#include "common/quantize.h"
#include "elementwise/steps.h"

/* clang-format off */
/* Vectors get a loop for each rounding. Without them, only a near tie looks at the rule. */
#define SNUGFIT_QUANTIZING_KERNEL(name, Out)                                                       \
  SNUGFIT_UNARY_KERNEL(name, snugfit_quantizer quantizer, float, Out,                              \
    const snugfit_quantizer q = p->quantizer;                                                      \
    const int bits = 8 * sizeof(Out);                                                              \
    if (SNUGFIT_F32_LANES > 1 && q.even) {                                                         \
      SNUGFIT_RUN(float, Out, 1, snugfit_quantize_f32(x, &q, bits, 1));                            \
    } else {                                                                                       \
      SNUGFIT_RUN(float, Out, 4, snugfit_quantize_f32(x, &q, bits, q.even));                       \
    })

#define SNUGFIT_DEQUANTIZING_KERNEL(name, In)                                                      \
  SNUGFIT_UNARY_KERNEL(name, int32_t zero; float scale, In, float,                                 \
    const int32_t zero = p->zero;                                                                  \
    const float scale = p->scale;                                                                  \
    SNUGFIT_RUN(In, float, 4, snugfit_dequantize_s32(x, zero, scale)))

#define SNUGFIT_RESCALING_KERNEL(name, In, Out)                                                    \
  SNUGFIT_UNARY_KERNEL(name, int32_t zero; snugfit_any_gain gain; Out low; Out high, In, Out,      \
    const int32_t zero = p->zero;                                                                  \
    const snugfit_any_gain any = p->gain;                                                          \
    SNUGFIT_RUN_STEPS(In, Out, 4, snugfit_amplify_any(snugfit_sub_n_s32(x, zero), any),            \
                      any.gain.shift))
/* clang-format on */

#endif
