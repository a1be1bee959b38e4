"""Builds a library, runs it, measures it and compares it with references."""
