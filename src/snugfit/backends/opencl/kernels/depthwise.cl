/* Each block of outputs has its bias, then a vector for each tap. */
__kernel void depthwise(FIRST_TENSOR, RESULT_TENSOR, WEIGHTS, int4 first_shape, int4 shape,
                        int4 vertical, int4 horizontal, float4 bounds) {
  const int4 at = place_in(shape);
  if (at.s0 >= shape.s0) return;
  const int multiplier = shape.s3 / first_shape.s3;
  const int4 sources = min(at.s3 + LANES, shape.s3333 - 1) / multiplier;
  const int filter = at.s3 / 4 * (1 + vertical.s0 * horizontal.s0);
  float4 sum = 0.0f;
  for (int row = 0; row < vertical.s0; ++row) {
    const int y = TAP(vertical, at.s1, row);
    if (y < 0 || y >= first_shape.s1) continue;
    for (int column = 0; column < horizontal.s0; ++column) {
      const int x = TAP(horizontal, at.s2, column);
      if (x < 0 || x >= first_shape.s2) continue;
      /* The inputs of a block of outputs always lie in one pixel. */
      float4 value = READ_FIRST((int4)(at.s0, y, x, sources.s0 & ~3));
      if (multiplier > 1) value = shuffle(value, as_uint4(sources));
      sum += value * READ_WEIGHTS(filter + 1 + row * horizontal.s0 + column);
    }
  }
  WRITE(at, shape.s3, limited(sum + READ_WEIGHTS(filter), bounds));
}
