/* An SVDF layer whose history is int16. */
#include "recurrent/svdf.h"
#include "weighted/products_int16.h"
#include "weighted/products_int8.h"

SNUGFIT_SVDF_KERNEL(snugfit_svdf_int16, snugfit_int8, snugfit_int16)
