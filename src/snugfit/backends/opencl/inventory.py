"""The OpenCL objects that a layout needs, in the order in which `init` creates them.

Where images can lie over buffers, a pool is one buffer. Elsewhere each image object stands for a
range of the pool, and each stretch between those that holds plain tensors is a buffer. A kernel
takes sub-buffers, never the pool: OpenCL does not define writing a part of a buffer that is in use.
"""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from importlib.resources import files

from snugfit.backends.opencl import textures
from snugfit.backends.opencl.dispatches import Binding, Dispatch, KernelVariant
from snugfit.backends.opencl.launches import BoundLaunch, bound_launches
from snugfit.backends.opencl.properties import Properties
from snugfit.backends.opencl.sharing import enclosing
from snugfit.backends.opencl.textures import Image
from snugfit.board import PoolKind
from snugfit.ir.launch import Launch
from snugfit.ir.layout import Layout, PoolUse
from snugfit.ir.program import Address
from snugfit.ir.tensor import GLOBAL_SCOPE, DType

# As kernels/common.cl calls them.
_SCOPE_MACROS = {
    GLOBAL_SCOPE: "BUFFER",
    textures.WEIGHT: "WEIGHT",
    textures.NHWC: "NHWC",
    textures.TEXTURE: "TEXTURE",
}


@dataclass(frozen=True)
class MemoryObject:
    """A cl_mem for `size` bytes at `offset` in a pool."""

    pool: PoolUse
    offset: int
    size: int
    image: Image | None = None
    parent: "MemoryObject | None" = None  # whose bytes it uses; without one it is allocated

    @property
    def constant(self) -> bool:
        return self.pool.pool.kind is PoolKind.CONSTANT


@dataclass(frozen=True)
class KernelObject:
    """A cl_kernel, whose arguments are set once and for all."""

    dispatch: Dispatch
    program: int
    memories: tuple[int, ...]


class Inventory:
    """Objects go by their numbers: their positions in `memories`, `programs` and `commands`."""

    def __init__(self, layout: Layout, properties: Properties) -> None:
        self.properties = properties
        self.memories: dict[MemoryObject, int] = {}
        self.programs: dict[KernelVariant, int] = {}
        self.commands: list[KernelObject] = []
        self._pools = {use.pool.name: use for use in layout.pools}
        self._numbers: dict[tuple[Launch, tuple[Address, ...]], int] = {}

        launches = list(bound_launches(layout))
        self._images = {} if properties.images_over_buffers else self._own_images(launches)
        self._buffers = self._own_buffers(launches)
        for bound in launches:
            self._enter(bound)

    def number(self, launch: Launch, addresses: tuple[Address, ...]) -> int:
        """Of a transfer's memory, or else of the launch's first command."""
        return self._numbers[launch, addresses]

    @property
    def allocations(self) -> list[MemoryObject]:
        return [memory for memory in self.memories if memory.parent is None]

    @property
    def alignment(self) -> int:
        """What the board promises of every offset."""
        return min(memory.pool.pool.alignment for memory in self.memories)

    @property
    def sources(self) -> dict[str, list[str]]:
        """The lines of the kernels' files, by name."""
        names = ["common", *sorted({variant.kernel for variant in self.programs})]
        folder = files("snugfit.backends.opencl") / "kernels"
        return {n: (folder / f"{n}.cl").read_text(encoding="utf-8").splitlines() for n in names}

    def options(self, variant: KernelVariant) -> str:
        """What specializes a kernel's file when it is built."""
        roles = (*("FIRST", "SECOND")[: len(variant.scopes) - 1], "RESULT")
        macros = [f"{r}={_SCOPE_MACROS[s]}" for r, s in zip(roles, variant.scopes, strict=True)]
        if variant.formula:
            macros.append(f"FORMULA={variant.formula}")
        if self.properties.element is DType.FLOAT16:
            macros.append("HALF_WEIGHTS")
        return " ".join(f"-D{macro}" for macro in macros)

    def _enter(self, bound: BoundLaunch) -> None:
        kernel, number = bound.kernel, len(self.commands)
        if kernel.transfer:
            number = self._register(self._memory(bound, kernel.transfer.binding))
        self._numbers[bound.launch, bound.addresses] = number
        for dispatch in kernel.dispatches:
            program = self.programs.setdefault(dispatch.variant, len(self.programs))
            memories = (self._register(self._memory(bound, each)) for each in dispatch.bindings)
            self.commands.append(KernelObject(dispatch, program, tuple(memories)))

    def _register(self, memory: MemoryObject) -> int:
        if memory.parent:
            self._register(memory.parent)
        return self.memories.setdefault(memory, len(self.memories))

    def _memory(self, bound: BoundLaunch, binding: Binding) -> MemoryObject:
        wanted = self._wanted(bound, binding)
        pool, offset, size = wanted.pool, wanted.offset, wanted.size
        if wanted.image and not self.properties.images_over_buffers:
            return wanted if wanted.constant else self._images[pool, offset]
        (whole,) = (b for b in self._buffers[pool] if b.offset <= offset < b.offset + b.size)
        part = MemoryObject(pool, offset, size, None, whole)
        return MemoryObject(pool, offset, size, wanted.image, part) if wanted.image else part

    def _wanted(self, bound: BoundLaunch, binding: Binding) -> MemoryObject:
        address, buffer = bound.addresses[binding.operand], bound.buffers[binding.operand]
        assert isinstance(address.base, str)
        return MemoryObject(
            self._pools[address.base], address.offset, buffer.size or 0, binding.image
        )

    def _all_wanted(self, launches: list[BoundLaunch]) -> list[MemoryObject]:
        return [self._wanted(bound, each) for bound in launches for each in bound.kernel.bindings]

    def _own_images(self, launches: list[BoundLaunch]) -> dict[tuple[PoolUse, int], MemoryObject]:
        sharing = defaultdict(list)
        for wanted in self._all_wanted(launches):
            if wanted.image:
                sharing[wanted.pool, wanted.offset].append(wanted.image)
        images = {place: enclosing(each) for place, each in sharing.items()}
        return {place: MemoryObject(*place, image.size, image) for place, image in images.items()}

    def _own_buffers(self, launches: list[BoundLaunch]) -> dict[PoolUse, list[MemoryObject]]:
        cuts = defaultdict(list)
        for pool, offset in sorted(self._images, key=lambda place: place[1]):
            if pool.pool.kind is PoolKind.WORKSPACE:
                cuts[pool].append(offset)
        stretches = defaultdict(list)
        for each in self._all_wanted(launches):
            if self.properties.images_over_buffers or not each.image:
                stretches[each.pool, bisect_right(cuts[each.pool], each.offset)].append(each)
        buffers = defaultdict(list)
        for (pool, _), parts in stretches.items():
            start = min(part.offset for part in parts)
            end = max(part.offset + part.size for part in parts)
            buffers[pool].append(MemoryObject(pool, start, end - start))
        return buffers
