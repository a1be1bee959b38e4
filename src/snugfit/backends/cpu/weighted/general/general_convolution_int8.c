/* Any convolution of int8 or uint8 values. */
#include "weighted/general/convolution.h"
#include "weighted/general/products_int8.h"

SNUGFIT_GENERAL_CONVOLUTION_KERNEL(snugfit_general_convolution_int8, snugfit_int8)
