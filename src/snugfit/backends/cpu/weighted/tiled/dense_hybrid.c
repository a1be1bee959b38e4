/* A fully connected layer of float32 values with int8 weights, a vector at a time. */
#include "weighted/tiled/matrix_vector.h"

SNUGFIT_DENSE_KERNEL(snugfit_dense_hybrid, snugfit_multiply_hybrid_matrix)
