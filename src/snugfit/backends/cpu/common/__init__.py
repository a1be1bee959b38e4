"""What the kernels of several operations share, each Python module beside its C header."""
