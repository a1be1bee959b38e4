"""Operators that are told at run time which elements to move."""
