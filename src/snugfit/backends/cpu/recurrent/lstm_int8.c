/* An LSTM whose input and hidden state are int8. */
#include "recurrent/lstm_integers.h"
#include "weighted/general/products_int8.h"

SNUGFIT_LSTM_KERNEL(snugfit_lstm_int8, snugfit_int8, 1, snugfit_weigh_int8_block)
