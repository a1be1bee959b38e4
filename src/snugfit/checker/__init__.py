"""Proves a layout safe by replaying it.

The checker takes no lifetime from anyone. It runs each entry call by call, rows and all, on a
memory that holds names instead of numbers: "these bytes are bytes 640 to 959 of that tensor". A
write replaces the names in its footprint, and a read must find the names that it expects. So a
wrong offset, a wrong order, a short ring and a tight overlap all fail alike, at the first read
that they would corrupt. A tile writes only its box of a tensor, so a gap between tiles does too.
Histories, the rings that outlive a run, are also followed from one run to the next.

It trusts two things: that kernels keep to their declared footprints, which `snugfit verify`
tests, and that the program computes the model, which is no matter of memory.
"""

from snugfit.checker.addresses import check_addresses
from snugfit.checker.histories import check_histories
from snugfit.checker.replay import Replay
from snugfit.ir.layout import Layout

__all__ = ["check"]


def check(layout: Layout) -> None:
    """Raises `UnsafePlanError`, naming the step, the buffers and the bytes."""
    check_addresses(layout)
    for entry in layout.program.entries:
        Replay(layout, entry).run()
        check_histories(entry)
