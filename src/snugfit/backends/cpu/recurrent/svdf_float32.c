/* An SVDF layer whose history is float32. */
#include "recurrent/svdf.h"
#include "weighted/products_float32.h"

SNUGFIT_SVDF_KERNEL(snugfit_svdf_float32, snugfit_float32, snugfit_float32)
