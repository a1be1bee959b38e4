"""The pools that a value may still be put in."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass

from snugfit.board import PoolKind
from snugfit.devices.board_devices import BoardDevices
from snugfit.ir.graph import Graph
from snugfit.ir.operations import ReadRows, WriteRows
from snugfit.ir.tensor import Tensor


@dataclass(eq=False)
class Store:
    """One buffer to be. Each device that touches it leaves it fewer pools."""

    pools: frozenset[str]
    holder: str  # a device that reaches them all

    def admit(self, reach: frozenset[str]) -> bool:
        """Keeps to the pools in `reach`, unless that would leave none."""
        common = self.pools & reach
        self.pools = common or self.pools
        return bool(common)


def io_tensors(graph: Graph) -> frozenset[Tensor]:
    """Those that the firmware fills or empties, perhaps by DMA."""
    callbacks = (op for op in graph.operators if isinstance(op.operation, ReadRows | WriteRows))
    streamed = (tensor for op in callbacks for tensor in op.inputs + op.outputs)
    return frozenset((*graph.inputs, *graph.outputs, *streamed))


def usable_pools(
    tensor: Tensor, devices: BoardDevices, pins: Mapping[str, str], io: Set[Tensor]
) -> frozenset[str]:
    """Whatever the devices that touch it. `pins` are pools by tensor name."""
    if tensor.name in pins:
        return frozenset([pins[tensor.name]])
    if tensor in io:
        return frozenset(devices.board.io_pools)
    return unreserved_pools(devices, constant=tensor.data is not None)


def unreserved_pools(devices: BoardDevices, constant: bool = False) -> frozenset[str]:
    kind = PoolKind.CONSTANT if constant else PoolKind.WORKSPACE
    return frozenset(p.name for p in devices.board.pools if p.kind is kind and not p.reserved)


def common_reach(names: Iterable[str], devices: BoardDevices) -> frozenset[str]:
    everything = frozenset(pool.name for pool in devices.board.pools)
    return everything.intersection(*map(devices.reach, names))
