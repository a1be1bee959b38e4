/* A float32 LSTM, GRU or plain recurrent layer. A step's results go to the output first, because
 * each unit needs all of the hidden state before it. */
#include "recurrent/recurrent.h"
#include "weighted/products_float32.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_sequence sequence;
  int32_t gates;       /* 1, 3 for a GRU, or 4 for an LSTM */
  int32_t reset_first; /* a GRU resets the hidden state before weighing it */
  float cell_limit;
  snugfit_weighting direct, recurrent;
} snugfit_recurrent_float32_params;

static inline float snugfit_gate_opening(float x) { return 1.0f / (1.0f + expf(-x)); }

/* `memory` is an LSTM's cell state, or room for a GRU's hidden state once it is reset. */
static inline void snugfit_recurrent_float32_step(const snugfit_recurrent_float32_params *p,
                                                  const snugfit_layer *direct,
                                                  const snugfit_layer *recurrent,
                                                  const float *values, const float *hidden,
                                                  float *memory, float *results) {
  const int32_t depth = p->sequence.depth, units = p->sequence.units;
  float now[SNUGFIT_LANES] = {0}, before[SNUGFIT_LANES] = {0};
  for (int32_t unit = 0; p->reset_first && unit < units; ++unit) {
    snugfit_weigh_gates(direct, values, depth, units, unit, 2, now);
    snugfit_weigh_gates(recurrent, hidden, units, units, unit, 2, before);
    results[unit] = snugfit_gate_opening(now[0] + before[0]);
    memory[unit] = snugfit_gate_opening(now[1] + before[1]) * hidden[unit];
  }
  const int32_t done = p->reset_first ? 2 : 0;
  for (int32_t unit = 0; unit < units; ++unit) {
    const int32_t channel = done * units + unit, gates = p->gates - done;
    snugfit_weigh_gates(direct, values, depth, units, channel, gates, now);
    snugfit_weigh_gates(recurrent, done ? memory : hidden, units, units, channel, gates, before);
    const float first = now[0] + before[0];
    if (p->gates == 1) {
      results[unit] = tanhf(first);
    } else if (p->gates == 4) {
      const float kept = snugfit_gate_opening(now[2] + before[2]) * memory[unit];
      const float added = snugfit_gate_opening(first) * tanhf(now[3] + before[3]);
      memory[unit] = snugfit_limit_real(kept + added, -p->cell_limit, p->cell_limit);
      results[unit] = snugfit_gate_opening(now[1] + before[1]) * tanhf(memory[unit]);
    } else {
      const float update = done ? results[unit] : snugfit_gate_opening(first);
      const float candidate =
          done ? first : now[2] + snugfit_gate_opening(now[1] + before[1]) * before[2];
      results[unit] = (1.0f - update) * tanhf(candidate) + update * hidden[unit];
    }
  }
}

SNUGFIT_KERNEL void snugfit_recurrent_float32(
    const snugfit_recurrent_float32_params *p, int32_t first, int32_t end, const void *input,
    const void *direct_weights, const void *direct_biases, const void *direct_scales,
    const void *recurrent_weights, const void *recurrent_biases, const void *recurrent_scales,
    void *hidden, void *memory, void *output) {
  const snugfit_layer direct =
      SNUGFIT_LAYER(snugfit_float32, &p->direct, direct_weights, direct_biases, direct_scales);
  const snugfit_layer recurrent = SNUGFIT_LAYER(snugfit_float32, &p->recurrent, recurrent_weights,
                                                recurrent_biases, recurrent_scales);
  const snugfit_sequence *sequence = &p->sequence;
  const int32_t units = sequence->units;
  for (int32_t y = first; y < end; ++y) {
    for (int32_t n = 0; n < sequence->steps * sequence->batch; ++n) {
      const int32_t vector = snugfit_vector_at(sequence, n), state = n % sequence->batch * units;
      const float *values = snugfit_read_row(input, p->input, y);
      float *results = (float *)snugfit_write_row(output, p->output, y) + vector * units;
      snugfit_recurrent_float32_step(p, &direct, &recurrent, values + vector * sequence->depth,
                                     (float *)hidden + state,
                                     (float *)memory + (p->gates == 4 ? state : 0), results);
      memcpy((float *)hidden + state, results, (size_t)units * sizeof(float));
    }
  }
}
