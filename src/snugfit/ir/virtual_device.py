"""Where a value is stored, as far as that is known."""

from dataclasses import dataclass, replace
from functools import lru_cache

from snugfit.board.model import canonical


@dataclass(frozen=True, kw_only=True)
class VirtualDevice:
    """Each field may be left open, as None. Letter case, and - against _, make no difference."""

    type: str | None = None  # "cpu", "npu", "gpu", ...
    id: str | None = None  # the device's name on the board
    target: str | None = None  # its kind there: "cortex-m55", "ethos-u55-128", ...
    scope: str | None = None  # "global", "global.texture", ...

    def __post_init__(self) -> None:
        for name, value in self._settled().items():
            spelling = canonical(value)
            object.__setattr__(self, name, spelling if name == "id" else spelling.replace("_", "-"))

    def join(self, other: "VirtualDevice") -> "VirtualDevice | None":
        """The fields of both, or None if they disagree on one."""
        return _join(self, other)

    def with_defaults(self, defaults: "VirtualDevice") -> "VirtualDevice":
        """Fills the open fields. An id or a target is of no use to a device of another type."""
        if self.type not in (None, defaults.type):
            defaults = replace(defaults, id=None, target=None)
        return VirtualDevice(**defaults._settled() | self._settled())

    def __str__(self) -> str:
        settled = (f"{name} {value!r}" for name, value in self._settled().items())
        return ", ".join(settled) or "any device"

    def _settled(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if value is not None}


@lru_cache  # planning joins the same few devices for every operator
def _join(one: VirtualDevice, other: VirtualDevice) -> VirtualDevice | None:
    mine, theirs = one._settled(), other._settled()
    if any(mine[name] != theirs[name] for name in mine.keys() & theirs.keys()):
        return None
    return VirtualDevice(**mine | theirs)


@dataclass(frozen=True)
class Signature:
    """Where an operator needs each input and leaves each output. Open ones follow the operator."""

    inputs: tuple[VirtualDevice, ...]
    outputs: tuple[VirtualDevice, ...]
