"""Removes the channels, rows and columns that no result depends on. No bit of a result changes."""
