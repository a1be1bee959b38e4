"""Layers of bytes with packed weights, in Arm's DSP extension."""
