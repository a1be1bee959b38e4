"""Operators that call the firmware."""
