"""State, branches and loops, and what is left to devices or to the firmware."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from snugfit.ir.operations.base import Operation
from snugfit.ir.virtual_device import VirtualDevice

if TYPE_CHECKING:
    from snugfit.ir.graph import Graph


@dataclass(frozen=True)
class Assign(Operation):
    """Inputs: a value, and the variable that takes its bytes. It has no output."""


@dataclass(frozen=True)
class If(Operation):
    """Inputs: a boolean, then those of both graphs. The outputs are the chosen graph's."""

    then: "Graph"
    otherwise: "Graph"


@dataclass(frozen=True)
class While(Operation):
    """Inputs, which both graphs take: the carried values, then those that stay the same.

    The condition gives a boolean, and the body the next carried values, which end as the outputs.
    """

    condition: "Graph"
    body: "Graph"


@dataclass(frozen=True)
class Custom(Operation):
    """A function that the firmware supplies."""

    name: str
    options: bytes = b""
    scratch: int = 0


@dataclass(frozen=True)
class OnDevice(Operation):
    """A hint for device planning, which removes it. The output is the input."""

    device: VirtualDevice
    constrain_body: bool = True  # the input is on the device
    constrain_result: bool = False  # and so is the output, for its readers


@dataclass(frozen=True)
class DeviceCopy(Operation):
    """The same value in another device's memory, or in another scope."""

    source: VirtualDevice
    destination: VirtualDevice
    # If the operator's device does not reach both pools: by name, a device that reaches each.
    sides: tuple[str, str] | None = None


@dataclass(frozen=True)
class ReadRows(Operation):
    """Asks the firmware for the output's rows, in order. The input is the callback."""


@dataclass(frozen=True)
class Opaque(Operation):
    """Reads all its inputs and writes all its outputs: enough to plan, not to compile."""

    reason: str = ""  # why a known operator type was not understood
    effects: bool = False  # beyond its outputs: it must run, and in order with others like it
