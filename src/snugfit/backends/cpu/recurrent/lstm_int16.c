/* An LSTM whose input and hidden state are int16. */
#include "recurrent/lstm_integers.h"
#include "weighted/general/products_int16.h"

SNUGFIT_LSTM_KERNEL(snugfit_lstm_int16, snugfit_int16, 2, snugfit_weigh_int16_block)
