/* An SVDF layer whose history is int8. */
#include "recurrent/svdf.h"
#include "weighted/products_int8.h"

SNUGFIT_SVDF_KERNEL(snugfit_svdf_int8, snugfit_int8, snugfit_int8)
