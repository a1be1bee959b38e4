"""Operators that turn to the firmware: for rows, a custom operator, a distant copy or to halt."""

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, rows_of
from snugfit.backends.cpu.movement.copies import lower_reshape
from snugfit.backends.dma import firmware_copy
from snugfit.backends.emitter import EmittedKernel, Emitter
from snugfit.cores.counts import MIXED
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Candidate, Work
from snugfit.ir.operations import NOT_READY, Custom, DeviceCopy, Halt, ReadRows, Reshape, WriteRows

_SCRATCH_ALIGNMENT = 16
_READ_ROWS = kernel("read_rows", {}, Work(row=20 * MIXED), ascending=True, fallible=True)
_WRITE_ROWS = kernel("write_rows", {}, Work(row=20 * MIXED), ascending=True, fallible=True)
HALT = kernel("halt", {"status": NOT_READY}, Work(3 * MIXED), fallible=True)
_CUSTOM = Emitter(template="cpu/firmware/custom.jinja", extern="{model}_custom_{name}")


def lower_read_rows(lowering: Lowering, _: ReadRows) -> list[Candidate]:
    frame = lowering.output
    reader = lowering.operand("reader", lowering.input, Access.READ)
    rows = lowering.operand("output", frame, Access.WRITE, rows_of(frame))
    return lowering.run(_READ_ROWS, reader, rows, height=frame.height)


def lower_write_rows(lowering: Lowering, _: WriteRows) -> list[Candidate]:
    """The callback counts as the caller's copy of the frame, so the checker misses no row of it."""
    frame = lowering.input
    rows = lowering.operand("input", frame, Access.READ, rows_of(frame))
    writer = lowering.operand("writer", lowering.output, Access.WRITE, rows_of(frame))
    return lowering.run(_WRITE_ROWS, rows, writer, height=frame.height)


def lower_device_copy(lowering: Lowering, copy: DeviceCopy) -> list[Candidate]:
    if copy.sides:
        return [firmware_copy(lowering.operator, lowering.device, lowering.buffers)]
    return lower_reshape(lowering, Reshape())


def lower_halt(lowering: Lowering, _: Halt) -> list[Candidate]:
    return lowering.run(HALT)


def lower_custom(lowering: Lowering, custom: Custom) -> list[Candidate]:
    options = {"options": list(custom.options)}
    function = EmittedKernel(custom.name, options, fallible=True, emitter=_CUSTOM)
    operands = lowering.whole_operands()
    if custom.scratch:
        operands.append(lowering.scratch("scratch", custom.scratch, _SCRATCH_ALIGNMENT))
    return lowering.run(function, *operands)
