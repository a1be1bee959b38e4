/* MediaPipe's custom operator Convolution2DTransposeBias, for a library named "selfie".
 *
 * Inputs, all float32: an image [batch, height, width, depth], weights [channels, height, width,
 * depth] and a bias [channels]. Tap k of input i adds to output i * stride + k - crop.
 */
#include <string.h>

#include "selfie.h"

enum { BATCH, HEIGHT, WIDTH, DEPTH };
enum { DONE, NOT_UNDERSTOOD };

/* The shapes say all that `padding` does. */
struct options {
  int32_t padding, stride_width, stride_height;
};

struct axis {
  int32_t inputs, taps, stride, crop;
};

static struct axis axis_of(const struct snugfit_custom_call *call, int which, int32_t stride) {
  const int32_t inputs = call->inputs[0].type->shape[which];
  const int32_t taps = call->inputs[1].type->shape[which];
  const int32_t surplus = (inputs - 1) * stride + taps - call->outputs[0].type->shape[which];
  return (struct axis){inputs, taps, stride, surplus / 2};
}

/* The input that reaches an output through a tap, or -1. */
static int32_t origin(struct axis axis, int32_t output, int32_t tap) {
  const int32_t distance = output + axis.crop - tap;
  if (distance < 0 || distance % axis.stride != 0) return -1;
  return distance / axis.stride < axis.inputs ? distance / axis.stride : -1;
}

static float filter(const float *image, const float *weights, int32_t depth, struct axis rows,
                    struct axis columns, int32_t y, int32_t x) {
  float sum = 0;
  for (int32_t tap = 0; tap < rows.taps * columns.taps; ++tap) {
    const int32_t row = origin(rows, y, tap / columns.taps);
    const int32_t column = origin(columns, x, tap % columns.taps);
    if (row < 0 || column < 0) continue;
    const float *pixel = image + (row * columns.inputs + column) * depth;
    for (int32_t i = 0; i < depth; ++i) sum += pixel[i] * weights[tap * depth + i];
  }
  return sum;
}

static int is_float(const struct snugfit_tensor *tensor, int32_t rank) {
  return strcmp(tensor->type->dtype, "float32") == 0 && tensor->type->rank == rank;
}

int32_t selfie_custom_Convolution2DTransposeBias(const struct snugfit_custom_call *call) {
  struct options options;
  if (call->input_count != 3 || call->output_count != 1) return NOT_UNDERSTOOD;
  if (call->options_size < (int32_t)sizeof options) return NOT_UNDERSTOOD;
  memcpy(&options, call->options, sizeof options);
  const struct snugfit_tensor *image = &call->inputs[0], *weights = &call->inputs[1];
  const struct snugfit_tensor *bias = &call->inputs[2], *result = &call->outputs[0];
  if (!is_float(image, 4) || !is_float(weights, 4) || !is_float(bias, 1) || !is_float(result, 4) ||
      options.stride_width < 1 || options.stride_height < 1) {
    return NOT_UNDERSTOOD;
  }

  const struct axis rows = axis_of(call, HEIGHT, options.stride_height);
  const struct axis columns = axis_of(call, WIDTH, options.stride_width);
  const int32_t *shape = result->type->shape, depth = image->type->shape[DEPTH];
  const int32_t filter_size = rows.taps * columns.taps * depth;
  const float *pixels = image->data, *filters = weights->data, *offsets = bias->data;
  float *output = result->data;
  for (int32_t batch = 0; batch < shape[BATCH]; ++batch) {
    for (int32_t y = 0; y < shape[HEIGHT]; ++y) {
      for (int32_t x = 0; x < shape[WIDTH]; ++x) {
        for (int32_t channel = 0; channel < shape[DEPTH]; ++channel) {
          const float *own = filters + channel * filter_size;
          *output++ = offsets[channel] + filter(pixels, own, depth, rows, columns, y, x);
        }
      }
    }
    pixels += rows.inputs * columns.inputs * depth;
  }
  return DONE;
}
