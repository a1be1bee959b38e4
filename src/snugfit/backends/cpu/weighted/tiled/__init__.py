"""Layers with constant weights and wide values: float32, hybrid and int16."""
