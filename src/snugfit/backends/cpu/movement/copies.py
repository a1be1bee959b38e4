"""Reshapes, transposes, slices, pads and concatenations, as strided copies and fills."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from snugfit.backends.cpu.common.moves import count_blocks, count_move, count_nest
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
from snugfit.cores.counts import BRANCH, DIVIDE, LOOP, MIXED, NOTHING, SCALAR, STORE, VECTOR, loads
from snugfit.ir.buffer import Access, Operand, Reach, Rows, Runs
from snugfit.ir.launch import Candidate, Kernel, Launch, Parameter, Work
from snugfit.ir.operations import (
    Assign,
    Broadcast,
    Concatenate,
    Pad,
    PutTile,
    Reshape,
    Slice,
    Transpose,
)
from snugfit.ir.tensor import Array, Shape, Tensor, strides

_COLUMN_BLOCKS = 256  # that are enough to pay for starting on them
_PATTERN_SIZE = 16  # of snugfit_fill_params.pattern


@dataclass(frozen=True, kw_only=True)
class RowPlacement:
    """The Python side of placement.h."""

    first_row: int = 0
    end_row: int
    row_stride: int = 1
    row_offset: int = 0
    input_start: int = 0
    output_start: int = 0


# Makes a kernel from the loops over the rows and within one, and any operand's fields without rows.
Mover = Callable[[Axis, Sequence[Axis], RowPlacement, dict[str, Parameter]], Kernel]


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
    return transposing(lowering, transpose.permutation, partial(_copy_kernel, lowering))


def transposing(lowering: Lowering, permutation: Sequence[int], mover: Mover) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    steps = [byte_strides(source)[axis] for axis in permutation]
    axes = axes_of(output.shape, steps, byte_strides(output))
    plain = _copy(lowering, source, axes, mover=mover)
    if plain.operands[0].rows is not None or source.height == 1:
        return [Candidate((plain,))]

    # The input's rows spread over all of the output, so only one of the two can be swept.
    row, inner = split_rows([axes[axis] for axis in np.argsort(permutation)], source)
    whole = lowering.operand("output", output, Access.UPDATE)
    place = RowPlacement(end_row=row.count)
    scatter = lowering.launch(
        mover(row, inner, place, {"output": pitched(row.count, row.steps[1])}),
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


def lower_put_tile(lowering: Lowering, put: PutTile) -> list[Candidate]:
    tile, output, axis = lowering.input, lowering.output, put.axis
    assert axis > output.row_axis, "tiles cut across rows"
    corner = tuple(put.start * (each == axis) for each in range(len(output.shape)))
    launch = _place(lowering, tile, corner, Access.WRITE)
    rows, step = rows_of(output), byte_strides(output)[axis]
    runs = Runs(
        range(put.start * step, rows.size, output.shape[axis] * step), tile.shape[axis] * step
    )
    source, target = launch.operands
    target = replace(target, rows=replace(rows, runs=runs), passes=tile.size / output.size)
    return [Candidate((replace(launch, operands=(source, target)),))]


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
    if lowering.core.vector_bytes:
        piece = 2 * VECTOR + LOOP
    else:
        piece = 4 * STORE + 2 * SCALAR + BRANCH + (not uniform) * loads(4)
    work = Work(DIVIDE + 55 * MIXED, rows.size / _PATTERN_SIZE * piece)
    function = kernel("fill", parameters, work)
    written = replace(target, name="output", access=Access.WRITE)
    return lowering.launch(function, written, height=rows.height)


def lower_assign(lowering: Lowering, _: Assign) -> list[Candidate]:
    return [Candidate((copy_whole(lowering, *lowering.operator.inputs),))]


def copy_whole(lowering: Lowering, source: Tensor, target: Tensor) -> Launch:
    """Copies all the bytes of `source` to `target`, which is as large, in one call."""
    return lowering.launch(
        _block_kernel(lowering, source.size),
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
    mover: Mover | None = None,
) -> Launch:
    """Sweeps the output's rows, and fills a box of it with `source`'s bytes from `start` on.

    `axes` has a loop for each of the output's axes, with steps in the source and in the output.
    """
    output = lowering.output
    row, inner = split_rows(axes, output)
    target_rows = rows_of(output)
    target_start = _offset(corner, byte_strides(output)) if corner else 0
    first_row, target_start = divmod(target_start, target_rows.size)
    source_rows = _rows_read(source, start, row, inner, first_row)
    layout: dict[str, Parameter] = {}
    if source_rows is None:
        reach, layout = Reach(offset=-first_row), {"input": pitched(row.count, row.steps[0])}
    else:
        reach, start = source_rows.reach, start % source_rows.size
    place = RowPlacement(
        first_row=first_row,
        end_row=first_row + row.count,
        row_stride=reach.stride,
        row_offset=reach.offset,
        input_start=start,
        output_start=target_start,
    )
    block, nest = blocks_of(inner, output.dtype.size)
    if mover:
        function = mover(row, inner, place, layout)
    elif nest.count == output.height == 1 and (source_rows is None or source_rows.height == 1):
        function = _block_kernel(lowering, block, start, target_start)
    else:
        function = _copy_kernel(lowering, row, inner, place, layout, row.count / output.height)
    return lowering.launch(
        function,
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


def _block_kernel(
    lowering: Lowering, block: int, input_start: int = 0, output_start: int = 0
) -> Kernel:
    parameters = {"input_start": input_start, "output_start": output_start, "block": block}
    return kernel("copy_block", parameters, Work(10 * MIXED + count_move(lowering.core, block)))


def _copy_kernel(
    lowering: Lowering,
    row: Axis,
    inner: Sequence[Axis],
    place: RowPlacement,
    layout: dict[str, Parameter],
    share: float = 1,
) -> Kernel:
    """`inner` walks one row's elements, and `share` of the rows have any to copy.

    `layout` describes the operand that has no rows, if there is one.
    """
    core = lowering.core
    block, nest = blocks_of(inner, lowering.output.dtype.size)
    parameters = layout | {"place": asdict(place) | {"block": block}}
    finding = 2 * DIVIDE + 22 * MIXED  # a row of each operand
    line, *others = coalesce([row, *nest.outer, nest.line]) or [Axis()]
    if others:
        work = Work(25 * MIXED, share * (finding + count_nest(core, nest, block)))
        return kernel("copy", parameters | {"nest": nest.table()}, work)

    rows = min(max(_COLUMN_BLOCKS // nest.count, 1), row.count)
    if line.count == 1 or line.steps == (block, block):
        rows, start = row.count, NOTHING
        each = 1 / line.count * count_move(core, line.count * block)
    else:
        start, each = count_blocks(core, rows * nest.count, block)
    start += finding + 35 * MIXED
    # Every call starts once, and long ones again.
    again = (math.ceil(row.count / rows) - 1) / row.count * (start + DIVIDE)
    parameters |= {"blocks": {"count": nest.count, "steps": line.steps}, "most_rows": rows}
    return kernel(
        "copy_rows", parameters, Work(20 * MIXED + start, share * (again + nest.count * each))
    )


def blocks_of(axes: Sequence[Axis], element_size: int) -> tuple[int, Nest]:
    """The bytes that a copy along `axes` can move at once, and the loops over such blocks."""
    block, loops = element_size, coalesce(sorted(axes, key=lambda axis: -axis.steps[1]))
    if loops and loops[-1].steps == (block, block):
        block *= loops.pop().count
    # Blocks may move in any order, and a line costs more to start than to continue.
    return block, Nest.over(sorted(loops, key=lambda axis: axis.count))


def byte_strides(tensor: Tensor) -> tuple[int, ...]:
    return strides(tensor.shape, tensor.dtype.size)


def _offset(index: Sequence[int], pitches: Sequence[int]) -> int:
    return sum(position * pitch for position, pitch in zip(index, pitches, strict=True))
