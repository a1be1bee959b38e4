"""Kernels that only call another, which the macros of wrappers.h define."""

from collections.abc import Sequence
from dataclasses import replace

from snugfit.backends.cpu.kernels import CpuKernel
from snugfit.cores.counts import MIXED
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.launch import Candidate, Kernel, Work

COPY_TABLE = 70 * MIXED  # of the kernel that it calls, which a wrapper completes on the stack

_STACKED_BYTES = 128
_WORD = 4
_CODE_BYTES = 100


def wrapped(kernel: Kernel, wrapper: str, operands: Sequence[Operand], *more: int) -> CpuKernel:
    """The wrapper passes the `operands` on, before the output. Its macro may take `more`."""
    assert isinstance(kernel, CpuKernel)
    declared = ", ".join(f"{'const ' * (o.access is Access.READ)}void *{o.name}" for o in operands)
    passed = ", ".join(operand.name for operand in operands)
    arguments = ", ".join([kernel.name, f"({declared})", f"({passed})", *map(str, more)])
    definition = f"SNUGFIT_{wrapper.upper()}_KERNEL({arguments})\n"
    return replace(
        kernel,
        name=f"{kernel.name}_{wrapper}",
        source=(*kernel.source, '#include "weighted/wrappers.h"\n', definition),
        code_size=kernel.code_size + _CODE_BYTES,
        slicing=None,
    )


def with_scratch_on_stack(candidate: Candidate, room: int = _STACKED_BYTES) -> Candidate | None:
    """For a candidate of one kernel, whose scratch is small and stands just before its output.
    A kernel is always given the same `room`."""
    first = candidate.launches[0]
    *passed, scratch, _ = first.operands
    small = scratch.extent <= room and scratch.alignment <= _WORD
    if scratch.access is not Access.SCRATCH or not small:
        return None

    def stacked(kernel: Kernel) -> Kernel:
        return replace(
            wrapped(kernel, "stacked", passed, room), work=kernel.work + Work(14 * MIXED)
        )

    whole = stacked(first.kernel)
    if slicing := first.kernel.slicing:
        sliced = replace(slicing, kernel=lambda blocks: stacked(slicing.kernel(blocks)))
        whole = replace(whole, slicing=sliced)
    launches = (
        replace(each, kernel=whole, operands=(*each.operands[:-2], each.operands[-1]))
        for each in candidate.launches
    )
    return replace(candidate, launches=tuple(launches))
