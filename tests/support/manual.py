"""Reads the manual's tables and blocks of code, and compares its samples with real output."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GUIDES = sorted(ROOT.glob("docs/from-*.md"))
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
DEPENDS_ON_THE_COMPILER = re.compile(r"^(Stack|Flash|Instructions|Cycles) +[\d,]+", re.MULTILINE)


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


def typed_commands(session):
    """Each command of a `console` block, with the output shown for it."""
    return [typed.split("\n", 1) for typed in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]]


def assert_shows(sample, printed, varying=DEPENDS_ON_THE_COMPILER):
    """The sample is what was printed. A line of three dots stands for any lines.

    Of whatever `varying` matches, only its first group is compared.
    """
    parts = re.split(r"^\.\.\.\n", varying.sub(r"\1", sample), flags=re.MULTILINE)
    pattern = r"(?:.*\n)*".join(map(re.escape, parts))
    assert re.fullmatch(pattern, varying.sub(r"\1", printed)), (
        f"The page shows:\n{sample}\nThe real output is:\n{printed}"
    )
