"""Copies that the firmware makes, and the engine that a board may declare for them."""

from collections.abc import Mapping

from snugfit.backends.backend import Backend
from snugfit.backends.emitter import EmittedKernel, Emitter
from snugfit.ir.buffer import Access, Buffer, Operand
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.launch import Candidate, Launch
from snugfit.ir.operations import DeviceCopy
from snugfit.ir.tensor import Tensor

_EMITTER = Emitter(template="dma.jinja", extern="{model}_device_copy")
FIRMWARE_COPY = EmittedKernel("device_copy", fallible=True, emitter=_EMITTER)


class DmaBackend(Backend):
    """A device that reaches pools and computes nothing."""

    type = "dma"

    def refusals(self, graph: Graph) -> Mapping[Operator, str]:
        return dict.fromkeys(graph.operators, "a DMA engine only copies between pools")

    def lower(self, operator: Operator, buffers: Mapping[Tensor, Buffer]) -> list[Candidate]:
        return [firmware_copy(operator, self.device.name, buffers)]


def firmware_copy(operator: Operator, device: str, buffers: Mapping[Tensor, Buffer]) -> Candidate:
    copy = operator.operation
    assert isinstance(copy, DeviceCopy)
    reader, writer = copy.sides or (None, None)
    operands = (
        Operand("source", buffers[operator.inputs[0]], Access.READ, device=reader),
        Operand("destination", buffers[operator.output], Access.WRITE, device=writer),
    )
    return Candidate((Launch(FIRMWARE_COPY, operands, device, source=operator.source),))
