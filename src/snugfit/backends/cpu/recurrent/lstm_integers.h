/* An LSTM on integers, rounded as TFLite Micro rounds it. A gate's sum has 12 fractional bits and
 * its activation 15. A step's results go to the output first, because each unit needs all of the
 * hidden state before it. */
#ifndef SNUGFIT_LSTM_INTEGERS_H
#define SNUGFIT_LSTM_INTEGERS_H

#include "common/sigmoid_int16.h"
#include "recurrent/recurrent.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_sequence sequence;
  snugfit_scale added, shown; /* from a product of activations to the cell and the hidden state */
  int32_t cell_low, cell_high;
  int32_t tanh_multiplier, tanh_shift; /* from the cell state to tanh's argument */
  snugfit_range hidden;
  snugfit_weighting direct, recurrent;
} snugfit_integer_lstm;

static inline int32_t snugfit_lstm_saturated(int32_t x) {
  return snugfit_clamp(x, INT16_MIN, INT16_MAX);
}

/* Updates one unit's cell state, and gives its hidden state as stored. */
static inline int32_t snugfit_lstm_unit(const snugfit_integer_lstm *p, const uint16_t *sigmoid,
                                        const int16_t now[4], const int16_t before[4],
                                        int16_t *cell) {
  enum { INPUT_GATE, OUTPUT_GATE, FORGET_GATE, CANDIDATE };
  int32_t gates[4];
  for (int32_t gate = 0; gate < 4; ++gate) {
    const int32_t x = 3 * snugfit_lstm_saturated(now[gate] + before[gate]);
    gates[gate] =
        gate == CANDIDATE ? snugfit_tanh_int16(sigmoid, x) : snugfit_logistic_int16(sigmoid, x);
  }
  const int32_t kept = snugfit_requantize(gates[FORGET_GATE] * *cell, 1 << 30, -14); /* by 2^-15 */
  const int32_t added =
      snugfit_requantize(gates[INPUT_GATE] * gates[CANDIDATE], p->added.multiplier, p->added.shift);
  *cell = (int16_t)snugfit_clamp(kept + snugfit_lstm_saturated(added), p->cell_low, p->cell_high);

  const int32_t x = (*cell * p->tanh_multiplier + ((1 << p->tanh_shift) >> 1)) >> p->tanh_shift;
  const int32_t shown = snugfit_requantize(snugfit_tanh_int16(sigmoid, x) * gates[OUTPUT_GATE],
                                           p->shown.multiplier, p->shown.shift);
  return snugfit_clamp(shown, p->hidden.low, p->hidden.high) + p->hidden.zero_point;
}

static inline void snugfit_lstm_rows(const snugfit_integer_lstm *p, const snugfit_layer *direct,
                                     const snugfit_layer *recurrent, const uint16_t *sigmoid,
                                     int32_t first, int32_t end, const uint8_t *input,
                                     uint8_t *hidden, int16_t *cells, uint8_t *output) {
  const snugfit_sequence *sequence = &p->sequence;
  const int32_t depth = sequence->depth, units = sequence->units, size = p->direct.value_size;
  for (int32_t y = first; y < end; ++y) {
    for (int32_t n = 0; n < sequence->steps * sequence->batch; ++n) {
      const int32_t vector = snugfit_vector_at(sequence, n), state = n % sequence->batch * units;
      const uint8_t *values = input + snugfit_row(p->input, y) + vector * depth * size;
      uint8_t *results = output + snugfit_row(p->output, y) + vector * units * size;
      for (int32_t unit = 0; unit < units; ++unit) {
        int16_t now[4], before[4];
        snugfit_weigh_gates(direct, values, depth, units, unit, 4, now);
        snugfit_weigh_gates(recurrent, hidden + state * size, units, units, unit, 4, before);
        const int32_t stored = snugfit_lstm_unit(p, sigmoid, now, before, &cells[state + unit]);
        snugfit_store_sized(size, stored, results + unit * size);
      }
      memcpy(hidden + state * size, results, (size_t)(units * size));
    }
  }
}

/* Defines the kernel `name`, for `numbers` as SNUGFIT_LAYER takes them. */
#define SNUGFIT_LSTM_KERNEL(name, numbers)                                                         \
  typedef snugfit_integer_lstm name##_params;                                                      \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input,  \
                           const void *direct_weights, const void *direct_biases,                  \
                           const void *direct_scales, const void *recurrent_weights,               \
                           const void *recurrent_biases, const void *recurrent_scales,             \
                           void *hidden, void *memory, const void *sigmoid, void *output) {        \
    const snugfit_layer direct =                                                                   \
        SNUGFIT_LAYER(numbers, &p->direct, direct_weights, direct_biases, direct_scales);          \
    const snugfit_layer recurrent = SNUGFIT_LAYER(numbers, &p->recurrent, recurrent_weights,       \
                                                  recurrent_biases, recurrent_scales);             \
    snugfit_lstm_rows(p, &direct, &recurrent, sigmoid, first, end, input, hidden, memory, output); \
  }

#endif
