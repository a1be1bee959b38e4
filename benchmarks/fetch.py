"""Fetches the files of corpus.tsv into the folder that SNUGFIT_CORPUS names."""

import argparse
import csv
import hashlib
import http.client
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urlsplit
from urllib.request import urlopen

from benchmarks.corpus import PublicFile, corpus_folder, read_manifest

# Its /raw/ addresses redirect to a file's content, also where Git LFS stores that.
DEFAULT_SERVER = "https://github.com"
TIMEOUT_SECONDS = 60
LARGEST_DOWNLOAD = 64 << 20
_LFS_POINTER = b"version https://git-lfs."


class FetchError(Exception):
    """One file could not be had. The others may still be."""


class UnreachableError(FetchError):
    """No file can be had."""


def _trace(content: bytes, *, inclusive: bool) -> bytes:
    """Keeps four columns, with half-open lifetimes and one way of ending lines."""
    lines = ["id,lower,upper,size\n"]
    for row in csv.DictReader(content.decode("utf-8-sig").splitlines()):
        lower, upper, size = (int(row[column]) for column in ("lower", "upper", "size"))
        lines.append(f"{row['id']},{lower},{upper + inclusive},{size}\n")
    return "".join(lines).encode()


CONVERSIONS: dict[str, Callable[[bytes], bytes]] = {
    "none": bytes,
    "trace": partial(_trace, inclusive=False),
    "inclusive-trace": partial(_trace, inclusive=True),
}


def is_intact(entry: PublicFile, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == entry.sha256


def fetch(entry: PublicFile, folder: Path, server: str) -> bool:
    """Returns whether the file had to be downloaded."""
    target = folder / entry.file
    if os.path.lexists(target):
        if target.is_file() and is_intact(entry, target.read_bytes()):
            return False
        raise FetchError(f"{target} is not the public file, and was left alone; move it away")
    url = f"{server.rstrip('/')}/{entry.repository}/raw/{entry.commit}/{quote(entry.path)}"
    content = _download(url)
    if content.startswith(_LFS_POINTER):
        raise FetchError(f"{url} gave a Git LFS pointer; the server must give the file itself")
    try:
        content = CONVERSIONS[entry.conversion](content)
    except (csv.Error, KeyError, TypeError, ValueError):
        raise FetchError(f"{url} is not a list of buffers") from None
    if not is_intact(entry, content):
        found = hashlib.sha256(content).hexdigest()
        raise FetchError(f"{url} has the SHA-256 {found}, not {entry.sha256}")
    _write_whole(target, content)
    return True


def _download(url: str) -> bytes:
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content: bytes = response.read(LARGEST_DOWNLOAD + 1)
            unread = response.length
    except HTTPError as error:
        raise FetchError(f"{url} answered {error.code} {error.reason}") from None
    except (URLError, http.client.InvalidURL) as error:
        raise UnreachableError(f"cannot reach {url}: {getattr(error, 'reason', error)}") from None
    except (OSError, http.client.HTTPException) as error:
        raise FetchError(f"the download of {url} broke off: {error}") from None
    if len(content) > LARGEST_DOWNLOAD:
        raise FetchError(f"{url} is larger than {LARGEST_DOWNLOAD:,} bytes")
    if unread:
        raise FetchError(f"the download of {url} broke off after {len(content):,} bytes")
    return content


def _write_whole(target: Path, content: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial_file = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        partial_file.write_bytes(content)
        partial_file.replace(target)
    finally:
        partial_file.unlink(missing_ok=True)


def fetch_all(entries: Sequence[PublicFile], folder: Path, server: str) -> int:
    """Returns the exit status."""
    ready = 0
    for entry in entries:
        try:
            if fetch(entry, folder, server):
                print(f"fetched {entry.file} ({entry.licence})", flush=True)
            ready += 1
        except (FetchError, OSError) as error:
            print(f"error: {entry.file}: {error}", file=sys.stderr)
            if isinstance(error, UnreachableError | OSError):
                print("Stopped. The next run goes on from here.", file=sys.stderr)
                return 1
    print(f"{ready} of {len(entries)} public files are in {folder}, with the right checksums.")
    return int(ready < len(entries))


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fetch", description=__doc__)
    parser.add_argument(
        "--server",
        metavar="URL",
        default=os.environ.get("SNUGFIT_CORPUS_SERVER") or DEFAULT_SERVER,
        help="serves URL/REPOSITORY/raw/COMMIT/PATH; default: SNUGFIT_CORPUS_SERVER, or GitHub",
    )
    server = parser.parse_args(argv).server
    if urlsplit(server).scheme not in ("http", "https"):
        parser.error(f"the server's address must start with https:// or http://, not {server!r}")
    try:
        return fetch_all(read_manifest(), corpus_folder(), server)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
