"""Kernels that only call another, which the macros of wrappers.h define."""

from collections.abc import Sequence
from dataclasses import replace

from snugfit.backends.cpu.kernels import CpuKernel
from snugfit.cores.counts import MIXED
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.launch import Candidate, Kernel, Work

_STACKED_BYTES = 128  # SNUGFIT_STACKED_BYTES
_WORD = 4
_CODE_BYTES = 100


def wrapped(kernel: Kernel, wrapper: str, operands: Sequence[Operand]) -> CpuKernel:
    """`operands` are those that the wrapper passes on, before the output."""
    assert isinstance(kernel, CpuKernel)
    declared = ", ".join(f"{'const ' * (o.access is Access.READ)}void *{o.name}" for o in operands)
    passed = ", ".join(operand.name for operand in operands)
    definition = f"SNUGFIT_{wrapper.upper()}_KERNEL({kernel.name}, ({declared}), ({passed}))\n"
    return replace(
        kernel,
        name=f"{kernel.name}_{wrapper}",
        source=(*kernel.source, '#include "weighted/wrappers.h"\n', definition),
        code_size=kernel.code_size + _CODE_BYTES,
        slicing=None,
    )


def with_scratch_on_stack(candidate: Candidate) -> Candidate | None:
    """For a candidate of one kernel, whose scratch is small and stands just before its output."""
    first = candidate.launches[0]
    *passed, scratch, _ = first.operands
    small = scratch.extent <= _STACKED_BYTES and scratch.alignment <= _WORD
    if scratch.access is not Access.SCRATCH or not small:
        return None

    def stacked(kernel: Kernel) -> Kernel:
        return replace(wrapped(kernel, "stacked", passed), work=kernel.work + Work(14 * MIXED))

    whole = stacked(first.kernel)
    if slicing := first.kernel.slicing:
        sliced = replace(slicing, kernel=lambda blocks: stacked(slicing.kernel(blocks)))
        whole = replace(whole, slicing=sliced)
    launches = (
        replace(each, kernel=whole, operands=(*each.operands[:-2], each.operands[-1]))
        for each in candidate.launches
    )
    return replace(candidate, launches=tuple(launches))
