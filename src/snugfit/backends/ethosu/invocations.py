"""The driver's calls in a finished layout: proved from their own commands, and described."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from snugfit.backends.ethosu.commands import Touch, touches
from snugfit.backends.ethosu.hardware import ALIGNMENT, FAST_SCRATCH, INPUTS, OUTPUTS
from snugfit.backends.ethosu.lowering import GUEST, INVOKE
from snugfit.backends.ethosu.payload import Payload
from snugfit.errors import UnsafePlanError
from snugfit.ir.buffer import Access, Buffer, Operand
from snugfit.ir.launch import Launch
from snugfit.ir.layout import Layout, Step
from snugfit.ir.program import View
from snugfit.sizes import align_up


@dataclass(frozen=True)
class Invocation:
    step: int
    launch: Launch
    payload: Payload
    regions: dict[int, Operand]
    tensors: tuple[Operand, ...]  # each a part of some region

    def check(self) -> None:
        """The checker has proved the footprint that the launch declares. This proves that true."""
        for touch in touches(self.payload.commands):
            if complaint := self._complaint(touch):
                raise UnsafePlanError(
                    f"the command at byte {touch.command:,} of {self.launch.source} "
                    f"{'writes' if touch.writes else 'reads'} bytes {touch.start:,} to "
                    f"{touch.end - 1:,} of region {touch.region}, {complaint}"
                )
        fast = self.regions.get(FAST_SCRATCH)
        if fast and any(tensor.buffer is fast.buffer for tensor in self.tensors):
            raise UnsafePlanError(
                f"{self.launch.source} has a tensor in region {FAST_SCRATCH}, "
                "which a driver with fast memory moves elsewhere"
            )

    def _complaint(self, touch: Touch) -> str | None:
        region = self.regions.get(touch.region)
        if region is None:
            return "which has no buffer"
        if touch.start < 0 or touch.end > (region.buffer.size or 0):
            return f"but {region.buffer.name!r} has {region.buffer.size:,}"
        if touch.writes and region.access is Access.READ:
            return "which is read-only"
        guests = (t for t in self.tensors if t.name == GUEST and t.buffer is region.buffer)
        if any(t.offset < touch.end and touch.start < t.offset + t.extent for t in guests):
            return "where a tensor is kept for later"
        if touch.region in (INPUTS, OUTPUTS) and not any(
            tensor.buffer is region.buffer
            and tensor.offset <= touch.start
            and touch.end <= align_up(tensor.offset + tensor.extent, ALIGNMENT)
            for tensor in self.tensors
        ):
            return "which are not within any one of the tensors there"
        return None

    def describe(self, layout: Layout) -> dict[str, Any]:
        ids = layout.program.ids
        # The steps that bring the inputs and fetch the outputs stand right beside the call.
        inputs = sum(tensor.access is Access.READ for tensor in self.tensors)
        beside = layout.steps[self.step - inputs :][: len(self.tensors) + 1]
        return {
            "step": self.step,
            "compiled_for": self.payload.kind,
            "commands": ids[self.launch.operands[0].buffer],
            "regions": [
                {
                    "region": number,
                    "buffer": ids[region.buffer],
                    "size": region.buffer.size,
                    "tensors": list(_tensors(region.buffer, beside, ids)),
                }
                for number, region in self.regions.items()
            ],
        }


def invocations(layout: Layout, device: str) -> Iterator[Invocation]:
    for number, step in enumerate(layout.steps):
        launch = step.statement
        if isinstance(launch, Launch) and launch.device == device and launch.kernel.name == INVOKE:
            regions: Any = launch.kernel.parameters["regions"]
            commands, *operands = launch.operands
            yield Invocation(
                step=number,
                launch=launch,
                payload=Payload.parse(commands.buffer.data or b""),
                regions=dict(zip(regions, operands, strict=False)),
                tensors=tuple(operands[len(regions) :]),
            )


def _tensors(
    area: Buffer, steps: Sequence[Step], ids: Mapping[Buffer, str]
) -> Iterator[dict[str, Any]]:
    def entry(tensor: Buffer, role: str, offset: int, copied: bool) -> dict[str, Any]:
        place = {"role": role, "offset": offset, "size": tensor.size, "copied": copied}
        return {"name": tensor.name, "buffer": ids.get(tensor), **place}

    for step in steps:
        match step.statement:
            case View(view, (part,)) if view is area:
                yield entry(part.source, "input", part.view_offset, copied=False)
            case View(view, (part,)) if part.source is area:
                yield entry(view, "output", part.source_offset, copied=False)
            case Launch(kernel, (target, source)) if kernel.name != INVOKE:
                if target.buffer is area:
                    yield entry(source.buffer, "input", target.offset, copied=True)
                elif source.buffer is area:
                    yield entry(target.buffer, "output", source.offset, copied=True)
