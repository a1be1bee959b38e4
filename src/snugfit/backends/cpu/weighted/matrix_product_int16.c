/* Products of int16 matrices. */
#include "weighted/matrix_product.h"
#include "weighted/products_int16.h"

SNUGFIT_MATRIX_PRODUCT_KERNEL(snugfit_matrix_product_int16, snugfit_int16)
