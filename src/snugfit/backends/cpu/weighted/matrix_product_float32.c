/* Products of float32 matrices. */
#include "weighted/matrix_product.h"
#include "weighted/products_float32.h"

SNUGFIT_MATRIX_PRODUCT_KERNEL(snugfit_matrix_product_float32, snugfit_float32)
