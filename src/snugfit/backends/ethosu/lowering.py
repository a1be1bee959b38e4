"""An NPU part as a call to the driver, with a buffer for each region."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from operator import not_

from snugfit.backends.emitter import EmittedKernel, Emitter
from snugfit.backends.ethosu.executable import Executable, NpuPart, TensorLocation
from snugfit.backends.ethosu.hardware import (
    CACHE_LINE,
    FAST_SCRATCH,
    INPUTS,
    OUTPUTS,
    SCRATCH,
    WEIGHTS,
    Memories,
)
from snugfit.cores.counts import MIXED
from snugfit.ir.buffer import Access, Buffer, BufferKind, Operand
from snugfit.ir.graph import Operator, Source
from snugfit.ir.launch import Candidate, Launch, Transfer, Work
from snugfit.ir.tensor import Tensor

INVOKE = "ethosu_invoke_v3"
GUEST = "guest"  # the name of such a tensor's operands
_NAMES = {SCRATCH: "scratch", FAST_SCRATCH: "fast_scratch", INPUTS: "inputs", OUTPUTS: "outputs"}
_DRIVER = Work(1000 * MIXED)  # a guess at the CPU's share; the NPU's own time is not estimated
_INVOKE_EMITTER = Emitter(template="ethosu/invoke.jinja", extern=INVOKE, needs_handle=True)
_COPY_EMITTER = Emitter(template="ethosu/copy.jinja")


def area(owner: str, region: int, size: int, memories: Memories) -> Buffer:
    """The buffer behind a region in RAM."""
    pools: tuple[str, ...] = ()
    # The driver may move the fast scratch anywhere in its memory, so nothing else goes there.
    if memories.dedicated:
        chosen = (memories.dedicated,) if region == FAST_SCRATCH else memories.ordinary
        pools = tuple(pool.name for pool in chosen)
    return Buffer(f"{owner}:{_NAMES[region]}", size, CACHE_LINE, BufferKind.SCRATCH, pools=pools)


@dataclass(frozen=True)
class NpuLowering:
    """A launch's first operand is the payload. Then come the regions, whole and in the order of
    the kernel's parameter `regions`, and last the places of the inputs and outputs within them.
    """

    operator: Operator
    part: NpuPart
    buffers: Mapping[Tensor, Buffer]  # of the part's ports
    device: str
    host: str
    memories: Memories

    def candidate(self, executable: Executable) -> Candidate:
        regions = {n: self._region(n, size) for n, size in executable.sizes.items()}
        if executable.weights:
            regions[WEIGHTS] = self._constant("weights", executable.weights)
        numbers = sorted(regions)
        kernel = EmittedKernel(
            INVOKE,
            # A driver with fast memory replaces that region's address, so there must be one.
            parameters={"regions": numbers, "count": max([*numbers, FAST_SCRATCH]) + 1},
            work=_DRIVER,
            fallible=True,
            emitter=_INVOKE_EMITTER,
        )
        areas = {number: region.buffer for number, region in regions.items()}
        operands = (
            self._constant("commands", executable.payload.to_bytes()),
            *(regions[number] for number in numbers),
            *(_place("input", slot, areas, Access.READ) for slot in executable.inputs),
            *(_place("output", slot, areas, Access.WRITE) for slot in executable.outputs),
        )
        launches = (Launch(kernel, operands, self.device, source=self.operator.source),)
        loads = tuple(self._transfer(slot, areas, inward=True) for slot in executable.inputs)
        stores = tuple(self._transfer(slot, areas, inward=False) for slot in executable.outputs)
        if any(transfer.area in self.part.shared.values() for transfer in loads + stores):
            setup, finish = (tuple(each.copy for each in side) for side in (loads, stores))
            return Candidate(launches, setup, finish)
        copied = [slot.tensor in self.part.copied_out for slot in executable.outputs]
        finish = tuple(store.copy for store in compress(stores, copied))
        staying = tuple(compress(stores, map(not_, copied)))
        return Candidate(launches, finish=finish, loads=loads, stores=staying)

    def _region(self, number: int, size: int) -> Operand:
        if number in self.part.shared:
            access = Access.UPDATE if number in self.part.inherited else Access.WRITE
            return Operand(_NAMES[number], self.part.shared[number], access, alignment=CACHE_LINE)
        buffer = area(self.operator.source.name, number, size, self.memories)
        if number == INPUTS:  # only its tensors hold values, and nothing in it changes
            return Operand(_NAMES[number], buffer, Access.READ, size=0, alignment=CACHE_LINE)
        return Operand(_NAMES[number], buffer, Access.SCRATCH, alignment=CACHE_LINE)

    def _constant(self, name: str, data: bytes) -> Operand:
        label = f"{self.operator.source.name}:{name}"
        buffer = Buffer(label, len(data), CACHE_LINE, BufferKind.CONSTANT, data)
        return Operand(name, buffer, Access.READ, alignment=CACHE_LINE)

    def _transfer(
        self, slot: TensorLocation, areas: Mapping[int, Buffer], inward: bool
    ) -> Transfer:
        tensor, words = self.buffers[slot.tensor], slot.tensor.size / 4
        if inward:
            ends = _place("to", slot, areas, Access.WRITE), Operand("from", tensor, Access.READ)
        else:
            ends = Operand("to", tensor, Access.WRITE), _place("from", slot, areas, Access.READ)
        kernel = EmittedKernel("memcpy", work=Work(words * MIXED), emitter=_COPY_EMITTER)
        source = Source("NPU_INPUT" if inward else "NPU_OUTPUT", slot.tensor.name, None)
        copy = Launch(kernel, ends, self.host, source=source)
        return Transfer(tensor, areas[slot.region], slot.offset, copy)


def _place(name: str, slot: TensorLocation, areas: Mapping[int, Buffer], access: Access) -> Operand:
    name = GUEST if slot.is_guest else name
    return Operand(name, areas[slot.region], access, offset=slot.offset, size=slot.tensor.size)
