"""What the rest of the compiler asks of a kind of device."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from snugfit.backends.emitter import DeviceHarness
from snugfit.board import Board, Device
from snugfit.errors import InputError
from snugfit.ir.buffer import Allotment, Buffer
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.launch import Candidate, Kernel
from snugfit.ir.layout import Layout
from snugfit.ir.tensor import GLOBAL_SCOPE, Tensor


@dataclass(frozen=True)
class Backend(ABC):
    """One device of a board. The methods stand in the order in which the pipeline calls them."""

    # "cpu", "dma", or an accelerator's, such as "npu" or "gpu". Operators prefer accelerators.
    type: ClassVar[str] = "accelerator"
    # Whether it makes the copies between its own pools and those that it does not reach.
    transfers: ClassVar[bool] = False

    device: Device
    board: Board
    host: str = "cpu"  # the device that runs the generated C
    saves_ram: bool = True  # where it must choose, it saves RAM rather than time
    reuses_memory: bool = True  # buffers with separate lifetimes will share bytes

    def __post_init__(self) -> None:
        """Raises `InputError` if the board says of the device what does not apply to it."""
        subject = f"device {self.device.name!r}, of kind {self.device.kind},"
        if self.device.properties:
            raise InputError(f"{subject} has no properties; remove them")
        for pool in self.board.pools:
            if pool.device_memory and pool.reached_by(self.device.name):
                raise InputError(f"{subject} allocates no pool; drop {pool.name!r}'s device_memory")

    def as_present(self, board: Board) -> Board:
        """The board, held to the limits of the real device on which `verify` will run."""
        return board

    def refusals(self, graph: Graph) -> Mapping[Operator, str]:
        """The graph's operators that the device does not take, each with the reason."""
        return {}

    def prepare(self, graph: Graph) -> Graph:
        """Rewrites the operators that were placed on the device: merges, packs, gives scopes."""
        return graph

    def requested_scopes(self, operator: Operator) -> Sequence[str]:
        """The scope in which one of its operators reads each input. See `devices.scopes`."""
        return [GLOBAL_SCOPE] * len(operator.inputs)

    def can_write(self, operator: Operator, scope: str) -> bool:
        """Whether one of its operators, which may be a copy, can leave its outputs in a scope."""
        return scope == GLOBAL_SCOPE

    def stored_size(self, tensor: Tensor) -> int:
        """The bytes of a tensor in one of the device's own scopes."""
        return tensor.size

    @abstractmethod
    def lower(self, operator: Operator, buffers: Mapping[Tensor, Buffer]) -> Sequence[Candidate]:
        """The ways to run one of the device's operators. The scheduler chooses among them."""

    def sparing_variants(
        self, candidate: Candidate, cache: int, pools: tuple[str, ...]
    ) -> Iterable[Candidate]:
        """Forms of one of its candidates that read constants from a slow memory fewer times.

        That memory has a `cache` of so many bytes, and the workspace `pools` are faster than it.
        """
        return ()

    def allot(self, lifetimes: Mapping[Buffer, Sequence[range]]) -> Sequence[Allotment]:
        """For those of its buffers that can share only whole objects, not any bytes of a pool."""
        return ()

    def check(self, layout: Layout) -> None:  # noqa: B027
        """Proves what only this device requires of a layout. Raises `UnsafePlanError`."""

    def definitions(self, kernels: Iterable[Kernel]) -> str:
        """The C that its own among a library's kernels need, ahead of all calls."""
        return ""

    def harness(self) -> DeviceHarness | None:
        """How `verify` runs its kernels, if they need a real device."""
        return None

    def require_emulator(self, layout: Layout) -> None:  # noqa: B027
        """Raises `InputError` if `verify` has no way to run the device's share of a layout."""

    def describe(self, layout: Layout) -> Mapping[str, Any]:
        """What plan.json says of the device, beyond its name and kind.

        The summary repeats the list under the key "warnings".
        """
        return {}
