"""A board's devices, as planning sees them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from snugfit.backends import Backend
from snugfit.board import Board
from snugfit.errors import InputError
from snugfit.ir.graph import Graph
from snugfit.ir.virtual_device import VirtualDevice


@dataclass(frozen=True)
class BoardDevices:
    """Devices go by their names on the board."""

    backends: Mapping[str, Backend]
    host: str  # the CPU that calls the library, and the default device

    @property
    def board(self) -> Board:
        return self.backends[self.host].board

    @cached_property
    def virtual(self) -> dict[str, VirtualDevice]:
        """With only the scope open. The host comes first."""
        return {
            name: VirtualDevice(type=backend.type, id=name, target=backend.device.kind)
            for name, backend in ({self.host: self.backends[self.host]} | {**self.backends}).items()
        }

    def of_type(self, wanted: str) -> list[str]:
        return [name for name, device in self.virtual.items() if device.type == wanted]

    @cached_property
    def accelerators(self) -> list[str]:
        return [name for name, device in self.virtual.items() if device.type not in ("cpu", "dma")]

    def name(self, wanted: VirtualDevice) -> str:
        """The first device that agrees with what is settled of `wanted`."""
        for name, device in self.virtual.items():
            if device.join(wanted):
                return name
        known = ", ".join(f"{name} ({device.target})" for name, device in self.virtual.items())
        raise InputError(f"there is no device with {wanted}; the board has {known}")

    def named(self, wanted: VirtualDevice) -> tuple[str, ...]:
        """Like `name`, but none if only its scope is settled."""
        return () if wanted.type is wanted.id is wanted.target is None else (self.name(wanted),)

    def canonical(self, wanted: VirtualDevice) -> VirtualDevice:
        """If it says anything about the device, then all that the board says."""
        if not self.named(wanted):
            return wanted
        return wanted.with_defaults(self.virtual[self.name(wanted)])

    def reach(self, device: str) -> frozenset[str]:
        """The names of the pools that a device reaches."""
        return frozenset(pool.name for pool in self.board.pools if pool.reached_by(device))


def prepare_for_devices(graph: Graph, devices: BoardDevices) -> Graph:
    """Each backend rewrites the operators that were assigned to its device."""
    for backend in devices.backends.values():
        graph = backend.prepare(graph)
    return graph
