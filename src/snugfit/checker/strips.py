"""That a strip has every column on which its result depends, and that its kernels take those.

A kernel cannot tell a strip's edge from the image's. In a strip that is too narrow it would take
padding for real columns, and touch no wrong byte. So operands declare the uncut operator's taps.
"""

from snugfit.errors import UnsafePlanError
from snugfit.ir.buffer import Access, Buffer, Columns
from snugfit.ir.launch import Launch
from snugfit.ir.program import describe


class HeldColumns:
    """Which columns each buffer that has only some was given by its writer."""

    def __init__(self) -> None:
        self._held: dict[Buffer, range] = {}

    def check(self, launch: Launch) -> None:
        for operand in launch.operands:
            buffer, columns = operand.buffer, operand.columns
            if operand.access is Access.READ:
                if fault := _fault(columns, self._held.get(buffer)):
                    raise UnsafePlanError(f"{describe(launch)} {fault} {buffer.name!r}")
            elif columns and len(columns.held) < columns.width:
                self._held[buffer] = columns.held


def _fault(columns: Columns | None, held: range | None) -> str | None:
    """Of a read. Completes "operator 3 ... 'name'"."""
    if columns is None:
        return None if held is None else f"needs all columns, but has only {_show(held)} of"
    held = held or range(columns.width)
    if columns.held != held:
        return f"expects {_show(columns.held)}, but finds {_show(held)} of"
    for position, result in enumerate(columns.results):
        for column, place in zip(columns.needs.at(result), columns.takes.at(position), strict=True):
            needed = column if 0 <= column < columns.width else None
            taken = held[place] if 0 <= place < len(held) else None
            if needed != taken:
                return f"needs {_name(needed)}, but takes {_name(taken)} from {_show(held)} of"
    return None


def _name(column: int | None) -> str:
    return "padding" if column is None else f"column {column}"


def _show(columns: range) -> str:
    steps = f" in steps of {columns.step}" if columns.step > 1 else ""
    return f"columns {columns[0]} to {columns[-1]}{steps}"
