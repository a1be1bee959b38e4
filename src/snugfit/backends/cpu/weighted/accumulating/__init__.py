"""Fully connected layers that take one long vector in pieces, and keep only their sums."""
