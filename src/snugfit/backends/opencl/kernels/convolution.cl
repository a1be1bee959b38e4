/* Each block of outputs has its bias, then for each tap a vector for each input channel. */
__kernel void convolution(FIRST_TENSOR, RESULT_TENSOR, WEIGHTS, int4 first_shape, int4 shape,
                          int4 vertical, int4 horizontal, float4 bounds) {
  const int4 at = place_in(shape);
  if (at.s0 >= shape.s0) return;
  const int depth = blocks(first_shape) * 4;
  const int filter = at.s3 / 4 * (1 + vertical.s0 * horizontal.s0 * depth);
  float4 sum = 0.0f;
  for (int row = 0; row < vertical.s0; ++row) {
    const int y = TAP(vertical, at.s1, row);
    if (y < 0 || y >= first_shape.s1) continue;
    for (int column = 0; column < horizontal.s0; ++column) {
      const int x = TAP(horizontal, at.s2, column);
      if (x < 0 || x >= first_shape.s2) continue;
      const int tap = filter + 1 + (row * horizontal.s0 + column) * depth;
      for (int channel = 0; channel < depth; channel += 4) {
        const float4 value = READ_FIRST((int4)(at.s0, y, x, channel));
        sum += value.s0 * READ_WEIGHTS(tap + channel);
        sum += value.s1 * READ_WEIGHTS(tap + channel + 1);
        sum += value.s2 * READ_WEIGHTS(tap + channel + 2);
        sum += value.s3 * READ_WEIGHTS(tap + channel + 3);
      }
    }
  }
  WRITE(at, shape.s3, limited(sum + READ_WEIGHTS(filter), bounds));
}
