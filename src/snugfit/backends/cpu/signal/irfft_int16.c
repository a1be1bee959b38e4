#include "signal/fixed_fourier.h"

SNUGFIT_FIXED_FOURIER_KERNEL(snugfit_irfft_int16, SNUGFIT_OF_INT16, 1)
