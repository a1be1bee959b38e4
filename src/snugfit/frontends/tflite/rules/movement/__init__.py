"""Operators that move elements without changing them, and those that make shapes."""

from snugfit.frontends.tflite.rules.movement import images, lookups, shapes, slices

RULES = images.RULES | lookups.RULES | shapes.RULES | slices.RULES
