"""Rewrites of a graph that keep its results. `preparation.prepare` lists them in order.

A pass is a function from a `Graph` to a new one, and leaves no dead code of its own making.
"""
