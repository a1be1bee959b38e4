"""What a launch asks of the device's queue."""

from dataclasses import dataclass

from snugfit.backends.opencl.textures import Image
from snugfit.ir.tensor import Shape

Vector = tuple[int, ...] | tuple[float, ...]  # an int4 or a float4, with zeros past its end


@dataclass(frozen=True)
class Binding:
    """How a kernel or a transfer takes one of its launch's operands."""

    operand: int  # its position
    scope: str
    image: Image | None = None  # for a texture


@dataclass(frozen=True)
class KernelVariant:
    """A kernel of `kernels/`, compiled for one combination of scopes."""

    kernel: str
    scopes: tuple[str, ...]  # of the tensors that it reads, and then of its result
    formula: str | None = None  # of a kernel that has several

    def __str__(self) -> str:
        name = f"{self.kernel}.{self.formula.lower()}" if self.formula else self.kernel
        return f"{name}({', '.join(self.scopes[:-1])}) -> {self.scopes[-1]}"


@dataclass(frozen=True)
class Dispatch:
    """One run of a variant. It takes its tensors, then any weights, and then the vectors."""

    variant: KernelVariant
    bindings: tuple[Binding, ...]
    vectors: tuple[Vector, ...]
    work_items: int  # one for each pixel that it writes


@dataclass(frozen=True)
class HostTransfer:
    """A copy from the launch's first operand to its second, one of which is the host's."""

    binding: Binding  # the other one
    shape: Shape

    @property
    def uploads(self) -> bool:
        return self.binding.operand == 1
