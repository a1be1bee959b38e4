"""Union-find over things that must be on one device."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from snugfit.errors import InputError
from snugfit.ir.virtual_device import VirtualDevice

_ANYWHERE = VirtualDevice()


@dataclass(frozen=True)
class DeviceDomain:
    """What is known of a class."""

    device: VirtualDevice = _ANYWHERE
    cause: str = ""  # the annotation that settled it
    # The devices that take all of its operators, the default first. None if it has only values.
    takers: tuple[VirtualDevice, ...] | None = None

    def join(self, other: "DeviceDomain") -> "DeviceDomain | None":
        device = self.device.join(other.device)
        takers = other.takers if self.takers is None else self.takers
        if device is None or (takers is not None and not any(map(device.join, takers))):
            return None
        return DeviceDomain(device, self.cause or other.cause, takers)


class DeviceDomains:
    def __init__(self) -> None:
        self._parents: dict[Hashable, Hashable] = {}
        self._domains: dict[Hashable, DeviceDomain] = {}  # by root

    def __getitem__(self, member: Hashable) -> DeviceDomain:
        return self._domains.get(self._root(member), DeviceDomain())

    def __setitem__(self, member: Hashable, domain: DeviceDomain) -> None:
        self._domains[self._root(member)] = domain

    def require(self, member: Hashable, device: VirtualDevice, cause: str, value: str) -> None:
        """Raises `InputError` if another annotation disagrees about `value`."""
        known = self[member]
        joined = known.device.join(device)
        if joined is None:
            raise InputError(
                f"{known.cause} wants {value} on ({known.device}), but {cause} wants it on "
                f"({device}); change one of the two"
            )
        if joined != known.device:
            self[member] = replace(known, device=joined, cause=cause)

    def offer(self, member: Hashable, domain: DeviceDomain) -> None:
        """Like `require`, but gives way."""
        self[member] = self[member].join(domain) or self[member]

    def unify(self, one: Hashable, other: Hashable) -> bool:
        """Merges two classes, unless their devices or the choices of their operators differ."""
        first, second = self[one], self[other]
        joined = first.join(second)
        if joined is None or len({first.takers, second.takers} - {None}) > 1:
            return False
        kept, merged = self._root(one), self._root(other)
        if kept != merged:
            self._parents[merged] = kept
            self._domains[kept] = joined
        return True

    def _root(self, member: Hashable) -> Hashable:
        while (parent := self._parents.get(member, member)) != member:
            # Halving each path as it is walked keeps them all short.
            self._parents[member] = self._parents.get(parent, parent)
            member = self._parents[member]
        return member
