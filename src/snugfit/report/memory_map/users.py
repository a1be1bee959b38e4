"""Which steps read, write or view each buffer."""

from collections import defaultdict
from collections.abc import Iterator

from snugfit.report.document import Document


def users_of(document: Document) -> dict[str, tuple[int, ...]]:
    """By id, in running order."""
    users = defaultdict(set)
    for number, step in enumerate(document.get("steps", ())):
        for name in step.get("buffers", ()):
            users[name].add(number)
    for name, number in _viewed(document):
        users[name].add(number)
    return {name: tuple(sorted(numbers)) for name, numbers in users.items()}


def _viewed(document: Document) -> Iterator[tuple[str, int]]:
    """A view lists no buffers, but its result begins to live there, tied to each source."""
    views = {n for n, step in enumerate(document.get("steps", ())) if step["kind"] == "view"}
    lifetimes = {buffer["id"]: buffer.get("lifetime", ()) for buffer in document["buffers"]}
    for tie in document.get("ties", ()):
        for start in views.intersection(span["start"] for span in lifetimes[tie["buffer"]]):
            yield from ((tie["buffer"], start), (tie["base"], start))
