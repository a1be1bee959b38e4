"""An NPU part as a call to the driver, with a buffer for each region."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from snugfit.backends.ethosu.executable import Executable, Slot
from snugfit.backends.ethosu.hardware import (
    ALIGNMENT,
    FAST_SCRATCH,
    INPUTS,
    OUTPUTS,
    SCRATCH,
    WEIGHTS,
    Memories,
)
from snugfit.ir.buffer import Access, Buffer, Kind, Operand
from snugfit.ir.graph import Operator, Source
from snugfit.ir.launch import Kernel, Launch, Task, Transfer
from snugfit.ir.tensor import Tensor

INVOKE = "ethosu_invoke_v3"
_NAMES = {SCRATCH: "scratch", FAST_SCRATCH: "fast_scratch", INPUTS: "inputs", OUTPUTS: "outputs"}
_DRIVER_COST = 1000  # a guess at the CPU's instructions; the NPU's own time is not estimated


@dataclass(frozen=True)
class Lowering:
    """A launch's first operand is the payload. Then come the regions, whole and in the order of
    the kernel's parameter `regions`, and last the places of the tensors within them.
    """

    operator: Operator
    buffers: Mapping[Tensor, Buffer]
    device: str
    host: str
    memories: Memories

    def task(self, executable: Executable) -> Task:
        areas = {region: self._area(region, size) for region, size in executable.sizes.items()}
        whole = {
            region: Operand(_NAMES[region], area, Access.SCRATCH, alignment=ALIGNMENT)
            for region, area in areas.items()
        }
        if INPUTS in whole:  # only its tensors hold values, and nothing in it changes
            whole[INPUTS] = replace(whole[INPUTS], access=Access.READ, size=0)
        if executable.weights:
            whole[WEIGHTS] = self._constant("weights", executable.weights)
        regions = sorted(whole)

        def place(name: str, slot: Slot, access: Access) -> Operand:
            return Operand(name, areas[slot.region], access, None, slot.offset, slot.tensor.size)

        def transfer(slot: Slot, inward: bool) -> Transfer:
            tensor = self.buffers[slot.tensor]
            if inward:
                ends = place("to", slot, Access.WRITE), Operand("from", tensor, Access.READ)
            else:
                ends = Operand("to", tensor, Access.WRITE), place("from", slot, Access.READ)
            kernel = Kernel(
                "memcpy", cost=lambda _: slot.tensor.size / 4, template="ethosu/copy.jinja"
            )
            source = Source("NPU_INPUT" if inward else "NPU_OUTPUT", slot.tensor.name, None)
            copy = Launch(kernel, ends, self.host, source=source)
            return Transfer(tensor, areas[slot.region], slot.offset, copy)

        kernel = Kernel(
            INVOKE,
            parameters={
                "regions": regions,
                # A driver with fast memory replaces that region's address, so it must be there.
                "count": max(*regions, FAST_SCRATCH) + 1,
            },
            cost=lambda _: _DRIVER_COST,
            fallible=True,
            template="ethosu/invoke.jinja",
            needs_handle=True,
        )
        operands = (
            self._constant("commands", executable.payload.to_bytes()),
            *(whole[region] for region in regions),
            *(place("input", slot, Access.READ) for slot in executable.inputs),
            *(place("output", slot, Access.WRITE) for slot in executable.outputs),
        )
        return Task(
            self.operator,
            (Launch(kernel, operands, self.device, source=self.operator.source),),
            loads=tuple(transfer(slot, inward=True) for slot in executable.inputs),
            stores=tuple(transfer(slot, inward=False) for slot in executable.outputs),
        )

    def _area(self, region: int, size: int) -> Buffer:
        pools: tuple[str, ...] = ()
        # The driver may move the fast scratch anywhere in its memory, so nothing else goes there.
        if dedicated := self.memories.dedicated:
            chosen = (dedicated,) if region == FAST_SCRATCH else self.memories.ordinary
            pools = tuple(pool.name for pool in chosen)
        return Buffer(self._name(_NAMES[region]), size, ALIGNMENT, Kind.SCRATCH, pools=pools)

    def _constant(self, name: str, data: bytes) -> Operand:
        buffer = Buffer(self._name(name), len(data), ALIGNMENT, Kind.CONSTANT, data)
        return Operand(name, buffer, Access.READ, alignment=ALIGNMENT)

    def _name(self, part: str) -> str:
        return f"{self.operator.source.name}:{part}"
