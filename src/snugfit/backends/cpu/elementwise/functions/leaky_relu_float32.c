#include "elementwise/function_float32.h"

SNUGFIT_VECTOR_FUNCTION(snugfit_leaky_relu_float32, 4,
                        snugfit_if_less_f32(snugfit_splat_f32(0.0f), x, x,
                                            snugfit_mul_n_f32(x, alpha)))
