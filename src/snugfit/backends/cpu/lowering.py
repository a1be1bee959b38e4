"""The vocabulary in which an operator is lowered to kernel launches."""

from collections.abc import Mapping
from dataclasses import dataclass

from snugfit.cores import Core
from snugfit.ir.buffer import Access, Buffer, BufferKind, Operand, Rows
from snugfit.ir.graph import Operator
from snugfit.ir.launch import Kernel, Launch
from snugfit.ir.tensor import Array, Tensor


class UnsupportedError(Exception):
    """No kernel takes this operator. The message completes "CONV_2D with ..."."""


def rows_of(tensor: Tensor) -> Rows:
    """The division into rows that all kernels prefer, so that their rings agree."""
    return Rows(tensor.height, tensor.size // tensor.height)


@dataclass(frozen=True)
class Lowering:
    """Makes the operands and launches of one operator."""

    operator: Operator
    core: Core
    device: str
    buffers: Mapping[Tensor, Buffer]

    def operand(
        self,
        name: str,
        tensor: Tensor,
        access: Access,
        rows: Rows | None = None,
        *,
        offset: int = 0,
        size: int | None = None,
    ) -> Operand:
        """A tensor may be a view, so kernels may count only on its elements' alignment."""
        return Operand(name, self.buffers[tensor], access, rows, offset, size, tensor.dtype.size)

    def whole_operands(self) -> list[Operand]:
        """For a function of which nothing is known but its inputs and outputs."""
        return [
            self.operand("input", tensor, Access.UPDATE if tensor.variable else Access.READ)
            for tensor in self.operator.inputs
        ] + [self.operand("output", tensor, Access.WRITE) for tensor in self.operator.outputs]

    def constant(self, name: str, values: Array, alignment: int = 4) -> Operand:
        """A table made at compile time, such as weights in the kernel's own layout."""
        data = values.astype(values.dtype.newbyteorder("<")).tobytes()
        buffer = Buffer(self._name(name), len(data), alignment, BufferKind.CONSTANT, data)
        return Operand(name, buffer, Access.READ, alignment=alignment)

    def scratch(self, name: str, size: int, alignment: int = 4) -> Operand:
        """Working memory. Under another access than SCRATCH it carries a value between calls."""
        buffer = Buffer(self._name(name), size, alignment, BufferKind.SCRATCH)
        return Operand(name, buffer, Access.SCRATCH, alignment=alignment)

    def launch(self, kernel: Kernel, *operands: Operand, height: int = 1) -> Launch:
        return Launch(kernel, operands, self.device, height, self.operator.source)

    def _name(self, part: str) -> str:
        return f"{self.operator.source.name}:{part}"
