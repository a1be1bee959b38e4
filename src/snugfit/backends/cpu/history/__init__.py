"""Histories: rings that outlive a run."""
