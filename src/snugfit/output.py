"""Writes results to disk whole or not at all."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from snugfit.errors import InputError


def write_files(directory: Path, files: Mapping[str, str | bytes]) -> None:
    """All are written beside their places first, so that a full disk spoils no earlier result."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for name in files:
            if (directory / name).is_dir():
                raise InputError(f"cannot write {directory / name}: it is a folder")
        with tempfile.TemporaryDirectory(dir=directory, prefix=".snugfit-") as staging:
            for name, content in files.items():
                data = content.encode() if isinstance(content, str) else content
                Path(staging, name).write_bytes(data)
            for name in files:
                Path(staging, name).replace(directory / name)
    except OSError as error:
        raise InputError(f"cannot write to {directory}: {error.strerror}") from error
