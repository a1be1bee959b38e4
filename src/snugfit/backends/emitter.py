"""How a backend's kernels are written in C, and how `verify` runs them on a real device."""

from collections.abc import Callable
from dataclasses import dataclass

from snugfit.ir.launch import Kernel, Launch
from snugfit.ir.tensor import Tensor


@dataclass(frozen=True, kw_only=True)
class Emitter:
    # A Jinja template under `backends/`, with the macros that cpu/kernel.jinja describes.
    template: str
    # The function that the template calls and the firmware must supply. In it, `{model}` stands
    # for the model's prefix and `{name}` for the kernel's name, as C spells them.
    extern: str | None = None
    needs_handle: bool = False  # of its device, from the firmware
    libraries: tuple[str, ...] = ()  # to link with


@dataclass(frozen=True, eq=False, kw_only=True)
class EmittedKernel(Kernel):
    """Any other kernel is a stand-in, which can be planned but not compiled."""

    emitter: Emitter


def emitter_of(launch: Launch) -> Emitter | None:
    return launch.kernel.emitter if isinstance(launch.kernel, EmittedKernel) else None


@dataclass(frozen=True, kw_only=True)
class DeviceHarness:
    """What it takes to run a backend's kernels on a real device of the machine that verifies."""

    # C that defines `snugfit_verify_device`, from the names of the library, model and handle.
    source: Callable[[str, str, str], str]
    device_name: Callable[[], str]  # of the one that it finds
    # A tensor's bytes in the global scope, from those in one of the device's own.
    dense: Callable[[Tensor, bytes], bytes]
    tolerance: float  # of floats, which the device computes in its own way
