"""Decides on which device each operator runs, and which copies that takes."""

from snugfit.ir.virtual_device import VirtualDevice

__all__ = ["VirtualDevice"]
