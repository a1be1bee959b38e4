"""Finds the public models and traces, which the repository does not hold."""

import os
from pathlib import Path


def find_corpus():
    """`SNUGFIT_CORPUS`, by default `../shared` from the repository's root; None if absent."""
    folder = Path(__file__).parents[2] / os.environ.get("SNUGFIT_CORPUS", "../shared")
    return folder.resolve() if (folder / "models").is_dir() else None
