"""Writes results to disk whole or not at all."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from snugfit.errors import InputError


def write_files(directory: Path, files: Mapping[str, str | bytes]) -> None:
    """Plain files are replaced together. A link, pipe or device stays, and is written through."""
    contents = {
        directory / name: content.encode() if isinstance(content, str) else content
        for name, content in files.items()
    }
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for path in contents:
            if path.is_dir():
                raise InputError(f"cannot write {path}: it is a folder")
        plain = {path: data for path, data in contents.items() if not _leads_elsewhere(path)}
        if plain:
            _replace_together(directory, plain)
        for path, data in contents.items():
            if path not in plain:
                path.write_bytes(data)
    except OSError as error:
        raise InputError(f"cannot write to {directory}: {error.strerror}") from error


def _leads_elsewhere(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and not path.is_file())


def _replace_together(directory: Path, contents: Mapping[Path, bytes]) -> None:
    """All are written beside their places first, so that a full disk spoils no earlier result."""
    with tempfile.TemporaryDirectory(dir=directory, prefix=".snugfit-") as staging:
        for path, data in contents.items():
            Path(staging, path.name).write_bytes(data)
        for path in contents:
            Path(staging, path.name).replace(path)
