"""Tables for a terminal and for the docs alike."""

from collections.abc import Sequence

Cell = str | int | float | None


def table(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    """Columns of text are set to the left, and those with numbers to the right."""
    lines = [list(header), *([_text(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    numeric = [any(not isinstance(row[at], str) for row in rows) for at in range(len(header))]
    columns = list(zip(widths, numeric, strict=True))
    lines.insert(1, ["-" * (width - 1) + (":" if right else "-") for width, right in columns])
    padded = (
        (
            text.rjust(width) if right else text.ljust(width)
            for text, (width, right) in zip(line, columns, strict=True)
        )
        for line in lines
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)


def _text(cell: Cell) -> str:
    match cell:
        case int():
            return f"{cell:,}"
        case float():
            return f"{cell:.2f}"
    return cell or ""
