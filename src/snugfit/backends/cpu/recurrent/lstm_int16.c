/* An LSTM whose input and hidden state are int16. */
#include "recurrent/lstm_integers.h"
#include "weighted/products_int16.h"

typedef snugfit_integer_lstm snugfit_lstm_int16_params;

SNUGFIT_KERNEL void snugfit_lstm_int16(const snugfit_integer_lstm *p, int32_t first, int32_t end,
                                       const void *input, const void *direct_weights,
                                       const void *direct_biases, const void *direct_scales,
                                       const void *recurrent_weights, const void *recurrent_biases,
                                       const void *recurrent_scales, void *hidden, void *memory,
                                       const void *sigmoid, void *output) {
  const snugfit_weigher direct =
      snugfit_int16_weigher(&p->direct, direct_weights, direct_biases, direct_scales);
  const snugfit_weigher recurrent =
      snugfit_int16_weigher(&p->recurrent, recurrent_weights, recurrent_biases, recurrent_scales);
  snugfit_lstm_rows(p, &direct, &recurrent, sigmoid, first, end, input, hidden, memory, output);
}
