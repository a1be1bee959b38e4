"""Reshapes, transposes, slices, pads and concatenations, as strided copies and fills."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.common.nests import (
    Axis,
    Nest,
    axes_of,
    broadcast_strides,
    coalesce,
    split_rows,
)
from snugfit.backends.cpu.common.quantization import per_tensor
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, pitched, rows_of
from snugfit.cores import Core
from snugfit.cores.counts import BRANCH, DIVIDE, LOAD, LOOP, MIXED, SCALAR, STORE, VECTOR, Counts
from snugfit.ir.buffer import Access, Operand, Reach, Rows
from snugfit.ir.launch import Candidate, Kernel, Launch, Parameter, Work
from snugfit.ir.operations import Assign, Broadcast, Concatenate, Pad, Reshape, Slice, Transpose
from snugfit.ir.tensor import Array, Shape, Tensor, strides

_PATTERN_SIZE = 8  # of snugfit_fill_params.pattern


def lower_reshape(lowering: Lowering, _: Reshape) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    fewer, more = sorted((source.height, output.height))
    if 1 < fewer < more and more % fewer == 0:
        return _regroup_rows(lowering, source, output)
    return _rearrange(lowering, byte_strides(output))


def lower_broadcast(lowering: Lowering, _: Broadcast) -> list[Candidate]:
    source, rank = lowering.input, len(lowering.output.shape)
    return _rearrange(lowering, broadcast_strides(source.shape, rank, source.dtype.size))


def lower_transpose(lowering: Lowering, transpose: Transpose) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    steps = [byte_strides(source)[axis] for axis in transpose.permutation]
    axes = axes_of(output.shape, steps, byte_strides(output))
    plain = _copy(lowering, source, axes)
    if plain.operands[0].rows is not None or source.height == 1:
        return [Candidate((plain,))]

    # The input's rows spread over all of the output, so only one of the two can be swept.
    row, inner = split_rows([axes[axis] for axis in np.argsort(transpose.permutation)], source)
    whole = lowering.operand("output", output, Access.UPDATE)
    placement: dict[str, Parameter] = {
        "output": pitched(row.count, row.steps[1]),
        "end_row": row.count,
        "row_stride": 1,
    }
    scatter = lowering.launch(
        _copy_kernel(lowering, inner, placement),
        lowering.operand("input", source, Access.READ, rows_of(source)),
        whole,
        height=source.height,
    )
    clear = fill(lowering, whole, np.zeros((), np.uint8))
    return [Candidate((plain,)), Candidate((scatter,), setup=(clear,))]


def lower_slice(lowering: Lowering, cut: Slice) -> list[Candidate]:
    pitches = byte_strides(lowering.input)
    axes = zip(cut.steps, pitches, cut.counts, strict=True)
    # The output's shape may drop or add axes of one.
    moving = (step * pitch for step, pitch, count in axes if count != 1)
    steps = [0 if count == 1 else next(moving) for count in lowering.output.shape]
    return _rearrange(lowering, steps, start=_offset(cut.starts, pitches))


def lower_pad(lowering: Lowering, pad: Pad) -> list[Candidate]:
    output = lowering.output
    target = lowering.operand("output", output, Access.WRITE, rows_of(output))
    background = fill(lowering, target, padding_of(output, pad.value))
    inside = _place(lowering, lowering.input, pad.before, Access.UPDATE)
    return [Candidate((background, inside))]


def lower_concatenate(lowering: Lowering, concatenate: Concatenate) -> list[Candidate]:
    output = lowering.output
    corner = [0] * len(output.shape)
    launches: list[Launch] = []
    for part in lowering.operator.inputs:
        if output.dtype.numpy.kind in "iu" and part.quantization != output.quantization:
            raise UnsupportedError(f"{part.describe()} quantized unlike the output")
        access = Access.UPDATE if launches else Access.WRITE
        launches.append(_place(lowering, part, tuple(corner), access))
        corner[concatenate.axis] += part.shape[concatenate.axis]
    return [Candidate(tuple(launches))]


def padding_of(tensor: Tensor, value: float | None) -> Array:
    """The stored element, which for None is real zero."""
    if value is None:
        quantized = tensor.quantization is not None and tensor.dtype.numpy.kind in "iu"
        value = per_tensor(tensor)[1] if quantized else 0
    return np.array(value, tensor.dtype.numpy)


def fill(lowering: Lowering, target: Operand, value: Array) -> Launch:
    """Sets every element of an operand to a scalar."""
    element = value.astype(value.dtype.newbyteorder("<")).tobytes()
    pattern = list((element * _PATTERN_SIZE)[:_PATTERN_SIZE])
    uniform = len(set(element)) == 1
    parameters: dict[str, Parameter] = {"pattern": pattern, "uniform": int(uniform)}
    rows = target.rows or Rows(1, target.extent)
    if target.rows is None:
        parameters["output"] = pitched(1, target.extent)
    memset = 1 / 16 * (4 * STORE + 2 * SCALAR + BRANCH)
    byte = memset if uniform else LOAD + STORE + 2 * SCALAR + LOOP
    function = kernel("fill", parameters, Work(15 * MIXED, DIVIDE + 44 * MIXED + rows.size * byte))
    written = replace(target, name="output", access=Access.WRITE)
    return lowering.launch(function, written, height=rows.height)


def lower_assign(lowering: Lowering, _: Assign) -> list[Candidate]:
    return [Candidate((copy_whole(lowering, *lowering.operator.inputs),))]


def copy_whole(lowering: Lowering, source: Tensor, target: Tensor) -> Launch:
    """Copies all the bytes of `source` to `target`, which is as large, in one call."""
    parameters: dict[str, Parameter] = {
        "input": pitched(1, 0),
        "output": pitched(1, 0),
        "end_row": 1,
        "block": source.size,
        "nest": Nest.over([]).table(),
    }
    work = Work(65 * MIXED + count_move(lowering.core, source.size))
    return lowering.launch(
        kernel("copy", parameters, work),
        lowering.operand("input", source, Access.READ),
        lowering.operand("output", target, Access.WRITE),
    )


def _regroup_rows(lowering: Lowering, source: Tensor, output: Tensor) -> list[Candidate]:
    """Cuts each row into several, or joins several into one."""
    joined, cut = max(source.height // output.height, 1), max(output.height // source.height, 1)
    row = joined * (
        4 * DIVIDE + 15 * MIXED + count_move(lowering.core, rows_of(output).size // joined)
    )
    source_rows = rows_of(source, reach=Reach(stride=joined, extent=joined, divisor=cut))
    function = kernel("reshape", {}, Work(20 * MIXED, row))
    return lowering.sweep(function, source_rows, height=output.height)


def _rearrange(lowering: Lowering, steps: Sequence[int], start: int = 0) -> list[Candidate]:
    """Fills the output from the input's byte `start`, by a step in it for each output axis."""
    axes = axes_of(lowering.output.shape, steps, byte_strides(lowering.output))
    return [Candidate((_copy(lowering, lowering.input, axes, start=start),))]


