"""Operators that only move bytes, between places that are known at compile time."""
