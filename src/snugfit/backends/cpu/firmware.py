"""Operators that call the firmware: an input handed over by rows, and custom operators."""

from snugfit.backends.cpu.lowering import Lowering, rows_of
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Kernel, Task
from snugfit.ir.operations import Custom, ReadRows

_SCRATCH_ALIGNMENT = 16
_READ_ROWS = Kernel(
    "snugfit_read_rows", "read_rows.c", cost=lambda rows: 20 * rows, ascending=True, fallible=True
)


def lower_read_rows(lowering: Lowering, _: ReadRows) -> Task:
    (reader,), frame = lowering.operator.inputs, lowering.operator.output
    launch = lowering.launch(
        _READ_ROWS,
        lowering.operand("reader", reader, Access.READ),
        lowering.operand("output", frame, Access.WRITE, rows_of(frame)),
        height=frame.height,
    )
    return Task(lowering.operator, (launch,))


def lower_custom(lowering: Lowering, custom: Custom) -> Task:
    options = {"options": list(custom.options)}
    kernel = Kernel(custom.name, parameters=options, template="cpu/custom.jinja", fallible=True)
    operands = lowering.whole_operands()
    if custom.scratch:
        operands.append(lowering.scratch("scratch", custom.scratch, _SCRATCH_ALIGNMENT))
    return Task(lowering.operator, (lowering.launch(kernel, *operands),))
