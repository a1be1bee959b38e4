/* Products of int8 or uint8 matrices. */
#include "weighted/general/matrix.h"
#include "weighted/general/products_int8.h"

SNUGFIT_GENERAL_MATRIX_KERNEL(snugfit_general_matrix_int8, snugfit_int8)
