/* Products of int8 or uint8 matrices. */
#include "weighted/matrix_product.h"
#include "weighted/products_int8.h"

SNUGFIT_MATRIX_PRODUCT_KERNEL(snugfit_matrix_product_int8, snugfit_int8)
