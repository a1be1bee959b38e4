/* Ties must fall as they do in float32 with each step rounded. */
#pragma OPENCL FP_CONTRACT OFF
#define NEAREST 0
#define LINEAR 1

/* `sampling` has the two scales, a pixel's centre, and 1 if the corners are aligned. */
__kernel void resize(FIRST_TENSOR, RESULT_TENSOR, int4 first_shape, int4 shape, float4 sampling) {
  const int4 at = place_in(shape);
  if (at.s0 >= shape.s0) return;
  const int2 last = first_shape.s12 - 1;
  const float2 centre = (convert_float2(at.s12) + sampling.s2) * sampling.s01;
#if FORMULA == NEAREST
  const int2 nearest = min(convert_int2(sampling.s3 != 0.0f ? round(centre) : centre), last);
  const float4 value = READ_FIRST((int4)(at.s0, nearest, at.s3));
#else
  const float2 position = clamp(centre - sampling.s2, (float2)(0.0f), convert_float2(last));
  const int2 low = convert_int2(position), high = convert_int2(ceil(position));
  const float2 far = position - convert_float2(low), near = 1.0f - far;
  const float4 value = READ_FIRST((int4)(at.s0, low, at.s3)) * (near.s0 * near.s1) +
                       READ_FIRST((int4)(at.s0, high.s0, low.s1, at.s3)) * (far.s0 * near.s1) +
                       READ_FIRST((int4)(at.s0, low.s0, high.s1, at.s3)) * (near.s0 * far.s1) +
                       READ_FIRST((int4)(at.s0, high, at.s3)) * (far.s0 * far.s1);
#endif
  WRITE(at, shape.s3, value);
}
