"""Layers with constant weights and wide values: float32, int8 weights under floats, and int16."""
