"""The boards that come with Snugfit: one file each in `builtin/`."""

import os
from pathlib import Path

from snugfit.board.file import read_board
from snugfit.board.model import Board, canonical
from snugfit.errors import InputError


def builtin_files() -> dict[str, Path]:
    """By the board's name, in alphabetical order."""
    paths = Path(__file__).with_name("builtin").glob("*.toml")
    return dict(sorted((path.stem, path) for path in paths))


def builtin_file(name: str) -> Path | None:
    files = builtin_files()
    return next((files[each] for each in files if canonical(each) == canonical(name)), None)


def find_board(name: str | os.PathLike[str]) -> Board:
    """A built-in board by its name, or else the board in the file at that path."""
    if isinstance(name, str):
        if path := builtin_file(name):
            return read_board(path)
        if Path(name).stem == name and not os.path.lexists(name):
            names = ", ".join(builtin_files())
            raise InputError(f"there is no board {name!r}; name a board file, or one of {names}")
    return read_board(Path(name))
