"""The failures that users are meant to see. Each message names a cause and a remedy."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_LONGEST_NAME = 160


class SnugfitError(Exception):
    """A failure that the command line reports without a traceback."""

    exit_status = 1


class InputError(SnugfitError):
    """A file, option or program is malformed, unsupported or past a limit."""

    exit_status = 2


class MissingToolError(SnugfitError):
    """A compiler, emulator or reference that the job needs is not installed."""

    exit_status = 2


class DoesNotFitError(SnugfitError):
    """No placement was found within the pools' capacities."""


class UnsafePlanError(SnugfitError):
    """A placement or plan would corrupt data, or breaks an alignment or a capacity."""


@contextmanager
def within(place: object) -> Iterator[None]:
    """An `InputError` from the block gains the place, such as a file, that it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def unknown_name(what: str, name: str, known: Iterable[str]) -> str:
    """A message that suggests the nearest known names."""
    known = list(known)
    nearest = ", ".join(map(quoted, difflib.get_close_matches(name, known, 3) or known[:8]))
    return f"there is no {what} named {name!r}" + (f"; try {nearest}" if known else "")


def first_few(names: Iterable[str], most: int) -> str:
    """The first few distinct names, and a count of the rest."""
    distinct = list(dict.fromkeys(names))
    rest = len(distinct) - most
    return ", ".join(distinct[:most]) + (f" and {rest} more" if rest > 0 else "")


def quoted(name: str) -> str:
    """A name from a user's file, fit for a message: escaped, and cut short if it is very long."""
    return repr(
        name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 43]}...{name[-40:]}"
    )
