"""What each kind of operation costs, for each pipeline, with memory that has no wait states."""

from dataclasses import dataclass, replace

from snugfit.cores.counts import Counts


@dataclass(frozen=True)
class Prices:
    instructions: Counts
    cycles: Counts


_INSTRUCTIONS = Counts(
    mixed=1, scalar=1, load=1, chained_load=1, store=1, branch=1, multiply=1, real=1, vector=1,
    overlapped=1,
)  # fmt: skip


def _prices(*, soft_real: float = 1, **cycles: float) -> Prices:
    """A kind that is not named takes a cycle for each instruction, or for each further word.

    Without an FPU, each float operation is a call to libgcc, of `soft_real` instructions.
    """
    instructions = replace(_INSTRUCTIONS, real=soft_real)
    usual = replace(instructions, further_word=1, real=soft_real * cycles["mixed"])
    return Prices(instructions, replace(usual, **cycles))


# libgcc has hand-written float routines only for Thumb-2. Their lengths were measured in QEMU.
M0PLUS = _prices(soft_real=90, mixed=1.35, load=2, chained_load=2, store=2, branch=2)
M3 = _prices(soft_real=40, mixed=1.45, load=2, branch=3)
M4 = _prices(mixed=1.45, load=2, branch=3)
M7 = _prices(mixed=0.85, scalar=0.6, load=0.6, chained_load=0.6, further_word=0.5)
M33 = _prices(mixed=1.3, branch=2)
M55 = _prices(mixed=1.25, further_word=0.5, branch=2, vector=2, overlapped=0)
