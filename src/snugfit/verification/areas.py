"""A plan's memory as the harness sees it."""

from itertools import count

from snugfit.board import PoolKind
from snugfit.ir.buffer import Buffer
from snugfit.ir.tensor import Tensor
from snugfit.planned import PlannedModels
from snugfit.verification.script import Area, Extent

GUARD_SIZE = 256


def tensor_of(port: Buffer) -> Tensor:
    assert port.tensor is not None, "a model's inputs and outputs are tensors"
    return port.tensor


class Areas:
    """Numbers the pools, the guards, and each input and output, called a port.

    The area of a pooled port lies inside its pool, wherever the library's header says. That of a
    streamed input is the frame from which the callback copies rows, and that of a streamed output
    the frame to which it copies them. That of device memory is a mirror, to which a probed
    library copies what each kernel wrote.
    """

    def __init__(self, plan: PlannedModels) -> None:
        self.layout = layout = plan.layout
        self.models = plan.models  # in the order of the harness's table
        self._addresses = layout.program.addresses
        self._harnesses = list(plan.harnesses)
        numbers = count()
        self.guards = tuple(
            Area(next(numbers), f"the memory {side} the library's", GUARD_SIZE)
            for side in ("below", "above")
        )
        self.pools: dict[str, Area] = {}
        for use in layout.pools:
            if use.size:
                writable = use.pool.kind is PoolKind.WORKSPACE
                self.pools[use.pool.name] = Area(
                    next(numbers),
                    f"pool {use.pool.name!r}",
                    use.size,
                    use.alignment,
                    allocated=writable and use.pool.external,
                    writable=writable,
                    in_bss=writable and use.pool.section is None and not use.pool.external,
                )
        self.ports: dict[Buffer, Area] = {}
        self.readers: set[Buffer] = set()  # ports that stand for the callback of a streamed input
        for model in plan.models:
            entry = model.entry
            tensors = {port: tensor_of(port) for port in (*entry.inputs, *entry.outputs)}
            if model.streamed_input:
                reader = entry.inputs[model.streamed_input.position]
                self.readers.add(reader)
                tensors[reader] = model.streamed_input.frame
            for port, tensor in tensors.items():
                self.ports[port] = Area(
                    next(numbers),
                    f"{'input' if port in entry.inputs else 'output'} {tensor.name!r}",
                    tensor.size,
                    port.alignment,
                    allocated=port in entry.function.parameters,
                )
        self.count = next(numbers)

    @property
    def workspace(self) -> list[Area]:
        return [area for area in self.pools.values() if area.writable]

    def dense(self, tensor: Tensor, stored: bytes) -> bytes:
        """A tensor's bytes as they would be in the global scope."""
        for harness in self._harnesses:
            stored = harness.dense(tensor, stored)
        return stored

    def locate(self, buffer: Buffer) -> Extent:
        """Where the plan puts a port or an allocated buffer."""
        address = self._addresses.get(buffer)
        if address is None:
            return self.ports[buffer].whole
        base = address.base
        home = self.pools[base].whole if isinstance(base, str) else self.locate(base)
        return home.part(address.offset, buffer.size or 0)
