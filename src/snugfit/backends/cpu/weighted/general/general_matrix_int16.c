/* Products of int16 matrices. */
#include "weighted/general/matrix.h"
#include "weighted/general/products_int16.h"

SNUGFIT_GENERAL_MATRIX_KERNEL(snugfit_general_matrix_int16, snugfit_int16)
