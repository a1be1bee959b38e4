"""Operators that move elements without changing them, and those that make shapes."""

from functools import partial

from snugfit.frontends.tflite.arguments import Rules
from snugfit.frontends.tflite.rules.movement import images, lookups, shapes, slices
from snugfit.frontends.tflite.rules.movement.channels import keeping_scales

RULES: Rules = {
    name: partial(keeping_scales, rule)
    for name, rule in (images.RULES | lookups.RULES | shapes.RULES | slices.RULES).items()
}
