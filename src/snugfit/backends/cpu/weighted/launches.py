"""The launches of any kernel that slides a window over the operator's images."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted.geometry import Windows
from snugfit.cores import Core
from snugfit.ir.buffer import Access, BufferKind, Operand, Rows
from snugfit.ir.launch import Candidate, Kernel, Launch


def slide_windows(
    lowering: Lowering,
    windows: Windows,
    kernel: Kernel,
    operands: Sequence[Operand] = (),
    *,
    input_passes: float = 1,
) -> Candidate:
    """One launch for each image. The `operands` stand between the input and the output."""
    launches = (
        slide_image(lowering, windows, kernel, operands, image, input_passes=input_passes)
        for image in range(windows.images)
    )
    return Candidate(tuple(launches))


def slide_image(
    lowering: Lowering,
    windows: Windows,
    kernel: Kernel,
    operands: Sequence[Operand],
    image: int,
    *,
    input_passes: float,
) -> Launch:
    source, result = lowering.input, lowering.output
    vertical = windows.vertical
    source_size, result_size = source.size // windows.images, result.size // windows.images
    source_rows = Rows(vertical.inputs, source_size // vertical.inputs, vertical.reach)
    result_rows = Rows(vertical.outputs, result_size // vertical.outputs)
    reads = lowering.operand("input", source, Access.READ, source_rows)
    writes = lowering.operand("output", result, Access.WRITE, result_rows)
    return lowering.launch(
        kernel,
        replace(reads, offset=image * source_size, passes=input_passes),
        *operands,
        replace(writes, offset=image * result_size),
        height=vertical.outputs,
    )


def row_cycles(core: Core, candidate: Candidate) -> float:
    """Of a call for one row, by which the kernels for one layer can be compared."""
    return core.cycles(candidate.launches[0].kernel.work.for_rows(1))


def rungs(core: Core, offers: Sequence[list[Candidate]]) -> Iterator[list[Candidate]]:
    """Ever larger and faster choices of one candidate for each part of a layer."""
    ladders = [_ever_faster(core, offer) for offer in offers]
    for rung in range(max(map(len, ladders))):
        yield [ladder[min(rung, len(ladder) - 1)] for ladder in ladders]


def _ever_faster(core: Core, candidates: list[Candidate]) -> list[Candidate]:
    """The fastest lean one, and then each that more scratch makes faster."""
    cycles = partial(row_cycles, core)

    def cost(candidate: Candidate) -> tuple[bool, int, float]:
        scratch = (o.extent for o in candidate.operands if o.buffer.kind is BufferKind.SCRATCH)
        return candidate.spends_ram, sum(scratch), cycles(candidate)

    ladder: list[Candidate] = []
    for candidate in sorted(candidates, key=cost):
        if not ladder or cycles(candidate) < cycles(ladder[-1]):
            ladder.append(candidate)
    return ladder
