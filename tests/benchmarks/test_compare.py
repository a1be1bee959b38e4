"""`make compare`, on a scratch repository whose commit is a copy of the sources."""

import shutil
import subprocess

import pytest

from benchmarks import compare
from benchmarks.compare import Comparison
from benchmarks.corpus import ROOT

LIBRARY = "dense_int8/cortex-m4/ram"
# A change that needs nothing but the public API, and that no installed Snugfit has.
CHANGE = """
def _spoilt(name):
    worse = {"cpu": "portable", "optimize": "none"}
    return lambda model, **options: __getattr__(name)(model, **options | worse)

compile, verify = _spoilt("compile"), _spoilt("verify")
"""


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setattr(compare, "OUTPUT", tmp_path / "output")
    folder = tmp_path / "repository"
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("*.pyc", "*.so"))
    shutil.copy(ROOT / "CMakeLists.txt", folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in ("init --quiet", "add .", "commit --quiet --no-gpg-sign --message=base"):
        subprocess.run([*git, *command.split()], check=True)
    return folder


def test_an_unchanged_tree_gives_the_same_c(repository, capsys):
    assert compare.main(["HEAD", "--only", LIBRARY], repository) == 0
    assert "all 1 libraries is identical" in capsys.readouterr().out


@pytest.mark.needs_arm
@pytest.mark.slow
def test_a_change_in_the_working_tree_is_found_and_measured(repository, capsys):
    with (repository / "src/snugfit/__init__.py").open("a") as file:
        file.write(CHANGE)
    assert compare.main(["HEAD", "--only", LIBRARY, "--measure"], repository) == 1
    (row,) = (line for line in capsys.readouterr().out.splitlines() if LIBRARY in line)
    cells = (cell.strip() for cell in row.strip("|").split("|"))
    _, ram, _, estimated, modelled, emulated, verdict = cells
    assert all("(+" in change for change in (ram, estimated, modelled, emulated)), row
    assert verdict == "worse"
    base, new = (compare.OUTPUT / side / LIBRARY / "dense_int8.h" for side in compare.SIDES)
    assert base.read_text() != new.read_text()


def test_an_unknown_commit_is_named(repository, capsys):
    assert compare.main(["no-such-commit", "--only", LIBRARY], repository) == 2
    assert "cannot export 'no-such-commit'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "worse"),
    [
        ({"ram": 99, "estimate": 1010}, False),
        ({"ram": 101}, True),
        ({"estimate": 1011}, True),
        ({"estimate": 2000, "instructions": 505}, False),
        ({"estimate": 1, "instructions": 506}, True),
        ({"cycles": 707, "instructions": 900}, False),
        ({"cycles": 708, "instructions": 1}, True),
        ({"estimate": None}, False),
        ({"error": "a crash"}, True),
    ],
)
def test_what_counts_as_worse(change, worse):
    base = {"ram": 100, "estimate": 1000}
    results = {"base": base | {"cycles": 700, "instructions": 500}, "new": base | change}
    assert Comparison("m", ROOT, {}, results).is_worse == worse
