"""Runs in which each float layer, once seen, is replaced by the unoptimized build's.

A core's floats may differ from the host's in their last bits. That can tip the rounding of a
quantizer, and the step then grows through the layers after it. With the host's floats as inputs,
every integer must come out identical again.
"""

import numpy as np

from snugfit.ir.buffer import Access, Buffer, Operand
from snugfit.ir.tensor import DType
from snugfit.planned import PlannedModel
from snugfit.verification.areas import Areas, tensor_of
from snugfit.verification.comparison import Reference
from snugfit.verification.inputs import Inputs
from snugfit.verification.layers import key_of
from snugfit.verification.probing import KernelCall, ProbedTrial
from snugfit.verification.script import Extent


class SteeredTrial(ProbedTrial):
    def __init__(
        self,
        areas: Areas,
        model: PlannedModel,
        inputs: Inputs,
        decisions: bytes,
        baseline: Reference,
    ) -> None:
        self._baseline = baseline.runs
        # Several launches may build up the same bytes, which are a result only after the last.
        self._last_writers = {
            (operand.buffer, operand.offset): launch
            for launch in areas.layout.launches_in(model.name)
            for operand in launch.operands
            if operand.access is not Access.READ
        }
        super().__init__(areas, model, inputs, decisions)

    def _written(
        self, call: KernelCall, operand: Operand, buffer: Buffer, extent: Extent, position: int
    ) -> None:
        super()._written(call, operand, buffer, extent, position)
        is_last = self._last_writers[operand.buffer, operand.offset] is call.launch
        is_whole = operand.rows or len(call.rows) == call.launch.height
        if not (buffer in self._recorded and is_last and is_whole):
            return
        tensor = tensor_of(buffer)
        values = self._baseline[self.runs % len(self._baseline)].get(key_of(tensor))
        if tensor.dtype is DType.FLOAT32 and values is not None:
            kept = values.ravel()[tensor.excerpt.positions] if tensor.excerpt else values
            content = np.asarray(kept).tobytes()
            self.script.load(extent, content[position : position + extent.size])
