"""The steps by which a graph's operators become work for an OpenCL queue."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Any

from snugfit.backends.backend import Backend
from snugfit.backends.emitter import DeviceHarness
from snugfit.backends.opencl import KIND, checks, presence, sharing, support, textures
from snugfit.backends.opencl.inventory import Inventory, MemoryObject
from snugfit.backends.opencl.launches import DeviceKernel
from snugfit.backends.opencl.lowering import DispatchBuilder
from snugfit.backends.opencl.properties import Properties, properties_of
from snugfit.board import Board, Pool, PoolKind
from snugfit.board.model import canonical
from snugfit.errors import InputError
from snugfit.ir.buffer import Allotment, Buffer
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.launch import Candidate, Launch
from snugfit.ir.layout import Layout
from snugfit.ir.operations import DeviceCopy
from snugfit.ir.tensor import DType, Tensor

# How far results may be from a reference's, which sums in another order and stores float32.
TOLERANCES = {DType.FLOAT32: 1e-4, DType.FLOAT16: 3e-2}


class OpenClBackend(Backend):
    type = "gpu"
    transfers = True

    @cached_property
    def properties(self) -> Properties:
        return properties_of(self.device)

    def __post_init__(self) -> None:
        name = self.device.name
        properties_of(self.device)
        if sum(canonical(device.kind) == KIND for device in self.board.devices) > 1:
            raise InputError(f"a board may have one {KIND} device; keep only {name!r}")
        for pool in self._pools:
            if not (pool.device_memory or pool.reserved):
                raise InputError(
                    f"{name!r} reaches only its own memory, which pool {pool.name!r} is not; "
                    f'give that devices = ["{self.host}"], or else device_memory = true'
                )
        for kind in PoolKind:
            if not any(pool.kind is kind and not pool.reserved for pool in self._pools):
                raise InputError(
                    f"{name!r} has no {kind.value} pool; add a [[{kind.value}_pool]] with "
                    f'devices = ["{name}"] and device_memory = true'
                )

    def as_present(self, board: Board) -> Board:
        present = presence.present_device()
        properties = present.tightened(self.properties)
        device = replace(self.device, properties=tuple(asdict(properties).items()))

        def aligned(pool: Pool) -> Pool:
            alignment = max(pool.alignment, present.base_alignment(properties))
            own = pool.device_memory and pool.reached_by(device.name)
            return replace(pool, alignment=alignment) if own else pool

        return Board(
            tuple(device if each.name == device.name else each for each in board.devices),
            tuple(map(aligned, board.workspace_pools)),
            tuple(map(aligned, board.constant_pools)),
        )

    def refusals(self, graph: Graph) -> Mapping[Operator, str]:
        return support.refusals(graph, self.properties)

    def requested_scopes(self, operator: Operator) -> Sequence[str]:
        return support.requested_scopes(operator, self.properties)

    def can_write(self, operator: Operator, scope: str) -> bool:
        return support.can_write(operator, scope, self.properties)

    def stored_size(self, tensor: Tensor) -> int:
        return textures.image_of(tensor.shape, tensor.scope, self.properties).size

    def lower(self, operator: Operator, buffers: Mapping[Tensor, Buffer]) -> list[Candidate]:
        lowering = DispatchBuilder(operator, buffers, self.properties)
        operation = operator.operation
        if isinstance(operation, DeviceCopy) and operation.sides:
            transfer = lowering.transfer(operation.sides, self.device.name)
            name = "upload" if transfer.uploads else "download"
            kernel = DeviceKernel(name, backend=self, transfer=transfer)
        else:
            dispatches = lowering.dispatches()
            name = dispatches[0].variant.kernel
            kernel = DeviceKernel(name, backend=self, dispatches=dispatches)
        launch = Launch(kernel, tuple(lowering.operands), self.device.name, source=operator.source)
        return [Candidate((launch,))]

    def allot(self, lifetimes: Mapping[Buffer, Sequence[range]]) -> Sequence[Allotment]:
        if self.properties.images_over_buffers:
            return ()
        return sharing.image_objects(lifetimes, self.properties)

    def check(self, layout: Layout) -> None:
        checks.check(layout, self.properties)

    def harness(self) -> DeviceHarness:
        return DeviceHarness(
            source=presence.harness_source,
            device_name=lambda: presence.present_device().name,
            dense=partial(textures.dense_bytes, properties=self.properties),
            tolerance=TOLERANCES[self.properties.element],
        )

    def describe(self, layout: Layout) -> Mapping[str, Any]:
        inventory = self.inventory(layout)
        return {
            "properties": asdict(self.properties),
            "allocations": list(map(_described, inventory.allocations)),
            "kernels": list(map(str, inventory.programs)),
        }

    def inventory(self, layout: Layout) -> Inventory:
        """Made once, as the template asks for it at every launch."""
        if layout not in self._inventories:
            self._inventories[layout] = Inventory(layout, self.properties)
        return self._inventories[layout]

    @cached_property
    def _inventories(self) -> dict[Layout, Inventory]:
        return {}

    @property
    def _pools(self) -> list[Pool]:
        return [pool for pool in self.board.pools if pool.reached_by(self.device.name)]


def _described(memory: MemoryObject) -> dict[str, Any]:
    described = {"pool": memory.pool.pool.name, "offset": memory.offset, "size": memory.size}
    if memory.image:
        described |= {"width": memory.image.width, "height": memory.image.height}
    return described
