"""Operators that resize or mirror an image."""
