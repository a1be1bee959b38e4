"""The vocabulary in which an operator is lowered to kernel launches."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from snugfit.cores import Core
from snugfit.ir.buffer import Access, Buffer, BufferKind, Operand, Reach, Rows
from snugfit.ir.graph import Operator
from snugfit.ir.launch import Candidate, Kernel, Launch, Parameter
from snugfit.ir.tensor import Array, Tensor


class UnsupportedError(Exception):
    """No kernel takes this operator. The message completes "CONV_2D with ..."."""


def rows_of(tensor: Tensor, height: int | None = None, reach: Reach = Rows.reach) -> Rows:
    """A tensor in so many rows. All kernels prefer its own height, so that their rings agree."""
    height = height or tensor.height
    return Rows(height, tensor.size // height, reach)


def pitched(count: int, step: int) -> Parameter:
    """The `snugfit_rows` of an operand without `Rows`: the kernel's row y is at byte y * step."""
    return {"slots": count, "bytes": step}


def as_general(candidate: Candidate, why: str) -> Candidate:
    """Marks its kernels as general ones, for the summary."""
    launches = (replace(each, why_general=why) for each in candidate.launches)
    return replace(candidate, launches=tuple(launches))


@dataclass(frozen=True)
class Lowering:
    """Makes the operands and launches of one operator."""

    operator: Operator
    core: Core
    device: str
    buffers: Mapping[Tensor, Buffer]

    @property
    def input(self) -> Tensor:
        """The operator's first."""
        return self.operator.inputs[0]

    @property
    def output(self) -> Tensor:
        return self.operator.output

    def operand(
        self, name: str, tensor: Tensor, access: Access, rows: Rows | None = None
    ) -> Operand:
        """A tensor may be a view, so kernels may count only on its elements' alignment."""
        return Operand(name, self.buffers[tensor], access, rows, alignment=tensor.dtype.size)

    def whole_operands(self) -> list[Operand]:
        """For a function of which nothing is known but its inputs and outputs."""
        return [
            self.operand("input", tensor, Access.UPDATE if tensor.variable else Access.READ)
            for tensor in self.operator.inputs
        ] + [self.operand("output", tensor, Access.WRITE) for tensor in self.operator.outputs]

    def constant(self, name: str, values: Array, alignment: int = 4) -> Operand:
        """A table made at compile time, such as weights in the kernel's own layout."""
        stored = values.astype(values.dtype.newbyteorder("<"), copy=False)
        data, kind = stored.tobytes(), BufferKind.CONSTANT
        layout = np.frombuffer(data, stored.dtype, stored.size).reshape(stored.shape)
        buffer = Buffer(self._name(name), len(data), alignment, kind, data, layout=layout)
        return Operand(name, buffer, Access.READ, alignment=alignment)

    def scratch(self, name: str, size: int, alignment: int = 4) -> Operand:
        """Working memory. Under another access than SCRATCH it carries a value between calls."""
        buffer = Buffer(self._name(name), size, alignment, BufferKind.SCRATCH)
        return Operand(name, buffer, Access.SCRATCH, alignment=alignment)

    def launch(self, kernel: Kernel, *operands: Operand, height: int = 1) -> Launch:
        return Launch(kernel, operands, self.device, height, self.operator.source)

    def run(self, kernel: Kernel, *operands: Operand, height: int = 1) -> list[Candidate]:
        """What most rules return: one candidate, of one launch."""
        return [Candidate((self.launch(kernel, *operands, height=height),))]

    def sweep(
        self, kernel: Kernel, input_rows: Rows | None, *operands: Operand, height: int
    ) -> list[Candidate]:
        """As `run`, for a kernel that takes the input, the operands, and the output by rows."""
        source = self.operand("input", self.input, Access.READ, input_rows)
        result = self.operand("output", self.output, Access.WRITE, rows_of(self.output, height))
        return self.run(kernel, source, *operands, result, height=height)

    def _name(self, part: str) -> str:
        return f"{self.operator.source.name}:{part}"
