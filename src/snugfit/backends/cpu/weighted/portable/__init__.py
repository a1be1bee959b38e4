"""Layers of bytes with packed weights, in plain C."""
