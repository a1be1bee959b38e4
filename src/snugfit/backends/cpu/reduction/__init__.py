"""Operators whose results each depend on a window, or on all elements along some axes."""
