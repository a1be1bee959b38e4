"""Layers that multiply values by weights: convolutions and matrix products."""
