"""A last line that reveals any edit of a file, for those that users are tempted to edit."""

from hashlib import sha256

_LABEL = "Digest of the lines above: "


def with_digest(path: str, body: str) -> str:
    return f"{body}{_start(path)}{sha256(body.encode()).hexdigest()[:12]}\n"


def is_intact(path: str, text: str) -> bool:
    """Line endings may have changed."""
    text = "\n".join(text.splitlines()).rstrip("\n") + "\n"
    return text == with_digest(path, text.rpartition(_start(path))[0])


def _start(path: str) -> str:
    return f"\n{'//' if path.endswith('.ino') else '#'} {_LABEL}"
