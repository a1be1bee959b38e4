/* A float32 LSTM, GRU or plain recurrent layer. A step's results go to the output first, because
 * each unit needs all of the hidden state before it. */
#include "common/exponential.h"
#include "recurrent/blocks_float32.h"
#include "recurrent/recurrent.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_sequence sequence;
  int32_t gates;       /* 1, 3 for a GRU, or 4 for an LSTM. The last is the candidate. */
  int32_t reset_first; /* a GRU resets the hidden state before weighing it */
  float cell_limit;
  snugfit_block_weighting direct, recurrent;
} snugfit_recurrent_float32_params;

/* A step's work on `count` units from `unit`. */
typedef struct {
  snugfit_block_layer direct, recurrent;
  const float *values;
  int32_t unit, count;
  float gates[4][SNUGFIT_BLOCK_UNITS], before[SNUGFIT_BLOCK_UNITS];
} snugfit_real_units;

#define SNUGFIT_EACH_UNIT(i, block) for (int32_t i = 0; i < (block)->count; i += SNUGFIT_F32_LANES)

/* Leaves what the input gives to a gate in its place, and what `hidden` gives in `before`. */
SNUGFIT_INLINED void snugfit_weigh_real_gate(snugfit_real_units *block, int32_t gate,
                                             const float *hidden) {
  snugfit_weigh_gate(snugfit_weigh_float32_block, &block->direct, block->values, gate, block->unit,
                     block->count, block->gates[gate]);
  snugfit_weigh_gate(snugfit_weigh_float32_block, &block->recurrent, hidden, gate, block->unit,
                     block->count, block->before);
}

/* The first `count` gates. */
SNUGFIT_OUTLINED void snugfit_open_gates(snugfit_real_units *block, int32_t count,
                                         const float *hidden) {
  for (int32_t gate = 0; gate < count; ++gate) {
    float *const sums = block->gates[gate];
    snugfit_weigh_real_gate(block, gate, hidden);
    SNUGFIT_EACH_UNIT(i, block) {
      const snugfit_f32v before = snugfit_load_f32(block->before + i);
      snugfit_store_f32(sums + i,
                        snugfit_logistic_f32(snugfit_add_f32(snugfit_load_f32(sums + i), before)));
    }
  }
}

/* What `hidden` gives to it is multiplied by `resets`, if there are any. */
SNUGFIT_OUTLINED void snugfit_find_candidates(snugfit_real_units *block, int32_t gate,
                                              const float *hidden, const float *resets) {
  float *const sums = block->gates[gate];
  snugfit_weigh_real_gate(block, gate, hidden);
  SNUGFIT_EACH_UNIT(i, block) {
    snugfit_f32v before = snugfit_load_f32(block->before + i);
    if (resets) before = snugfit_mul_f32(snugfit_load_f32(resets + i), before);
    snugfit_store_f32(sums + i,
                      snugfit_tanh_f32(snugfit_add_f32(snugfit_load_f32(sums + i), before)));
  }
}

SNUGFIT_OUTLINED void snugfit_update_lstm(const snugfit_real_units *block, float limit,
                                          float *cells, float *results) {
  enum { INPUT_GATE, OUTPUT_GATE, FORGET_GATE, CANDIDATE };
  SNUGFIT_EACH_UNIT(i, block) {
    const snugfit_mask mask = snugfit_first_lanes(block->count - i);
    const snugfit_f32v kept = snugfit_mul_f32(snugfit_load_f32(block->gates[FORGET_GATE] + i),
                                              snugfit_load_masked_f32(cells + i, mask));
    snugfit_f32v cell =
        snugfit_add_product_f32(kept, snugfit_load_f32(block->gates[INPUT_GATE] + i),
                                snugfit_load_f32(block->gates[CANDIDATE] + i));
    cell = snugfit_limit_f32(cell, snugfit_splat_f32(-limit), snugfit_splat_f32(limit));
    snugfit_store_masked_f32(cells + i, cell, mask);
    const snugfit_f32v shown = snugfit_load_f32(block->gates[OUTPUT_GATE] + i);
    snugfit_store_masked_f32(results + i, snugfit_mul_f32(shown, snugfit_tanh_f32(cell)), mask);
  }
}

