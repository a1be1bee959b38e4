"""Reads the manual's blocks of code, and compares its samples with real output."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
GUIDES = sorted(ROOT.glob("docs/from-*.md"))
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
DEPENDS_ON_THE_COMPILER = re.compile(r"^(Stack|Flash|Instructions|Cycles) +[\d,]+", re.MULTILINE)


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
