"""The launches of a layout that run on an OpenCL device, and where their operands lie."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from snugfit.backends.emitter import EmittedKernel, Emitter
from snugfit.backends.opencl.dispatches import Binding, Dispatch, HostTransfer
from snugfit.ir.buffer import Buffer
from snugfit.ir.launch import Launch
from snugfit.ir.layout import Layout
from snugfit.ir.program import Address, inlined_launches

if TYPE_CHECKING:
    from snugfit.backends.opencl.backend import OpenClBackend

_EMITTER = Emitter(template="opencl/launch.jinja", needs_handle=True, libraries=("OpenCL",))


@dataclass(frozen=True, eq=False, kw_only=True)
class DeviceKernel(EmittedKernel):
    """Either dispatches, which together write its result, or a transfer."""

    backend: "OpenClBackend"  # through which the template finds the inventory
    dispatches: tuple[Dispatch, ...] = ()
    transfer: HostTransfer | None = None
    fallible: bool = True
    emitter: Emitter = _EMITTER

    @property
    def bindings(self) -> tuple[Binding, ...]:
        if self.transfer:
            return (self.transfer.binding,)
        return tuple(binding for dispatch in self.dispatches for binding in dispatch.bindings)

    @property
    def result(self) -> Binding | None:
        """What it writes in the device's memory."""
        if self.transfer:
            return self.transfer.binding if self.transfer.uploads else None
        return self.dispatches[0].bindings[len(self.dispatches[0].variant.scopes) - 1]


@dataclass(frozen=True)
class BoundLaunch:
    """A launch in one call of its function."""

    launch: Launch
    kernel: DeviceKernel
    buffers: tuple[Buffer, ...]  # of its operands, with arguments in the place of parameters
    addresses: tuple[Address, ...]


def bound_launches(layout: Layout) -> Iterator[BoundLaunch]:
    addresses = layout.program.addresses
    for entry in layout.program.entries:
        for launch, buffers in inlined_launches(entry.function.body, {}):
            if isinstance(launch.kernel, DeviceKernel):
                places = tuple(addresses.get(each) or Address(each, 0) for each in buffers)
                yield BoundLaunch(launch, launch.kernel, buffers, places)
