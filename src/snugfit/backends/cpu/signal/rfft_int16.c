#include "signal/fixed_fourier.h"

SNUGFIT_FIXED_FOURIER_KERNEL(snugfit_rfft_int16, SNUGFIT_OF_INT16, 0)
