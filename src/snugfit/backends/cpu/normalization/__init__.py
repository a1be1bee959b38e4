"""Operators that scale each vector along the last axis as a whole."""
