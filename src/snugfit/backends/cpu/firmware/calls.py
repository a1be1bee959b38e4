"""Operators that call the firmware: for an input by rows, a custom operator or a distant copy."""

from snugfit.backends.cpu.lowering import Lowering, rows_of
from snugfit.backends.cpu.movement.copies import lower_reshape
from snugfit.backends.dma import firmware_copy
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Kernel, Task
from snugfit.ir.operations import Custom, DeviceCopy, ReadRows, Reshape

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


def lower_device_copy(lowering: Lowering, copy: DeviceCopy) -> Task:
    if copy.sides:
        return firmware_copy(lowering.operator, lowering.device, lowering.buffers)
    return lower_reshape(lowering, Reshape())


def lower_custom(lowering: Lowering, custom: Custom) -> Task:
    kernel = Kernel(
        custom.name,
        parameters={"options": list(custom.options)},
        template="cpu/firmware/custom.jinja",
        fallible=True,
        extern="{model}_custom_{name}",
    )
    operands = lowering.whole_operands()
    if custom.scratch:
        operands.append(lowering.scratch("scratch", custom.scratch, _SCRATCH_ALIGNMENT))
    return Task(lowering.operator, (lowering.launch(kernel, *operands),))