def _place(lowering: Lowering, source: Tensor, corner: Shape, access: Access) -> Launch:
    """Copies all of `source` to the box of the output that begins at the index `corner`."""
    axes = axes_of(source.shape, byte_strides(source), byte_strides(lowering.output))
    return _copy(lowering, source, axes, corner=corner, access=access)


def _copy(
    lowering: Lowering,
    source: Tensor,
    axes: Sequence[Axis],
    *,
    start: int = 0,
    corner: Shape = (),
    access: Access = Access.WRITE,
) -> Launch:
    """Sweeps the output's rows, and fills a box of it with `source`'s bytes from `start` on.

    `axes` has a loop for each of the output's axes, with steps in the source and in the output.
    """
    output = lowering.output
    row, inner = split_rows(axes, output)
    target_rows = rows_of(output)
    target_start = _offset(corner, byte_strides(output)) if corner else 0
    first_row, target_start = divmod(target_start, target_rows.size)
    placement: dict[str, Parameter] = {
        "first_row": first_row,
        "end_row": first_row + row.count,
        "output_start": target_start,
    }
    source_rows = _rows_read(source, start, row, inner, first_row)
    if source_rows is None:
        reach = Reach(offset=-first_row)
        placement |= {"input": pitched(row.count, row.steps[0]), "input_start": start}
    else:
        reach = source_rows.reach
        placement |= {"input_start": start % source_rows.size}
    placement |= {"row_stride": reach.stride, "row_offset": reach.offset}
    return lowering.launch(
        _copy_kernel(lowering, inner, placement, share=row.count / output.height),
        lowering.operand("input", source, Access.READ, source_rows),
        lowering.operand("output", output, access, target_rows),
        height=output.height,
    )


def _rows_read(
    source: Tensor, start: int, row: Axis, inner: Sequence[Axis], first_row: int
) -> Rows | None:
    """The source by rows, if each turn of `row` stays within one of them and they ascend."""
    rows = rows_of(source)
    source_row, within = divmod(start, rows.size)
    travels = [(axis.count - 1) * axis.steps[0] for axis in inner]
    lowest = within + sum(travel for travel in travels if travel < 0)
    highest = within + sum(travel for travel in travels if travel > 0)
    stride, drift = divmod(row.steps[0], rows.size) if row.count > 1 else (1, 0)
    if lowest < 0 or highest >= rows.size or drift or stride < 1:
        return None
    return replace(rows, reach=Reach(stride, source_row - first_row * stride))


def _copy_kernel(
    lowering: Lowering, inner: Sequence[Axis], placement: dict[str, Parameter], share: float = 1
) -> Kernel:
    """`inner` walks one row's elements, and `share` of the rows have any to copy."""
    block, nest = blocks_of(inner, lowering.output.dtype.size)
    row = share * (
        2 * DIVIDE + 22 * MIXED + nest.overhead + nest.count * count_move(lowering.core, block)
    )
    parameters = placement | {"block": block, "nest": nest.table()}
    return kernel("copy", parameters, Work(25 * MIXED, row))


def blocks_of(axes: Sequence[Axis], element_size: int) -> tuple[int, Nest]:
    """The bytes that a copy along `axes` can move at once, and the loops over such blocks."""
    block, loops = element_size, coalesce(sorted(axes, key=lambda axis: -axis.steps[1]))
    if loops and loops[-1].steps == (block, block):
        block *= loops.pop().count
    # Blocks may move in any order, and a line costs more to start than to continue.
    return block, Nest.over(sorted(loops, key=lambda axis: axis.count))


def count_move(core: Core, size: int) -> Counts:
    """To move a block and step to the next."""
    if size in (1, 4):
        return LOAD + STORE + 2.5 * SCALAR + LOOP
    if core.vector_bytes:
        return 19 * MIXED + (size - 1) // core.vector_bytes * (2 * VECTOR + LOOP)
    return 28 * MIXED + size / 4 * (LOAD + STORE)  # in the C library's memcpy


def byte_strides(tensor: Tensor) -> tuple[int, ...]:
    return strides(tensor.shape, tensor.dtype.size)


def _offset(index: Sequence[int], pitches: Sequence[int]) -> int:
    return sum(position * pitch for position, pitch in zip(index, pitches, strict=True))
