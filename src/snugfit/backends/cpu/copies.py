"""Operators that only move bytes, on three kernels: a strided copy, a fill and a gather."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.families import Family
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, rows_of
from snugfit.backends.cpu.nests import Axis, Nest, axes_of, coalesce, pitched, split_rows, strides
from snugfit.backends.cpu.quantization import per_tensor
from snugfit.ir.buffer import Access, Operand, Reach, Rows
from snugfit.ir.launch import Kernel, Launch, Parameter, Task
from snugfit.ir.operations import Assign, Concatenate, Pad, Reshape, ResizeNearest, Slice, Transpose
from snugfit.ir.tensor import Array, Shape, Tensor

MAX_INDICES = 2**20  # in the tables of one gather
_PATTERN_SIZE = 8  # of snugfit_fill_params.pattern


def lower_reshape(lowering: Lowering, _: Reshape) -> Task:
    operator = lowering.operator
    output = operator.output
    axes = axes_of(output.shape, _byte_strides(output), _byte_strides(output))
    return Task(operator, (_copy(lowering, operator.inputs[0], axes),))


def lower_transpose(lowering: Lowering, transpose: Transpose) -> Task:
    operator = lowering.operator
    source, output = operator.inputs[0], operator.output
    steps = [_byte_strides(source)[axis] for axis in transpose.permutation]
    axes = axes_of(output.shape, steps, _byte_strides(output))
    plain = _copy(lowering, source, axes)
    if plain.operands[0].rows is not None or source.height == 1:
        return Task(operator, (plain,))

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
    return Task(operator, (plain,), accumulating=Task(operator, (scatter,), setup=(clear,)))


def lower_slice(lowering: Lowering, cut: Slice) -> Task:
    operator = lowering.operator
    source, output = operator.inputs[0], operator.output
    if [n for n in cut.counts if n != 1] != [n for n in output.shape if n != 1]:
        raise UnsupportedError(f"a result of shape {list(cut.counts)} for {output.describe()}")
    pitches = _byte_strides(source)
    moving = (
        step * pitch
        for step, pitch, count in zip(cut.steps, pitches, cut.counts, strict=True)
        if count != 1
    )
    steps = [0 if count == 1 else next(moving) for count in output.shape]
    axes = axes_of(output.shape, steps, _byte_strides(output))
    return Task(operator, (_copy(lowering, source, axes, start=_offset(cut.starts, pitches)),))


def lower_pad(lowering: Lowering, pad: Pad) -> Task:
    operator = lowering.operator
    output = operator.output
    quantized = output.quantization is not None and output.dtype.numpy.kind in "iu"
    zero = np.array(per_tensor(output)[1] if quantized else 0, output.dtype.numpy)
    background = fill(
        lowering, lowering.operand("output", output, Access.WRITE, rows_of(output)), zero
    )
    inside = _place(lowering, operator.inputs[0], pad.before, Access.UPDATE)
    return Task(operator, (background, inside))


def lower_concatenate(lowering: Lowering, concatenate: Concatenate) -> Task:
    operator = lowering.operator
    output = operator.output
    corner = [0] * len(output.shape)
    launches: list[Launch] = []
    for part in operator.inputs:
        if output.dtype.numpy.kind in "iu" and part.quantization != output.quantization:
            raise UnsupportedError(f"{part.describe()} quantized unlike the output")
        access = Access.UPDATE if launches else Access.WRITE
        launches.append(_place(lowering, part, tuple(corner), access))
        corner[concatenate.axis] += part.shape[concatenate.axis]
    return Task(operator, tuple(launches))


def lower_resize_nearest(lowering: Lowering, resize: ResizeNearest) -> Task:
    operator = lowering.operator
    source, output = operator.inputs[0], operator.output
    batch, height, width, channels = source.shape
    # The images of a batch count as one tall image.
    if (indices := batch * output.shape[1] + output.shape[2]) > MAX_INDICES:
        raise UnsupportedError(f"{indices:,} rows and columns; the limit is {MAX_INDICES:,}")
    tops = height * np.arange(batch)[:, np.newaxis]
    rows = (tops + _nearest(resize, height, output.shape[1])).ravel()
    columns = _nearest(resize, width, output.shape[2])
    pixel = channels * source.dtype.size
    row_cost = 25 + len(columns) * (4 + _move_cost(lowering.family, pixel))
    kernel = Kernel(
        "snugfit_gather",
        "gather.c",
        {"count": len(columns), "block": pixel},
        cost=lambda count: 20 + count * row_cost,
    )
    source_rows = Rows(batch * height, width * pixel, _covering(rows, batch * height))
    launch = lowering.launch(
        kernel,
        lowering.operand("input", source, Access.READ, source_rows),
        lowering.constant("rows", rows.astype(np.int32)),
        lowering.constant("columns", columns.astype(np.int32)),
        lowering.operand("output", output, Access.WRITE, Rows(len(rows), len(columns) * pixel)),
        height=len(rows),
    )
    return Task(operator, (launch,))


def fill(lowering: Lowering, target: Operand, value: Array) -> Launch:
    """Sets every element of an operand to a scalar."""
    element = value.astype(value.dtype.newbyteorder("<")).tobytes()
    pattern = list((element * _PATTERN_SIZE)[:_PATTERN_SIZE])
    uniform = len(set(element)) == 1
    parameters: dict[str, Parameter] = {"pattern": pattern, "uniform": int(uniform)}
    rows = target.rows or Rows(1, target.extent)
    if target.rows is None:
        parameters["output"] = pitched(1, target.extent)
    row_cost = 50 + rows.size * (0.4 if uniform else 7)
    kernel = Kernel("snugfit_fill", "fill.c", parameters, cost=lambda count: 15 + count * row_cost)
    written = replace(target, name="output", access=Access.WRITE)
    return lowering.launch(kernel, written, height=rows.height)


def lower_assign(lowering: Lowering, _: Assign) -> Task:
    return Task(lowering.operator, (copy_whole(lowering, *lowering.operator.inputs),))


def copy_whole(lowering: Lowering, source: Tensor, target: Tensor) -> Launch:
    """Copies all the bytes of `source` to `target`, which is as large, in one call."""
    parameters: dict[str, Parameter] = {
        "input": pitched(1, 0),
        "output": pitched(1, 0),
        "end_row": 1,
        "block": source.size,
        "nest": Nest.over([]).table(),
    }
    cost = 65 + _move_cost(lowering.family, source.size)
    return lowering.launch(
        Kernel("snugfit_copy", "copy.c", parameters, cost=lambda _: cost),
        lowering.operand("input", source, Access.READ),
        lowering.operand("output", target, Access.WRITE),
    )


def _place(lowering: Lowering, source: Tensor, corner: Shape, access: Access) -> Launch:
    """Copies all of `source` to the box of the output that begins at the index `corner`."""
    axes = axes_of(source.shape, _byte_strides(source), _byte_strides(lowering.operator.output))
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
    output = lowering.operator.output
    row, inner = split_rows(axes, output)
    target_rows = rows_of(output)
    target_start = _offset(corner, _byte_strides(output)) if corner else 0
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
    block = lowering.operator.output.dtype.size
    axes = coalesce(sorted(inner, key=lambda axis: -axis.steps[1]))
    if axes and axes[-1].steps == (block, block):
        block *= axes.pop().count
    # Blocks may move in any order, and a line costs more to start than to continue.
    nest = Nest.over(sorted(axes, key=lambda axis: axis.count))
    row_cost = share * (20 + nest.overhead + nest.count * _move_cost(lowering.family, block))
    parameters = placement | {"block": block, "nest": nest.table()}
    return Kernel("snugfit_copy", "copy.c", parameters, cost=lambda rows: 25 + rows * row_cost)


def _move_cost(family: Family, size: int) -> float:
    """Estimated instructions to move a block and step to the next."""
    if size in (1, 4):
        return 6
    return 12 + 6 * math.ceil(size / 16) if family is Family.HELIUM else 25 + 0.6 * size


def _nearest(resize: ResizeNearest, old: int, new: int) -> Array:
    """The input index of each output index. TFLite Micro's float32 rounding decides the ties."""
    corners = int(resize.align_corners and new > 1)
    scale = np.float32(old - corners) / np.float32(new - corners)
    centres = np.arange(new, dtype=np.float32) + np.float32(0.5 * resize.half_pixel_centers)
    positions = (centres * scale).astype(np.float64) + 0.5 * resize.align_corners
    return np.minimum(positions.astype(np.int64), old - 1)


def _covering(rows: Array, height: int) -> Reach:
    """A narrow reach that includes row `rows[y]`, of `height`, for every y."""
    positions = np.arange(len(rows))

    def fitted(stride: int, divisor: int) -> Reach:
        common = math.gcd(stride, divisor)
        stride, divisor = stride // common, divisor // common
        # The highest line that passes above no row, and then the extent that meets them all.
        offset = int((rows * divisor + divisor - 1 - positions * stride).min())
        gaps = rows - (positions * stride + offset) // divisor
        assert gaps.min() >= 0
        return Reach(stride, offset, int(gaps.max()) + 1, divisor)

    slopes = [(height, len(rows)), (height - 1, len(rows) - 1)]
    return min((fitted(*slope) for slope in slopes if all(slope)), key=lambda reach: reach.extent)


def _byte_strides(tensor: Tensor) -> tuple[int, ...]:
    return strides(tensor.shape, tensor.dtype.size)


def _offset(index: Sequence[int], pitches: Sequence[int]) -> int:
    return sum(position * pitch for position, pitch in zip(index, pitches, strict=True))
