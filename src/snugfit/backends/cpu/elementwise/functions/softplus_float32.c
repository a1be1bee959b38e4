#include "common/exponential.h"
#include "elementwise/function_float32.h"

/* max(x, 0) + log(1 + t), where t = exp(-|x|) cannot overflow. */
SNUGFIT_INLINED snugfit_f32v snugfit_softplus(snugfit_f32v x) {
  const snugfit_f32v t = snugfit_exp_f32(snugfit_negate_f32(snugfit_abs_f32(x)));
  const snugfit_f32v square = snugfit_mul_f32(t, t);
  const snugfit_f32v even =
      snugfit_cubic_f32(square, 1.0f, 0.332840638f, 0.178472073f, 0.0449866331f);
  const snugfit_f32v odd =
      snugfit_cubic_f32(square, -0.499981803f, -0.245368659f, -0.109022898f, -0.00877895302f);
  return snugfit_add_product_f32(snugfit_max_f32(x, snugfit_splat_f32(0.0f)),
                                 snugfit_add_product_f32(even, odd, t), t);
}

SNUGFIT_VECTOR_FUNCTION(snugfit_softplus_float32, 1, snugfit_softplus(x))
