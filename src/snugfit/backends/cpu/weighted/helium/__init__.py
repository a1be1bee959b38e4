"""Layers of bytes with packed weights, in Helium."""
