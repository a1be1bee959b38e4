"""Runs the Snugfit of another commit, beside the one that is installed."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Sequence
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.corpus import ROOT

WORKER = Path(__file__).with_name("compare_worker.py")
BUILT_EXTENSIONS = ROOT / "build" / "extensions"


class CommitError(Exception):
    """A commit could not be found, built or run."""


def export(repository: Path, commit: str | None, folder: Path) -> Path:
    """Copies a commit, or else the working tree. Returns the folder to import `snugfit` from."""
    if commit is None:
        junk = shutil.ignore_patterns("__pycache__", "*.so", "*.pyd")
        shutil.copytree(repository / "src", folder / "src", ignore=junk)
        for file in filter(Path.is_file, repository.iterdir()):
            shutil.copy(file, folder)
    else:
        with tarfile.open(fileobj=BytesIO(_archive(repository, commit))) as archive:
            # Python gained these filters within 3.11, and warns from 3.12 if none is chosen.
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)
    shutil.copy(_extension(folder), folder / "src/snugfit/solver")
    return folder / "src"


def _archive(repository: Path, commit: str) -> bytes:
    command = ["git", "-C", repository, "archive", "--end-of-options", commit]
    done = subprocess.run(command, capture_output=True)
    if done.returncode:
        raise CommitError(f"cannot export {commit!r}: {done.stderr.decode().strip()}")
    return done.stdout


def _extension(tree: Path) -> Path:
    """The solver's C++ core, built from that tree's sources."""
    installed, digest = Path(find_spec("snugfit.solver._core").origin), _digest(tree)
    if digest == _digest(ROOT):  # `make` keeps the installed one in step with the working tree.
        return installed
    kept = BUILT_EXTENSIONS / digest / installed.name
    if not kept.exists():
        print("Building a commit's C++ extension, since its sources differ.", flush=True)
        kept.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=kept.parent) as target:
            _install(tree, target)
            Path(target, "snugfit/solver", kept.name).replace(kept)
    return kept


def _digest(tree: Path) -> str:
    paths = [tree / "CMakeLists.txt", *sorted((tree / "src/snugfit/solver/core").rglob("*"))]
    files = [(str(p.relative_to(tree)), p.read_bytes()) for p in paths if p.is_file()]
    return hashlib.sha256(repr(files).encode()).hexdigest()[:16]


def _install(tree: Path, target: str) -> None:
    pins = str(ROOT / "constraints.txt")
    environment = os.environ | {"PIP_CONSTRAINT": pins, "PIP_BUILD_CONSTRAINT": pins}
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", target]
    if subprocess.run([*command, tree], env=environment).returncode:
        raise CommitError("pip could not build the commit; its messages are above")


def run_worker(
    tree: Path, action: str, libraries: Sequence[dict[str, Any]]
) -> list[dict[str, Any]]:
    """An editable install's import hook would beat any path, so `-S` keeps it from loading."""
    path = os.pathsep.join([str(tree), *filter(None, sys.path)])
    with TemporaryDirectory() as scratch:
        output = Path(scratch, "results.json")
        done = subprocess.run(
            [sys.executable, "-S", "-P", WORKER, tree, action, output],
            input=json.dumps(libraries, default=str).encode(),
            env=os.environ | {"PYTHONPATH": path},
        )
        if done.returncode:
            raise CommitError("a commit's Snugfit did not run; its messages are above")
        return json.loads(output.read_text())
