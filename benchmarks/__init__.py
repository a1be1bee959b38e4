"""Snugfit's figures beside the published baselines. Run `python -m benchmarks --help`."""
