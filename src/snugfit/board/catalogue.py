"""The boards that come with Snugfit: one file each in `builtin/`."""

import os
from pathlib import Path

from snugfit.board.file import read_board
from snugfit.board.model import Board, canonical
from snugfit.errors import InputError

_FOLDER = Path(__file__).with_name("builtin")


def find_board(name: str | os.PathLike[str]) -> Board:
    """A built-in board by its name, or else the board in the file at that path."""
    builtin = sorted(_FOLDER.glob("*.toml"))
    if isinstance(name, str):
        for path in builtin:
            if canonical(path.stem) == canonical(name):
                return read_board(path)
        if Path(name).stem == name and not os.path.lexists(name):
            names = ", ".join(path.stem for path in builtin)
            raise InputError(f"there is no board {name!r}; name a board file, or one of {names}")
    return read_board(Path(name))
