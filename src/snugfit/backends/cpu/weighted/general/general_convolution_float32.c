/* Any convolution of float32 values. */
#include "weighted/general/convolution.h"
#include "weighted/general/products_float32.h"

SNUGFIT_GENERAL_CONVOLUTION_KERNEL(snugfit_general_convolution_float32, snugfit_float32)
