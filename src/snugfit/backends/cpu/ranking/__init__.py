"""Ranks values: the best few of a line, and the best boxes of a detector."""
