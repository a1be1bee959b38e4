"""What each part of a candidate's output needs of its inputs. The parts are whole rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from snugfit.ir.buffer import Access, Buffer, Operand, Rows
from snugfit.ir.launch import Candidate


class Read(NamedTuple):
    buffer: Buffer
    rows: Rows


@dataclass(frozen=True, eq=False)
class Footprint:
    height: int  # in rows, which the candidate computes in bands
    reads: tuple[Read, ...]
    whole_reads: frozenset[Buffer]  # needed in full before the first row
    output: Buffer
    output_rows: Rows | None  # None if the output is complete only after the last row

    def follows(self, producer: "Footprint") -> bool:
        """Whether it can take the producer's output as the rows come."""
        rows = producer.output_rows
        return (
            rows is not None
            and producer.output not in self.whole_reads
            and all(r.rows.height == rows.height for r in self.reads if r.buffer is producer.output)
        )

    def mirrored(self) -> "Footprint":
        """The same with all rows numbered from the bottom."""
        reads = (Read(buffer, _mirror(rows, self.height)) for buffer, rows in self.reads)
        return replace(self, reads=tuple(reads))


def footprint_of(
    candidate: Candidate, inputs: tuple[Buffer, ...], outputs: tuple[Buffer, ...]
) -> Footprint | None:
    """None for a candidate that gains nothing from running by rows."""
    if candidate.height == 1 or len(outputs) != 1:
        return None
    (output,) = outputs
    operands = [operand for launch in candidate.launches for operand in launch.operands]
    outside = {o.buffer for launch in candidate.setup + candidate.finish for o in launch.operands}
    whole = outside | {operand.buffer for operand in operands if not _by_rows(operand)}
    reads = dict.fromkeys(
        Read(operand.buffer, operand.rows)
        for operand in operands
        if operand.rows and operand.access is Access.READ and operand.buffer in inputs
        if operand.buffer not in whole
    )
    written = {operand.rows for operand in operands if operand.buffer is output}
    own_rows = Rows(candidate.height, (output.size or 0) // candidate.height)
    output_rows = own_rows if output not in whole and written == {own_rows} else None
    return Footprint(
        candidate.height, tuple(reads), frozenset(whole & set(inputs)), output, output_rows
    )


def alike(one: Footprint | None, other: Footprint | None) -> bool:
    """Footprints compare by identity, as the stages of a pipeline; this compares their content."""
    return vars(one) == vars(other) if one and other else one is other


def _by_rows(operand: Operand) -> bool:
    return (
        operand.rows is not None
        and operand.rows.reach.stride > 0
        and operand.extent == operand.buffer.size
    )


def _mirror(rows: Rows, height: int) -> Rows:
    reach = rows.reach
    # The last row that row height - 1 - y touches, counted from the bottom.
    offset = reach.divisor * (rows.height - reach.extent + 1) - 1 - (height - 1) * reach.stride
    return replace(rows, reach=replace(reach, offset=offset - reach.offset))