/* `updates` may be `results`. */
SNUGFIT_OUTLINED void snugfit_update_gru(const snugfit_real_units *block, const float *updates,
                                         const float *hidden, float *results) {
  SNUGFIT_EACH_UNIT(i, block) {
    const snugfit_mask mask = snugfit_first_lanes(block->count - i);
    const snugfit_f32v update = snugfit_load_masked_f32(updates + i, mask);
    const snugfit_f32v added = snugfit_mul_f32(snugfit_sub_f32(snugfit_splat_f32(1.0f), update),
                                               snugfit_load_f32(block->gates[2] + i));
    const snugfit_f32v kept = snugfit_load_masked_f32(hidden + i, mask);
    snugfit_store_masked_f32(results + i, snugfit_add_product_f32(added, update, kept), mask);
  }
}

/* For a GRU that resets first: the update gates wait in `results`, and `memory` gets the hidden
 * state once it is reset. */
static inline void snugfit_reset_gru(snugfit_real_units *block, int32_t units, const float *hidden,
                                     float *memory, float *results) {
  for (int32_t unit = 0; unit < units; unit += SNUGFIT_BLOCK_UNITS) {
    block->unit = unit, block->count = snugfit_smaller(units - unit, SNUGFIT_BLOCK_UNITS);
    snugfit_open_gates(block, 2, hidden);
    for (int32_t i = 0; i < block->count; ++i) {
      results[unit + i] = block->gates[0][i];
      memory[unit + i] = block->gates[1][i] * hidden[unit + i];
    }
  }
}

/* `memory` is an LSTM's cell state, or room for a GRU's hidden state. */
static inline void snugfit_recurrent_float32_step(const snugfit_recurrent_float32_params *p,
                                                  snugfit_real_units *block, const float *hidden,
                                                  float *memory, float *results) {
  const int32_t units = p->sequence.units, candidate = p->gates - 1;
  if (p->reset_first) snugfit_reset_gru(block, units, hidden, memory, results);
  for (int32_t unit = 0; unit < units; unit += SNUGFIT_BLOCK_UNITS) {
    block->unit = unit, block->count = snugfit_smaller(units - unit, SNUGFIT_BLOCK_UNITS);
    if (p->reset_first) {
      snugfit_find_candidates(block, candidate, memory, NULL);
    } else {
      snugfit_open_gates(block, candidate, hidden);
      snugfit_find_candidates(block, candidate, hidden, p->gates == 3 ? block->gates[1] : NULL);
    }
    if (p->gates == 4) {
      snugfit_update_lstm(block, p->cell_limit, memory + unit, results + unit);
    } else if (p->gates == 3) {
      snugfit_update_gru(block, p->reset_first ? results + unit : block->gates[0], hidden + unit,
                         results + unit);
    } else {
      snugfit_move((uint8_t *)(results + unit), (const uint8_t *)block->gates[0], 4 * block->count);
    }
  }
}

SNUGFIT_KERNEL void snugfit_recurrent_float32(
    const snugfit_recurrent_float32_params *p, int32_t first, int32_t end, const void *input,
    const void *direct_weights, const void *direct_biases, const void *direct_scales,
    const void *recurrent_weights, const void *recurrent_biases, const void *recurrent_scales,
    void *hidden, void *memory, void *output) {
  snugfit_real_units block;
  block.direct = SNUGFIT_BLOCK_LAYER(snugfit_float32, &p->direct, direct_weights, direct_biases,
                                     direct_scales);
  block.recurrent = SNUGFIT_BLOCK_LAYER(snugfit_float32, &p->recurrent, recurrent_weights,
                                        recurrent_biases, recurrent_scales);
  const snugfit_sequence *sequence = &p->sequence;
  const int32_t units = sequence->units;
  for (int32_t y = first; y < end; ++y) {
    for (int32_t n = 0; n < sequence->steps * sequence->batch; ++n) {
      const int32_t vector = snugfit_vector_at(sequence, n), state = n % sequence->batch * units;
      float *results = (float *)snugfit_write_row(output, p->output, y) + vector * units;
      block.values = (const float *)snugfit_read_row(input, p->input, y) + vector * sequence->depth;
      snugfit_recurrent_float32_step(p, &block, (float *)hidden + state,
                                     (float *)memory + (p->gates == 4 ? state : 0), results);
      snugfit_move((uint8_t *)hidden + 4 * state, (const uint8_t *)results, 4 * units);
    }
  }
}
