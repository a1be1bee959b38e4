/* An LSTM on integers, rounded as TFLite Micro rounds it. A gate's sum has 12 fractional bits and
 * its activation 15. A step's results go to the output first, because each unit needs all of the
 * hidden state before it. */
#ifndef SNUGFIT_LSTM_INTEGERS_H
#define SNUGFIT_LSTM_INTEGERS_H

#include "common/sigmoid_int16.h"
#include "recurrent/blocks_integers.h"
#include "recurrent/recurrent.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_sequence sequence;
  snugfit_scale added, shown; /* from a product of activations to the cell and the hidden state */
  int32_t cell_low, cell_high;
  int32_t tanh_multiplier, tanh_shift; /* from the cell state to tanh's argument */
  snugfit_range hidden;
  snugfit_block_weighting direct, recurrent;
} snugfit_integer_lstm;

enum { SNUGFIT_INPUT_GATE, SNUGFIT_OUTPUT_GATE, SNUGFIT_FORGET_GATE, SNUGFIT_CANDIDATE };

typedef int16_t snugfit_integer_gate[SNUGFIT_BLOCK_UNITS];

/* From what the input gives to a gate, and what the hidden state gave `before`, to its activation.
 */
SNUGFIT_INLINED void snugfit_activate_gate(int is_tanh, const uint16_t *table, int16_t *gate,
                                           const int16_t *before, int32_t count) {
  for (int32_t i = 0; i < count; i += SNUGFIT_S32_LANES) {
    snugfit_s32v x =
        snugfit_add_s32(snugfit_widen_s16_s32(gate + i), snugfit_widen_s16_s32(before + i));
    x = snugfit_mul_n_s32(snugfit_saturate_s16_s32(x), 3);
    x = is_tanh ? snugfit_tanh_s32(table, x) : snugfit_logistic_s32(table, x);
    snugfit_narrow_s16_s32(gate + i, x);
  }
}

SNUGFIT_OUTLINED void snugfit_open_integer_gate(int32_t number, const uint16_t *table,
                                                snugfit_integer_gate *gates, int32_t count) {
  if (number == SNUGFIT_CANDIDATE) {
    snugfit_activate_gate(1, table, gates[number], gates[4], count);
  } else {
    snugfit_activate_gate(0, table, gates[number], gates[4], count);
  }
}

/* Updates the cell states of `count` units, and stores their hidden states. */
SNUGFIT_OUTLINED void snugfit_lstm_units(const snugfit_integer_lstm *p, const uint16_t *table,
                                         snugfit_integer_gate *gates, int32_t count, int16_t *cells,
                                         void *results) {
  for (int32_t i = 0; i < count; i += SNUGFIT_S32_LANES) {
    const snugfit_mask mask = snugfit_first_lanes(count - i);
    snugfit_s32v added = snugfit_mul_s32(snugfit_widen_s16_s32(gates[SNUGFIT_INPUT_GATE] + i),
                                         snugfit_widen_s16_s32(gates[SNUGFIT_CANDIDATE] + i));
    added = snugfit_saturate_s16_s32(snugfit_scale_lanes(0, added, p->added));

    snugfit_s32v cell = snugfit_mul_s32(snugfit_widen_s16_s32(gates[SNUGFIT_FORGET_GATE] + i),
                                        snugfit_widen_masked_s16_s32(cells + i, mask));
    /* By 2^-15, in the two roundings of snugfit_requantize(). */
    cell = snugfit_shift_right_s32(snugfit_add_n_s32(cell, 1), 1);
    cell = snugfit_add_n_s32(snugfit_add_s32(cell, snugfit_signs_s32(cell)), 1 << 13);
    cell = snugfit_add_s32(added, snugfit_shift_right_s32(cell, 14));
    cell = snugfit_max_s32(cell, snugfit_splat_s32(p->cell_low));
    cell = snugfit_min_s32(cell, snugfit_splat_s32(p->cell_high));
    snugfit_narrow_masked_s16_s32(cells + i, cell, mask);

    snugfit_s32v shown = snugfit_mul_n_s32(cell, p->tanh_multiplier);
    shown = snugfit_add_n_s32(shown, (1 << p->tanh_shift) >> 1);
    shown = snugfit_tanh_s32(table, snugfit_shift_right_s32(shown, p->tanh_shift));
    shown = snugfit_mul_s32(shown, snugfit_widen_s16_s32(gates[SNUGFIT_OUTPUT_GATE] + i));
    shown = snugfit_requantize_any_s32(shown, snugfit_splat_s32(p->shown.multiplier),
                                       snugfit_splat_s32(p->shown.shift));
    snugfit_store_in_range(p->direct.weighting.value_size, p->hidden, shown, count - i, results, i);
  }
}

SNUGFIT_INLINED void snugfit_lstm_rows(snugfit_weigh_block *weigh, int32_t size,
                                       const snugfit_integer_lstm *p,
                                       const snugfit_block_layer *direct,
                                       const snugfit_block_layer *recurrent,
                                       const uint16_t *sigmoid, int32_t first, int32_t end,
                                       const uint8_t *input, uint8_t *hidden, int16_t *cells,
                                       uint8_t *output) {
  const snugfit_sequence *sequence = &p->sequence;
  const int32_t depth = sequence->depth, units = sequence->units;
  snugfit_integer_gate gates[5]; /* the last, for what the hidden state gives to each in turn */
  for (int32_t y = first; y < end; ++y) {
    for (int32_t n = 0; n < sequence->steps * sequence->batch; ++n) {
      const int32_t vector = snugfit_vector_at(sequence, n), state = n % sequence->batch * units;
      const uint8_t *values = input + snugfit_row(p->input, y) + vector * depth * size;
      uint8_t *results = output + snugfit_row(p->output, y) + vector * units * size;
      for (int32_t unit = 0; unit < units; unit += SNUGFIT_BLOCK_UNITS) {
        const int32_t count = snugfit_smaller(units - unit, SNUGFIT_BLOCK_UNITS);
        for (int32_t gate = 0; gate < 4; ++gate) {
          snugfit_weigh_gate(weigh, direct, values, gate, unit, count, gates[gate]);
          snugfit_weigh_gate(weigh, recurrent, hidden + state * size, gate, unit, count, gates[4]);
          snugfit_open_integer_gate(gate, sigmoid, gates, count);
        }
        snugfit_lstm_units(p, sigmoid, gates, count, cells + state + unit, results + unit * size);
      }
      snugfit_move(hidden + state * size, results, units * size);
    }
  }
}

/* Defines the kernel `name`, for `numbers` as SNUGFIT_LAYER takes them, of `size` bytes. */
#define SNUGFIT_LSTM_KERNEL(name, numbers, size, weigh)                                           \
  typedef snugfit_integer_lstm name##_params;                                                     \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           const void *direct_weights, const void *direct_biases,                 \
                           const void *direct_scales, const void *recurrent_weights,              \
                           const void *recurrent_biases, const void *recurrent_scales,            \
                           void *hidden, void *memory, const void *sigmoid, void *output) {       \
    const snugfit_block_layer direct =                                                            \
        SNUGFIT_BLOCK_LAYER(numbers, &p->direct, direct_weights, direct_biases, direct_scales);   \
    const snugfit_block_layer recurrent = SNUGFIT_BLOCK_LAYER(                                    \
        numbers, &p->recurrent, recurrent_weights, recurrent_biases, recurrent_scales);           \
    snugfit_lstm_rows(weigh, size, p, &direct, &recurrent, sigmoid, first, end, input, hidden,    \
                      memory, output);                                                            \
  }

#endif
