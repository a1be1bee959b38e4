/* Any convolution of int16 values. */
#include "weighted/general/convolution.h"
#include "weighted/general/products_int16.h"

SNUGFIT_GENERAL_CONVOLUTION_KERNEL(snugfit_general_convolution_int16, snugfit_int16)
