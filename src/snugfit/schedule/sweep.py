"""A job seen by rows: what each of its rows reads and writes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from snugfit.ir.buffer import Access, Buffer, BufferKind, Operand, Reach, Rows
from snugfit.ir.launch import Task
from snugfit.schedule.workload import Job


class Read(NamedTuple):
    buffer: Buffer
    rows: Rows


@dataclass(frozen=True, eq=False)
class Sweep:
    task: Task
    reads: tuple[Read, ...]
    whole_reads: frozenset[Buffer]  # needed in full before the first row
    output: Buffer
    output_rows: Rows | None  # None if the output is complete only after the last row

    @property
    def height(self) -> int:
        return self.task.height

    def follows(self, producer: "Sweep") -> bool:
        """Whether it can take the producer's output as the rows come."""
        rows = producer.output_rows
        return (
            rows is not None
            and producer.output not in self.whole_reads
            and all(r.rows.height == rows.height for r in self.reads if r.buffer is producer.output)
        )

    def mirrored(self) -> "Sweep":
        """The same sweep with all rows numbered from the bottom."""
        reads = (Read(buffer, _mirror(rows, self.height)) for buffer, rows in self.reads)
        return replace(self, reads=tuple(reads))


def sweeps_of(jobs: Sequence[Job]) -> list[Sweep | None]:
    made = {buffer for job in jobs for buffer in job.outputs}
    users = Counter(buffer for job in jobs for buffer in {o.buffer for o in _state_operands(job)})

    def disturbs(job: Job) -> bool:
        """Whether, in a stream, another user of some state could see it half changed."""
        changed = (o.buffer for o in _state_operands(job) if o.access is not Access.READ)
        return any(users[buffer] > 1 or buffer in job.outputs for buffer in changed)

    return [None if disturbs(job) else _sweep(job, not made.isdisjoint(job.inputs)) for job in jobs]


def _state_operands(job: Job) -> Iterator[Operand]:
    operands = (operand for launch in job.task.all_launches for operand in launch.operands)
    return (operand for operand in operands if operand.buffer.kind is BufferKind.STATE)


def _sweep(job: Job, fed: bool) -> Sweep | None:
    """None for a job that gains nothing from running by rows.

    Unless another job feeds it, its inputs are whole anyway, and it does better to give rows.
    """
    task = (job.task.accumulating if fed or job.task.height == 1 else None) or job.task
    if task.height == 1 or len(job.outputs) != 1:
        return None
    (output,) = job.outputs
    operands = [operand for launch in task.launches for operand in launch.operands]
    outside = {o.buffer for launch in task.setup + task.finish for o in launch.operands}
    whole = outside | {operand.buffer for operand in operands if not _by_rows(operand)}
    reads = dict.fromkeys(
        Read(operand.buffer, operand.rows)
        for operand in operands
        if operand.rows and operand.access is Access.READ and operand.buffer in job.inputs
        if operand.buffer not in whole
    )
    written = {operand.rows for operand in operands if operand.buffer is output}
    own_rows = Rows(task.height, (output.size or 0) // task.height)
    output_rows = own_rows if output not in whole and written == {own_rows} else None
    return Sweep(task, tuple(reads), frozenset(whole & set(job.inputs)), output, output_rows)


def _by_rows(operand: Operand) -> bool:
    return (
        operand.rows is not None
        and operand.rows.reach.stride > 0
        and operand.extent == operand.buffer.size
    )


def _mirror(rows: Rows, height: int) -> Rows:
    stride, offset, extent, divisor = (
        rows.reach.stride,
        rows.reach.offset,
        rows.reach.extent,
        rows.reach.divisor,
    )
    # The last row that row height - 1 - y touches, counted from the bottom.
    offset = divisor * (rows.height - extent + 1) - 1 - (height - 1) * stride - offset
    return replace(rows, reach=Reach(stride, offset, extent, divisor))
