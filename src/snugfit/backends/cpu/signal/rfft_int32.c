#include "signal/fixed_fourier.h"

SNUGFIT_FIXED_FOURIER_KERNEL(snugfit_rfft_int32, SNUGFIT_OF_INT32, 0)
