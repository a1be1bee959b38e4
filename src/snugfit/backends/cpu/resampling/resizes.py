"""Resizes and mirror pads, whose output indices fall along each axis where a formula says."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from snugfit.backends.cpu.common.lane_counts import LaneCounts, lanes_of
from snugfit.backends.cpu.common.moves import count_blocks, count_move
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, rows_of
from snugfit.cores import Core
from snugfit.cores.counts import (
    DIVIDE,
    LOOP,
    MIXED,
    MULTIPLY,
    REAL,
    SCALAR,
    STORE,
    VECTOR,
    Counts,
    loads,
)
from snugfit.ir.approximations import PIXEL_STEPS, resize_ratio, resize_scale, rounded_stride
from snugfit.ir.buffer import Operand, Reach
from snugfit.ir.launch import Candidate, Kernel, Parameter, Work
from snugfit.ir.operations import MirrorPad, ResizeLinear, ResizeNearest
from snugfit.ir.tensor import Array, DType, Shape

MAX_INDICES = 2**20  # rows and columns of one resize
# Beside the loads, by the type and whether the weights are fixed-point.
_BLENDS = {
    (DType.INT8, True): LaneCounts(5 * MULTIPLY + 2 * SCALAR, 6 * VECTOR),
    (DType.INT16, True): LaneCounts(6 * MULTIPLY + 8 * SCALAR, 16 * VECTOR),
    (DType.INT16, False): LaneCounts(17 * REAL + 15 * SCALAR, 22 * VECTOR),
    (DType.UINT8, False): LaneCounts(17 * REAL + 10 * SCALAR, 19 * VECTOR),
    (DType.FLOAT32, False): LaneCounts(7 * REAL + 3 * SCALAR, 5 * VECTOR),
}
_CORNERS = LaneCounts(loads(4) + STORE + 2 * SCALAR + LOOP, 4 * VECTOR + 2 * SCALAR + LOOP)


@dataclass(frozen=True)
class _Sampling:
    """The Python side of sampling.h."""

    count: int = 1
    last: int = 0
    stride: int = 1
    offset: int = 0
    divisor: int = 1

    @property
    def fits(self) -> bool:
        """Whether the kernel can work out every position in 32 bits."""
        return self.count * self.stride + self.offset < 2**31

    @property
    def is_identity(self) -> bool:
        return self.stride == self.divisor > self.offset >= 0 and self.count == self.last + 1

    def reduced(self) -> "_Sampling":
        common = math.gcd(self.stride, self.offset, self.divisor)
        stride, offset = self.stride // common, self.offset // common
        return replace(self, stride=stride, offset=offset, divisor=self.divisor // common)

    def positions(self) -> Array:
        return np.arange(self.count, dtype=np.int64) * self.stride + self.offset

    def neighbours(self) -> tuple[Array, Array]:
        """As `snugfit_find_neighbours`: each lower index, and how far the position is past it."""
        return np.divmod(self.positions().clip(0, self.last * self.divisor), self.divisor)

    def mirrored(self, repeats_edge: bool) -> Array:
        """The input index that sample.c takes for each output index."""
        indices = self.positions() // self.divisor
        inside = np.minimum(indices, 2 * self.last + repeats_edge - indices)
        return np.asarray(np.where(indices < 0, -indices - repeats_edge, inside), np.int64)


def lower_mirror_pad(lowering: Lowering, pad: MirrorPad) -> list[Candidate]:
    sizes = zip(lowering.output.shape, lowering.input.shape, pad.before, strict=True)
    axes = [_Sampling(new, old - 1, offset=-before) for new, old, before in sizes]
    return _sample(lowering, axes, pad.repeats_edge)


def lower_resize_nearest(lowering: Lowering, resize: ResizeNearest) -> list[Candidate]:
    (batch, height, width, channels), (_, rows, columns, _) = _image_shapes(lowering)
    down, across = _nearest(resize, height, rows), _nearest(resize, width, columns)
    vertical, horizontal = _formula_for(resize, height, down), _formula_for(resize, width, across)
    if vertical is None or horizontal is None:
        return _sample_by_tables(lowering, down, across)
    axes = [_Sampling(batch, batch - 1), vertical, horizontal, _Sampling(channels, channels - 1)]
    return _sample(lowering, axes, repeats_edge=True)


def lower_resize_linear(lowering: Lowering, resize: ResizeLinear) -> list[Candidate]:
    (_, height, width, channels), (_, rows, columns, _) = _image_shapes(lowering)
    dtype = lowering.output.dtype
    # Weights of 10 bits are exact enough for int8, and for int16 only where positions are no finer.
    fixed = dtype is DType.INT8 or (dtype is DType.INT16 and resize.rounds_stride)
    if (dtype, fixed) not in _BLENDS:
        raise UnsupportedError(f"{dtype.value} tensors")
    name = "interpolate_fixed" if fixed else "interpolate_real"
    parameters: dict[str, Parameter] = {
        "width": columns,
        "channels": channels,
        "element_size": dtype.size,
    }
    sampling = _rounded if resize.rounds_stride and fixed else _exact
    vertical, horizontal = sampling(resize, height, rows), sampling(resize, width, columns)
    if not fixed:
        parameters["centre"] = 0.5 * resize.half_pixel_centers
        parameters["scale"] = resize_scale(resize, height, rows)
    if not (vertical.fits and horizontal.fits):
        raise UnsupportedError(
            f"positions past 32 bits, from {height}x{width} pixels to {rows}x{columns}"
        )
    parameters["vertical"] = asdict(vertical)
    vectors, left = divmod(channels, lanes_of(lowering.core))
    blend = (_CORNERS + _BLENDS[dtype, fixed]).on(lowering.core)
    pixel = 19 * MIXED + vectors * blend + bool(left) * (blend + 10 * MIXED)
    function = kernel(name, parameters, Work(30 * MIXED, 5 * DIVIDE + 90 * MIXED + columns * pixel))
    table = _cell_columns(lowering, resize, horizontal, fixed=fixed)
    lower, remainders = vertical.neighbours()
    return _as_one_tall_image(lowering, function, lower, lower + (remainders > 0), table)


def _cell_columns(
    lowering: Lowering, resize: ResizeLinear, horizontal: _Sampling, *, fixed: bool
) -> Operand:
    """A `snugfit_cell_column` for each output column. Real weights round as LiteRT's do."""
    (batch, rows, columns, channels), source = lowering.output.shape, lowering.input
    lower, remainders = horizontal.neighbours()
    if fixed:
        across = remainders * PIXEL_STEPS // horizontal.divisor
    else:
        centre = np.float32(0.5 * resize.half_pixel_centers)
        scale = np.float32(resize_scale(resize, source.shape[2], columns))
        positions = (np.arange(columns, dtype=np.float32) + centre) * scale - centre
        across = (positions - lower.astype(np.float32)).view(np.uint32)
    places = 2 * lower * channels * source.dtype.size + (remainders > 0)
    entries = np.stack([places, across], axis=1).astype(np.uint32)
    return replace(lowering.constant("columns", entries), passes=batch * rows)


