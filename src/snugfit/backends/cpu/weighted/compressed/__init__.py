"""Layers whose weights stay compressed in flash, and are expanded a slice at a time."""
