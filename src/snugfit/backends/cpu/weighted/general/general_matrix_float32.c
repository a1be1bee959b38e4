/* Products of float32 matrices. */
#include "weighted/general/matrix.h"
#include "weighted/general/products_float32.h"

SNUGFIT_GENERAL_MATRIX_KERNEL(snugfit_general_matrix_float32, snugfit_float32)
