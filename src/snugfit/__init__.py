"""Snugfit: static memory planning and ahead-of-time compilation for neural networks."""
