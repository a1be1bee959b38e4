/* Writes a box of the result, from its corner on, with the input moved by `shift`, and with
 * fill.s0 where that does not reach. So it copies, pads, or places a part of a concatenation. */
__kernel void move(FIRST_TENSOR, RESULT_TENSOR, int4 first_shape, int4 shape, int4 corner,
                   int4 box, int4 shift, float4 fill) {
  const int4 at = corner + place_in(box), from = at - shift;
  if (at.s0 >= corner.s0 + box.s0) return;
  const int4 channels = from.s3 + LANES;
  const int4 inside = channels >= 0 && channels < first_shape.s3;
  float4 value = fill.s0;
  if (all(from.s012 >= 0 && from.s012 < first_shape.s012) && any(inside)) {
    /* The channels lie in at most two pixels. */
    const int low = max(from.s3, 0) & ~3, high = min(from.s3 + 3, first_shape.s3 - 1) & ~3;
    const float4 lower = READ_FIRST((int4)(from.s012, low));
    const float4 upper = high == low ? lower : READ_FIRST((int4)(from.s012, high));
    value = select(value, shuffle2(lower, upper, as_uint4(channels - low)), inside);
  }
  WRITE(at, corner.s3 + box.s3, value);
}
