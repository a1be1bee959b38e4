#define IDENTITY(x, alpha) x
#define ABS(x, alpha) fabs(x)
#define NEGATE(x, alpha) (-x)
#define SQUARE(x, alpha) (x * x)
#define SQRT(x, alpha) sqrt(x)
#define RSQRT(x, alpha) rsqrt(x)
#define EXP(x, alpha) exp(x)
#define LOG(x, alpha) log(x)
#define TANH(x, alpha) tanh(x)
#define LOGISTIC(x, alpha) (1.0f / (1.0f + exp(-x)))
#define ELU(x, alpha) select(x, alpha * expm1(x), x < 0.0f)
#define LEAKY_RELU(x, alpha) select(x, alpha * x, x < 0.0f)
#define HARD_SWISH(x, alpha) (x * clamp(x + 3.0f, 0.0f, 6.0f) / 6.0f)
#define GELU(x, alpha) (0.5f * x * erfc(-0.70710678f * x))
#define GELU_TANH(x, alpha) (x / (1.0f + exp(-1.59576912f * (x + 0.044715f * x * x * x))))

/* The numbers are the two bounds, and alpha. */
__kernel void unary(FIRST_TENSOR, RESULT_TENSOR, int4 shape, float4 numbers) {
  const int4 at = place_in(shape), first_shape = shape;
  if (at.s0 >= shape.s0) return;
  const float4 value = READ_FIRST(at);
  WRITE(at, shape.s3, limited(FORMULA(value, numbers.s2), numbers));
}