def _image_shapes(lowering: Lowering) -> tuple[Shape, Shape]:
    old, new = lowering.input.shape, lowering.output.shape
    if (indices := new[0] * new[1] + new[2]) > MAX_INDICES:
        raise UnsupportedError(f"{indices:,} rows and columns; the limit is {MAX_INDICES:,}")
    return old, new


def _nearest(resize: ResizeNearest, old: int, new: int) -> Array:
    """The input index of each output index. TFLite Micro's float32 rounding decides the ties."""
    centres = np.arange(new, dtype=np.float32) + np.float32(0.5 * resize.half_pixel_centers)
    positions = (centres * np.float32(resize_scale(resize, old, new))).astype(np.float64)
    return np.minimum((positions + 0.5 * resize.align_corners).astype(np.int64), old - 1)


def _formula_for(resize: ResizeNearest, old: int, indices: Array) -> _Sampling | None:
    """There is one unless float32 rounds some ties up and others down."""
    inputs, outputs = resize_ratio(resize.align_corners, old, len(indices))
    offset = inputs * resize.half_pixel_centers + outputs * resize.align_corners
    for ties_down in (0, 1):
        formula = _Sampling(len(indices), old - 1, 2 * inputs, offset - ties_down, 2 * outputs)
        formula = formula.reduced()
        if formula.fits and np.array_equal(formula.mirrored(repeats_edge=True), indices):
            return formula
    return None


def _exact(resize: ResizeLinear, old: int, new: int) -> _Sampling:
    inputs, outputs = resize_ratio(resize.align_corners, old, new)
    offset = (inputs - outputs) * resize.half_pixel_centers
    return _Sampling(new, old - 1, 2 * inputs, offset, 2 * outputs).reduced()


