"""Reads figures from the manual."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def table_with(column, page):
    return first_table_with(column, (ROOT / page).read_text())


def first_table_with(column, text):
    """The rows of the first table with that column, by heading, less backticks and commas."""
    for block in text.split("\n\n"):
        lines = [line.strip("|").replace("`", "").replace(",", "") for line in block.splitlines()]
        header, *rows = ([cell.strip() for cell in line.split("|")] for line in lines or [""])
        if block.startswith("|") and column in header:
            return [dict(zip(header, row, strict=True)) for row in rows[1:]]
    pytest.fail(f"there is no table with the column {column!r}")
