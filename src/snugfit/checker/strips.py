"""That a strip has every column on which its result depends.

A kernel cannot tell a strip's edge from the image's. In a strip that is too narrow it would take
padding for real columns, and touch no wrong byte. So operands declare the uncut operator's taps.
"""

from snugfit.errors import UnsafePlanError
from snugfit.ir.buffer import Access, Buffer, Columns
from snugfit.ir.launch import Launch
from snugfit.ir.program import describe


class HeldColumns:
    """Which columns each of the strips' buffers was given by its writer."""

    def __init__(self) -> None:
        self._held: dict[Buffer, range] = {}

    def check(self, launch: Launch) -> None:
        declared = [(o, o.columns) for o in launch.operands if o.columns]
        made = {o: columns.held for o, columns in declared if o.access is not Access.READ}
        for operand, columns in declared:
            if operand.access is Access.READ:
                held = self._held.get(operand.buffer, range(columns.width))
                _check_read(launch, operand.buffer, columns, held, list(made.values()))
        # Runs of a row are written into a buffer that has room for all columns.
        self._held |= {o.buffer: held for o, held in made.items() if not (o.rows and o.rows.runs)}


def _check_read(
    launch: Launch, buffer: Buffer, columns: Columns, held: range, results: list[range]
) -> None:
    needed = {x * columns.stride + tap for made in results for x in made for tap in columns.taps}
    if missing := (needed & set(range(columns.width))) - set(held):
        raise UnsafePlanError(
            f"{describe(launch)} needs column {min(missing)} of {buffer.name!r}, "
            f"but its strip has {_show(held)}"
        )
    if columns.held != held:
        raise UnsafePlanError(
            f"{describe(launch)} expects {_show(columns.held)} in {buffer.name!r}, "
            f"but finds {_show(held)}"
        )


def _show(columns: range) -> str:
    steps = f" in steps of {columns.step}" if columns.step > 1 else ""
    return f"columns {columns[0]} to {columns[-1]}{steps}"
