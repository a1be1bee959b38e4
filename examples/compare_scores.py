"""Compares two text files that have a line of scores for each input."""

import argparse
import sys

import numpy as np

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs=2)
parser.add_argument("--tolerance", type=float, default=0, help="how far a score may be off")
arguments = parser.parse_args()

first, second = (np.loadtxt(file, ndmin=2) for file in arguments.files)
if first.shape != second.shape:
    sys.exit(f"The files' lines and columns differ: {first.shape} and {second.shape}.")
same, difference = np.sum(first.argmax(1) == second.argmax(1)), np.abs(first - second).max()
print(f"The best class is the same for {same} of {len(first)} inputs.")
print(f"Scores differ by at most {difference:.3f}.")
if not difference <= arguments.tolerance:
    sys.exit(f"That is more than the tolerance of {arguments.tolerance}.")