def _rounded(resize: ResizeLinear, old: int, new: int) -> _Sampling:
    stride = rounded_stride(*resize_ratio(resize.align_corners, old, new))
    offset = (stride // 2 - PIXEL_STEPS // 2) * resize.half_pixel_centers
    return _Sampling(new, old - 1, stride, offset, PIXEL_STEPS)


def _sample(lowering: Lowering, axes: Sequence[_Sampling], repeats_edge: bool) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    vertical = axes[output.row_axis] if len(axes) > 1 else _Sampling()
    inner = list(axes[output.row_axis + 1 :] if len(axes) > 1 else axes)
    block = output.dtype.size
    while inner and inner[-1].is_identity:
        block *= inner.pop().count
    along, *outer = reversed(inner or [_Sampling()])
    lines = math.prod(axis.count for axis in outer)
    parameters: dict[str, Parameter] = {
        "repeats_edge": int(repeats_edge),
        "block": block,
        "lines": lines,
        "vertical": asdict(vertical),
        "axes": [asdict(axis) for axis in (along, *outer)],
    }
    periodic, moves = _periodic_part(lowering.core, along, block)
    parameters |= periodic
    line = DIVIDE + 70 * MIXED + len(outer) * (2 * DIVIDE + 25 * MIXED) + moves
    rows, height = vertical.mirrored(repeats_edge), vertical.last + 1
    # A call makes its first row, and copies each that repeats the one above.
    made, copied = lines * line, count_move(lowering.core, rows_of(output).size)
    fresh = int(np.count_nonzero(np.diff(rows))) / len(rows)
    row = 2 * DIVIDE + 25 * MIXED + fresh * made + (1 - fresh) * copied
    function = kernel("sample", parameters, Work(25 * MIXED + (1 - fresh) * made, row))
    # A pad keeps pace with its input, as it must to share a stream with a branch around it.
    overall = [] if vertical.stride == vertical.divisor else [(height, len(rows))]
    reach = _covering(rows, rows, [(vertical.stride, vertical.divisor), *overall])
    return lowering.sweep(function, rows_of(source, height, reach), height=output.height)


def _periodic_part(core: Core, along: _Sampling, block: int) -> tuple[dict[str, Parameter], Counts]:
    """The indices that move as evenly spaced blocks, if that pays, and the counts for a line."""
    alone = DIVIDE + 24 * MIXED + count_move(core, block)
    indices = along.positions() // along.divisor
    first, end = map(int, np.searchsorted(indices, [0, along.last + 1]))
    common = math.gcd(along.stride, along.divisor)
    period, count = along.divisor // common, end - first
    if count >= period:
        start, each = count_blocks(core, count // period, block)
        counts = period * (2 * DIVIDE + 20 * MIXED + start) + count * each
        if core.cycles(counts) < core.cycles(count * alone):
            part: dict[str, Parameter] = {"inner_first": first, "inner_end": end, "period": period}
            part["advance"] = along.stride // common
            return part, counts + (along.count - count) * alone
    return {}, along.count * alone


def _sample_by_tables(lowering: Lowering, rows: Array, columns: Array) -> list[Candidate]:
    source = lowering.input
    pixel = source.shape[3] * source.dtype.size
    row = 25 * MIXED + len(columns) * (6 * MIXED + count_move(lowering.core, pixel))
    parameters = {"count": len(columns), "block": pixel}
    function = kernel("sample_by_tables", parameters, Work(20 * MIXED, row))
    row_table = lowering.constant("rows", _in_each_image(lowering, rows).astype(np.int32))
    column_table = lowering.constant("columns", columns.astype(np.int32))
    column_table = replace(column_table, passes=len(rows) * source.shape[0])
    return _as_one_tall_image(lowering, function, rows, rows, row_table, column_table)


def _as_one_tall_image(
    lowering: Lowering, function: Kernel, first: Array, last: Array, *tables: Operand
) -> list[Candidate]:
    """Runs a kernel that reads rows `first[y]` to `last[y]` of each image for its row y."""
    source, output = lowering.input, lowering.output
    old, new = (tensor.shape[0] * tensor.shape[1] for tensor in (source, output))
    first, last = _in_each_image(lowering, first), _in_each_image(lowering, last)
    reach = _covering(first, last, [(old, new), (old - 1, new - 1)])
    return lowering.sweep(function, rows_of(source, old, reach), *tables, height=new)


def _in_each_image(lowering: Lowering, rows: Array) -> Array:
    batch, height, _, _ = lowering.input.shape
    return np.ravel(height * np.arange(batch)[:, np.newaxis] + rows)


def _covering(first: Array, last: Array, slopes: Sequence[tuple[int, int]]) -> Reach:
    """A reach that includes rows `first[y]` to `last[y]` for every y, at the best of the slopes."""
    positions = np.arange(len(first))

    def fitted(stride: int, divisor: int) -> Reach:
        common = math.gcd(stride, divisor)
        stride, divisor = stride // common, divisor // common
        # The highest line that passes above no row, and then the extent that meets them all.
        offset = int((first * divisor + divisor - 1 - positions * stride).min())
        gaps = last - (positions * stride + offset) // divisor
        return Reach(stride, offset, int(gaps.max()) + 1, divisor)

    # An uneven slope leaves most of a stream's ticks idle, so an even one is worth a longer ring.
    reaches = (fitted(*slope) for slope in slopes if all(slope))
    return min(reaches, key=lambda reach: reach.extent + min(reach.stride, reach.divisor))
