"""The user's choice of devices, by operator name or type."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from snugfit.errors import InputError, unknown_name
from snugfit.ir.graph import Source
from snugfit.ir.virtual_device import VirtualDevice


@dataclass(frozen=True)
class DevicePattern:
    """One `--place`."""

    pattern: str
    device: VirtualDevice

    def matches(self, source: Source) -> bool:
        """Names may hold brackets, so the pattern also stands for itself."""
        pattern = self.pattern.casefold()
        texts = (source.type.casefold(), source.name.casefold())
        return any(text == pattern or fnmatchcase(text, pattern) for text in texts)

    def __str__(self) -> str:
        return f"--place {self.pattern!r}"


def last_match(places: Sequence[DevicePattern], source: Source) -> DevicePattern | None:
    return next((place for place in reversed(places) if place.matches(source)), None)


def require_matches(places: Iterable[DevicePattern], sources: Sequence[Source]) -> None:
    for place in places:
        if not any(map(place.matches, sources)):
            known = dict.fromkeys([*(s.type for s in sources), *(s.name for s in sources)])
            advice = unknown_name("operator or type", place.pattern, known)
            raise InputError(f"{place} matches nothing: {advice}")
