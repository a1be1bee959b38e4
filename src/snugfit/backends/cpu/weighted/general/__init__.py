"""The general kernels, which take every valid layer and read weights as they lie."""
