"""What Vela makes of an NPU part, read from its `ethos-u` operator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from snugfit.backends.ethosu import OWN_INPUTS
from snugfit.backends.ethosu.commands import touches
from snugfit.backends.ethosu.hardware import (
    ALIGNMENT,
    CACHE_LINE,
    FAST_SCRATCH,
    INPUTS,
    OUTPUTS,
    SCRATCH,
    WEIGHTS,
)
from snugfit.backends.ethosu.payload import Payload
from snugfit.errors import InputError
from snugfit.frontends.tflite.reader import OFFLINE_PLAN, Node
from snugfit.ir.buffer import Buffer
from snugfit.ir.operations import External
from snugfit.ir.tensor import Tensor
from snugfit.sizes import align_up


@dataclass(frozen=True)
class TensorLocation:
    """Where the commands expect a tensor."""

    tensor: Tensor
    region: int
    offset: int
    is_guest: bool = False  # it only lies there during the part, whose commands leave it alone

    @property
    def end(self) -> int:
        return self.offset + self.tensor.size


@dataclass(frozen=True)
class Executable:
    payload: Payload = field(repr=False)
    weights: bytes = field(repr=False)
    sizes: dict[int, int]  # of the regions in RAM, in whole cache lines as the weights are
    inputs: tuple[TensorLocation, ...]
    outputs: tuple[TensorLocation, ...]


@dataclass(frozen=True, eq=False)
class NpuPart(External):
    """Operators that the NPU runs in one call, by any one of the `executables`."""

    executables: tuple[Executable, ...]
    # Its inputs and then outputs as the slots name them. Routing may since have put in copies.
    ports: tuple[Tensor, ...]
    # Parts that Vela compiled together may leave tensors for each other in their scratch, and the
    # file does not say which. If they do, they share these regions, which nothing else may enter.
    shared: Mapping[int, Buffer] = field(default_factory=dict)
    inherited: frozenset[int] = frozenset()  # those of them that an earlier part has used
    copied_out: frozenset[Tensor] = frozenset()  # outputs that must not stay in their region

    @property
    def keeps_order(self) -> bool:
        return bool(self.shared)


def read_executable(node: Node, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> Executable:
    """`inputs` and `outputs` are the graph's tensors for the node's. Raises `InputError`."""
    present = [tensor for tensor in node.inputs if tensor is not None]
    if len(present) < max(len(node.inputs), OWN_INPUTS) or present[0].data is None:
        raise InputError("it does not start with commands, weights, scratch and fast scratch")
    commands, weights, scratch, fast_scratch, *own_inputs = present
    payload = Payload.parse(_data(commands))
    reach: dict[int, int] = {}
    for touch in touches(payload.commands):
        reach[touch.region] = max(reach.get(touch.region, 0), touch.end)
    separate = INPUTS in reach or OUTPUTS in reach

    def slots(
        declared: Sequence[Tensor], ours: Sequence[Tensor], region: int
    ) -> tuple[TensorLocation, ...]:
        if separate and len(declared) == 1:
            return (TensorLocation(ours[0], region, 0),)
        base = 0 if separate else scratch.arena_offset or 0
        return tuple(
            TensorLocation(tensor, region if separate else SCRATCH, _offset(each, base))
            for each, tensor in zip(declared, ours, strict=True)
        )

    reads, writes = slots(own_inputs, inputs, INPUTS), slots(node.outputs, outputs, OUTPUTS)
    # Vela declares both kinds of scratch even where the commands use neither.
    sizes = {r: t.size for r, t in ((SCRATCH, scratch), (FAST_SCRATCH, fast_scratch)) if r in reach}
    for slot in reads + writes:
        sizes[slot.region] = max(sizes.get(slot.region, 0), slot.end)
    sizes = {region: align_up(size, CACHE_LINE) for region, size in sizes.items()}
    data = _data(weights) if WEIGHTS in reach else b""
    return Executable(payload, data + bytes(-len(data) % CACHE_LINE), sizes, reads, writes)


def _data(tensor: Tensor) -> bytes:
    return b"" if tensor.data is None else tensor.data.tobytes()


def _offset(tensor: Tensor, base: int) -> int:
    if tensor.variable:
        raise InputError(f"it keeps state in {tensor.describe()}")
    if tensor.arena_offset is None:
        raise InputError(f"the file's {OFFLINE_PLAN} gives no offset for {tensor.describe()}")
    offset = tensor.arena_offset - base
    if offset < 0 or offset % ALIGNMENT:
        raise InputError(
            f"{tensor.describe()} is at offset {offset}, not a multiple of {ALIGNMENT}"
        )
    return offset
