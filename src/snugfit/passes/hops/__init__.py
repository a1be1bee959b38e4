"""Lets a run compute only what the last few runs have not."""
