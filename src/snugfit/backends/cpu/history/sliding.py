"""Runs a windowed layer's own kernels on a history, with no copy of its steps. See turned.h."""

import math
from collections import ChainMap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

from snugfit.backends.cpu.history.rings import head_operand, history_operand, step_size
from snugfit.backends.cpu.kernels import CpuKernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, pitched
from snugfit.backends.emitter import Emitter
from snugfit.cores.counts import DIVIDE, MIXED
from snugfit.ir.buffer import Access, Buffer
from snugfit.ir.launch import Candidate, Launch, Work
from snugfit.ir.operations import SlideOverHistory, Window
from snugfit.ir.tensor import Tensor

_EMITTER = Emitter(template="cpu/history/turned.jinja")
_MOST_ROWS = 1 << 15  # of the tall tensors, so that a product of two row numbers fits 32 bits
_MOST_BYTES = 1 << 30


@dataclass(frozen=True, eq=False, kw_only=True)
class TurnedKernel(CpuKernel):
    band: int  # the rows of one call
    turning: tuple[int, int, int, int]  # what `snugfit_turned_band` takes beside the head


def lower_slide(
    lowering: Lowering, slide: SlideOverHistory, lower: Callable[[Lowering], list[Candidate]]
) -> list[Candidate]:
    """Band b of the tall result starts at input row b * band * stride, which must be the slot of
    the first place. `lower` gives the candidates for the tall tensors."""
    *constants, history, _ = lowering.operator.inputs
    own, ring, places = slide.operation.vertical, slide.ring, slide.places
    band = lowering.output.shape[1]
    stride = own.stride * places.step if band > 1 else 1
    window = Window(own.size, stride, own.dilation * places.step if own.size > 1 else 1)
    divisor = math.gcd(band * stride, ring.slots)
    bands = ring.slots // divisor
    height = window.covered(bands * band)
    if ring.turn % divisor or places.start % divisor:
        raise UnsupportedError("a stride that skips some of the head's positions")
    turning = places.start, divisor, pow(band * stride // divisor, -1, bands), bands

    source, result = _as_tall(history, height), _as_tall(lowering.output, bands * band)
    if max(height, ring.slots) > _MOST_ROWS or max(source.size, result.size) > _MOST_BYTES:
        raise UnsupportedError("so long a history")
    buffers = {tensor: Buffer(tensor.name, tensor.size) for tensor in (source, result)}
    operation = replace(slide.operation, vertical=window)
    tall = replace(
        lowering.operator, operation=operation, inputs=(source, *constants), outputs=(result,)
    )
    offered = lower(
        replace(lowering, operator=tall, buffers=ChainMap(buffers, lowering.buffers))  # type: ignore[arg-type]
    )
    taps = range(0, window.extent, window.dilation)
    read = (places.start + row * stride + tap for row in range(band) for tap in taps)
    turner = _Turner(lowering, slide, buffers[source], buffers[result], list(read), turning)
    if not (found := list(turner.candidates(offered, height))):
        raise UnsupportedError("no kernel that runs by rows")
    return found


def _as_tall(tensor: Tensor, height: int) -> Tensor:
    return Tensor(tensor.name, (1, height, *tensor.shape[2:]), tensor.dtype, tensor.quantization)


@dataclass(frozen=True)
class _Turner:
    """Puts the history and the real output in the place of the tall tensors."""

    lowering: Lowering
    slide: SlideOverHistory
    source: Buffer
    result: Buffer
    read: list[int]  # places
    turning: tuple[int, int, int, int]

    def candidates(self, offered: list[Candidate], height: int) -> Iterator[Candidate]:
        heights = {self.source: height, self.result: self._band * self.turning[-1]}
        for candidate in offered:
            own = (operand for operand in candidate.operands if operand.buffer in heights)
            if (
                candidate.all_launches == candidate.launches
                and candidate.height == heights[self.result]
                and all(isinstance(each.kernel, CpuKernel) for each in candidate.launches)
                and all(o.rows and o.rows.height == heights[o.buffer] for o in own)
            ):
                yield replace(candidate, launches=tuple(map(self._launch, candidate.launches)))

    @property
    def _band(self) -> int:
        return self.lowering.output.shape[1]

    def _launch(self, launch: Launch) -> Launch:
        lowering, slide, band, old = self.lowering, self.slide, self._band, launch.kernel
        assert isinstance(old, CpuKernel)
        parameters, operands = dict(old.parameters), []
        for operand in launch.operands:
            passes = operand.passes_per_call + operand.passes * band / launch.height
            if operand.buffer is self.source:
                new = history_operand(lowering, slide, Access.READ, self.read)
                parameters[operand.name] = pitched(slide.ring.slots, step_size(lowering, slide))
            elif operand.buffer is self.result:
                new = lowering.operand("output", lowering.output, operand.access)
                parameters[operand.name] = pitched(band, lowering.output.size // band)
            else:
                operands.append(replace(operand, passes=passes, passes_per_call=0))
                continue
            moved = passes * operand.extent / new.extent
            operands.append(replace(new, name=operand.name, passes=moved))
        kept: dict[str, Any] = {field.name: getattr(old, field.name) for field in fields(old)} | {
            "parameters": parameters,
            "work": Work(old.work.for_rows(band) + DIVIDE + 6 * MIXED),
            "in_place": (),
            "slicing": None,
            "emitter": _EMITTER,
            "source": (*old.source, '#include "history/turned.h"\n'),
        }
        function = TurnedKernel(**kept, band=band, turning=self.turning)
        operands.append(head_operand(lowering, slide))
        return replace(launch, kernel=function, operands=tuple(operands), height=1)
