"""Fourier transforms of float32, with their framing and the parts of complex numbers."""
