"""An input that the firmware hands over row by row."""

from snugfit.backends.cpu.lowering import Lowering, rows_of
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Kernel, Task
from snugfit.ir.operations import ReadRows

_KERNEL = Kernel(
    "snugfit_read_rows", "read_rows.c", cost=lambda rows: 20 * rows, ascending=True, fallible=True
)


def lower_read_rows(lowering: Lowering, _: ReadRows) -> Task:
    (reader,), frame = lowering.operator.inputs, lowering.operator.output
    launch = lowering.launch(
        _KERNEL,
        lowering.operand("reader", reader, Access.READ),
        lowering.operand("output", frame, Access.WRITE, rows_of(frame)),
        height=frame.height,
    )
    return Task(lowering.operator, (launch,))
