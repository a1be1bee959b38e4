#include "signal/fixed_fourier.h"

SNUGFIT_FIXED_FOURIER_KERNEL(snugfit_irfft_int32, SNUGFIT_OF_INT32, 1)
