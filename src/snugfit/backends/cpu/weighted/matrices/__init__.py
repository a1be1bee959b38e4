"""Fast products of integer and float matrices, whose weights need not be constant."""
