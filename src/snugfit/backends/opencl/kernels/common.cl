/* Goes before each kernel. FIRST, SECOND and RESULT are the scopes of its tensors.
 * Shapes and places are (batch, y, x, channel). A work item writes one pixel: four channels,
 * of which those past the last are zero when read. */
#define BUFFER 0
#define WEIGHT 1
#define NHWC 2
#define TEXTURE 3

/* Windows are (size, stride, dilation, pad). */
#define TAP(window, at, tap) ((at) * (window).s1 + (tap) * (window).s2 - (window).s3)
#define LANES ((int4)(0, 1, 2, 3))

__constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

int blocks(int4 shape) { return (shape.s3 + 3) / 4; }

/* This work item's place, which is past the last batch if it has none. */
int4 place_in(int4 shape) {
  const int item = get_global_id(0), row = item / shape.s2, plane = row / shape.s1;
  return (int4)(plane / blocks(shape), row % shape.s1, item % shape.s2, plane % blocks(shape) * 4);
}

int2 pixel(int scope, int4 shape, int4 at) {
  const int block = at.s3 / 4, plane = at.s0 * blocks(shape) + block;
  if (scope == WEIGHT) return (int2)((block * shape.s1 + at.s1) * shape.s2 + at.s2, at.s0);
  if (scope == NHWC) return (int2)(at.s1 * shape.s2 + at.s2, plane);
  return (int2)(at.s2, plane * shape.s1 + at.s1);
}

int element(int4 shape, int4 at) {
  return ((at.s0 * shape.s1 + at.s1) * shape.s2 + at.s2) * shape.s3 + at.s3;
}

float4 read_buffer(__global const float *buffer, int4 shape, int4 at) {
  __global const float *from = buffer + element(shape, at);
  const int left = shape.s3 - at.s3;
  if (left >= 4) return vload4(0, from);
  return (float4)(from[0], left > 1 ? from[1] : 0.0f, left > 2 ? from[2] : 0.0f, 0.0f);
}

void write_buffer(__global float *buffer, int4 shape, int4 at, int end, float4 value) {
  __global float *to = buffer + element(shape, at);
  to[0] = value.s0;
  if (end - at.s3 > 1) to[1] = value.s1;
  if (end - at.s3 > 2) to[2] = value.s2;
  if (end - at.s3 > 3) to[3] = value.s3;
}

/* Unlike the built-in one, it keeps a NaN. */
float4 limited(float4 value, float4 bounds) {
  value = select(value, (float4)(bounds.s0), value < bounds.s0);
  return select(value, (float4)(bounds.s1), value > bounds.s1);
}

#if FIRST == BUFFER
#define FIRST_TENSOR __global const float *first
#define READ_FIRST(at) read_buffer(first, first_shape, at)
#else
#define FIRST_TENSOR __read_only image2d_t first
#define READ_FIRST(at) read_imagef(first, exact, pixel(FIRST, first_shape, at))
#endif

#if SECOND == BUFFER
#define SECOND_TENSOR __global const float *second
#define READ_SECOND(at) read_buffer(second, second_shape, at)
#else
#define SECOND_TENSOR __read_only image2d_t second
#define READ_SECOND(at) read_imagef(second, exact, pixel(SECOND, second_shape, at))
#endif

/* Writes the channels before `end`. */
#if RESULT == BUFFER
#define RESULT_TENSOR __global float *result
#define WRITE(at, end, value) write_buffer(result, shape, at, end, value)
#else
#define RESULT_TENSOR __write_only image2d_t result
#define WRITE(at, end, value) \
  write_imagef(result, pixel(RESULT, shape, at), \
               select((float4)(0.0f), value, (at).s3 + LANES < (end)))
#endif

#ifdef HALF_WEIGHTS
#define WEIGHTS __global const half *weights
#define READ_WEIGHTS(index) vload_half4(index, weights)
#else
#define WEIGHTS __global const float4 *weights
#define READ_WEIGHTS(index) weights[index]
#endif
