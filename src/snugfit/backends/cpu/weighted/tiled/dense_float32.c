/* A fully connected layer of float32, a vector at a time. */
#include "weighted/tiled/matrix_vector.h"

SNUGFIT_DENSE_KERNEL(snugfit_dense_float32, snugfit_multiply_real_matrix)
