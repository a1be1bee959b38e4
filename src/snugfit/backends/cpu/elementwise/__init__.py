"""Operators that compute each element from the elements at the same index."""

from snugfit.backends.cpu.elementwise.arithmetic import lower_elementwise, lower_select
from snugfit.backends.cpu.elementwise.conversions import lower_cast, lower_convert, lower_look_up
from snugfit.backends.cpu.elementwise.functions import lower_unary

__all__ = [
    "lower_cast",
    "lower_convert",
    "lower_elementwise",
    "lower_look_up",
    "lower_select",
    "lower_unary",
]
