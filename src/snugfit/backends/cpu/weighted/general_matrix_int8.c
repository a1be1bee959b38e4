/* Products of int8 or uint8 matrices. */
#include "weighted/general_matrix.h"
#include "weighted/products_int8.h"

SNUGFIT_GENERAL_MATRIX_KERNEL(snugfit_general_matrix_int8, snugfit_int8)
