"""Statistics over sliding windows and over whole axes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from snugfit.backends.cpu.copies import fill
from snugfit.backends.cpu.elementwise import unsupported_types
from snugfit.backends.cpu.families import Family
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, rows_of
from snugfit.backends.cpu.nests import Axis, Nest, axes_of, coalesce, pitched, split_rows, strides
from snugfit.backends.cpu.quantization import (
    MAX_RIGHT_SHIFT,
    clamp_bounds,
    per_tensor,
    quantize_multiplier,
)
from snugfit.ir.buffer import Access, Reach, Rows
from snugfit.ir.launch import Kernel, Parameter, Task
from snugfit.ir.operations import Clamp, Pool, Reduce, Statistic, Window
from snugfit.ir.tensor import DType

MAX_INT8_TERMS = 2**23  # so many differences of two int8 values sum within 32 bits
_TOTAL_SIZE = 4


class _Kind(IntEnum):
    """As in kernels/statistic.h."""

    MAXIMUM = 0
    AVERAGE = 1
    SCALED_SUM = 2


@dataclass(frozen=True)
class _Summary:
    """How elements become totals, and totals results."""

    kind: _Kind
    constants: dict[str, Parameter]

    def table(self) -> Parameter:
        return {"kind": int(self.kind), **self.constants}


@dataclass(frozen=True)
class _Slide:
    """A window along an axis of `length` cells, with real zeros `before` and `after` them."""

    window: Window
    length: int
    before: int
    after: int

    def cells(self, position: int) -> range:
        """The cells of the input under the window."""
        return self._clipped(position, 0, self.length)

    def terms(self, position: int) -> int:
        """How many cells count, with the zeros."""
        return len(self._clipped(position, -self.before, self.length + self.after))

    def table(self) -> Parameter:
        return {
            "size": self.window.size,
            "stride": self.window.stride,
            "pad": self.window.pad,
            "length": self.length,
            "before": self.before,
            "after": self.after,
        }

    def _clipped(self, position: int, low: int, high: int) -> range:
        start = position * self.window.stride - self.window.pad
        return range(max(start, low), min(start + self.window.size, high))


def lower_pool(lowering: Lowering, pool: Pool) -> Task:
    operator = lowering.operator
    source, output = operator.inputs[0], operator.output
    batch, height, width, channels = source.shape
    _, output_height, output_width, _ = output.shape
    vertical = _Slide(pool.vertical, height, pool.zeros.top, pool.zeros.bottom)
    horizontal = _Slide(pool.horizontal, width, pool.zeros.left, pool.zeros.right)
    for slide, positions in ((vertical, output_height), (horizontal, output_width)):
        if slide.window.extent != slide.window.size:
            raise UnsupportedError("a dilated window")
        if not (slide.terms(0) and slide.terms(positions - 1)):
            raise UnsupportedError("a window that lies wholly in the padding")
    taps = math.prod(
        min(slide.window.size, slide.before + slide.length + slide.after)
        for slide in (vertical, horizontal)
    )
    _check(lowering, taps)
    summary = _unscaled(lowering, pool.statistic, pool.clamp)

    window_rows, window_columns = min(pool.vertical.size, height), min(pool.horizontal.size, width)
    pixel_cost = _pixel_cost(lowering, summary, channels, window_rows, window_columns)
    parameters = {
        "vertical": vertical.table(),
        "horizontal": horizontal.table(),
        "width": output_width,
        "channels": channels,
        "statistic": summary.table(),
    }
    kernel = _kernel(lowering, "pool", parameters, output_width * pixel_cost)
    reach = Reach(pool.vertical.stride, -pool.vertical.pad, pool.vertical.size)
    source_image, output_image = source.size // batch, output.size // batch
    source_rows = Rows(height, source_image // height, reach)
    output_rows = Rows(output_height, output_image // output_height)
    launches = tuple(
        lowering.launch(
            kernel,
            lowering.operand("input", source, Access.READ, source_rows, offset=n * source_image),
            lowering.operand("output", output, Access.WRITE, output_rows, offset=n * output_image),
            height=output_height,
        )
        for n in range(batch)
    )
    return Task(
        operator, launches, accumulating=_global_pool(lowering, summary, vertical, horizontal)
    )


def lower_reduce(lowering: Lowering, reduce: Reduce) -> Task:
    operator = lowering.operator
    source, output = operator.inputs[0], operator.output
    terms = source.count // output.count
    _check(lowering, terms)
    if source.dtype is DType.INT8 and reduce.statistic is Statistic.MEAN:
        summary = _rescaled_mean(lowering, terms)
    else:
        if source.dtype is DType.INT8 and per_tensor(source) != per_tensor(output):
            raise UnsupportedError("an output quantized unlike the input")
        summary = _unscaled(lowering, reduce.statistic, Clamp())

    kept = tuple(1 if axis in reduce.axes else count for axis, count in enumerate(source.shape))
    result_steps = [0 if axis in reduce.axes else step for axis, step in enumerate(strides(kept))]
    axes = axes_of(source.shape, strides(source.shape), result_steps)
    row, inner = split_rows(axes, source)
    across_rows = row.count > 1 and source.row_axis in reduce.axes
    height = 1 if across_rows else source.height
    parameters, row_cost = _reduction(lowering, summary, axes if across_rows else inner)
    parameters |= {"statistic": summary.table(), "terms": terms}
    if across_rows:
        parameters["input"] = pitched(1, source.size)
    row_cost += output.count / height * _result_cost(summary)
    launch = lowering.launch(
        _kernel(lowering, "reduce", parameters, row_cost),
        lowering.operand("input", source, Access.READ, None if across_rows else rows_of(source)),
        lowering.operand("output", output, Access.WRITE, Rows(height, output.size // height)),
        height=height,
    )
    if not across_rows:
        return Task(operator, (launch,))
    return Task(
        operator, (launch,), accumulating=_accumulating(lowering, summary, inner, row.count, terms)
    )


def _global_pool(
    lowering: Lowering, summary: _Summary, vertical: _Slide, horizontal: _Slide
) -> Task | None:
    """The accumulating form, if the output is one row whose windows are all alike."""
    batch, height, width, channels = lowering.operator.output.shape
    rows, columns = vertical.cells(0), horizontal.cells(0)
    stride = horizontal.window.stride
    last = horizontal.cells(width - 1)
    alike = width == 1 or len(columns) == len(last) == horizontal.window.size
    if batch > 1 or height > 1 or len(rows) < 2 or rows.start or columns.start or not alike:
        return None
    inner = [
        Axis(width, (stride * channels, channels)),
        Axis(len(columns), (channels, 0)),
        Axis(channels, (1, 1)),
    ]
    terms = vertical.terms(0) * horizontal.terms(0)
    return _accumulating(
        lowering, summary, inner, len(rows), terms, zeros=terms - len(rows) * len(columns)
    )


def _accumulating(
    lowering: Lowering,
    summary: _Summary,
    inner: Sequence[Axis],
    height: int,
    terms: int,
    zeros: int = 0,
) -> Task:
    """Folds the input's first `height` rows into totals. Of the `terms` of each, `zeros` are 0."""
    operator = lowering.operator
    source, output = operator.inputs[0], operator.output
    totals = lowering.scratch("totals", output.count * _TOTAL_SIZE, _TOTAL_SIZE)
    real = source.dtype is DType.FLOAT32
    zero = 0 if real else per_tensor(source)[1]
    lowest = float(np.finfo(np.float32).min) if real else -128
    initial = (zero if zeros else lowest) if summary.kind is _Kind.MAXIMUM else zero * zeros
    clear = fill(lowering, totals, np.array(initial, np.float32 if real else np.int32))

    parameters, row_cost = _reduction(lowering, summary, inner)
    kernel = _kernel(lowering, "accumulate", parameters | {"kind": int(summary.kind)}, row_cost)
    add = lowering.launch(
        replace(kernel, ascending=real),
        lowering.operand("input", source, Access.READ, rows_of(source)),
        replace(totals, access=Access.UPDATE),
        height=height,
    )
    parameters = {"statistic": summary.table(), "terms": terms, "count": output.count}
    finish = lowering.launch(
        _kernel(lowering, "finish", parameters, output.count * _result_cost(summary)),
        replace(totals, access=Access.READ),
        lowering.operand("output", output, Access.WRITE),
    )
    return Task(operator, (add,), setup=(clear,), finish=(finish,))


def _reduction(
    lowering: Lowering, summary: _Summary, axes: Sequence[Axis]
) -> tuple[dict[str, Parameter], float]:
    """The nests and the cost for loops that step through the input and the totals."""
    kept = coalesce(axis for axis in axes if axis.steps[1])
    # Kernels take the line of `kept` as lanes, which must be neighbours in the input.
    lanes = kept.pop() if kept and kept[-1].steps == (1, 1) else Axis()
    results = Nest(lanes, tuple(kept))
    folded = Nest.over(coalesce(axis for axis in axes if not axis.steps[1]))
    fold_cost = _fold_cost(lowering, summary, lanes.count, folded.line.count)
    cost = results.overhead + results.lines * (folded.overhead + folded.lines * fold_cost)
    return {"kept": results.table(), "folded": folded.table()}, cost


def _unscaled(lowering: Lowering, statistic: Statistic, clamp: Clamp) -> _Summary:
    """A statistic of the stored values, which the output stores as they are."""
    source, output = lowering.operator.inputs[0], lowering.operator.output
    kind = _Kind.MAXIMUM if statistic is Statistic.MAX else _Kind.AVERAGE
    if source.dtype is DType.FLOAT32:
        return _Summary(kind, {"low": float(clamp.low), "high": float(clamp.high)})
    low, high = clamp_bounds(clamp, output)
    return _Summary(kind, {"input_zero": per_tensor(source)[1], "low": low, "high": high})


def _rescaled_mean(lowering: Lowering, terms: int) -> _Summary:
    """TFLite Micro's MEAN, which folds the division into the multiplier and rounds that down."""
    source_scale, source_zero = per_tensor(lowering.operator.inputs[0])
    output_scale, output_zero = per_tensor(lowering.operator.output)
    multiplier = quantize_multiplier(source_scale / output_scale)
    extra = min(terms.bit_length() - 1, MAX_RIGHT_SHIFT + multiplier.shift)
    constants: dict[str, Parameter] = {
        "input_zero": source_zero,
        "multiplier": (multiplier.value << extra) // terms,
        "shift": multiplier.shift - extra,
        "output_zero": output_zero,
        "low": -128,
        "high": 127,
    }
    return _Summary(_Kind.SCALED_SUM, constants)


def _check(lowering: Lowering, terms: int) -> None:
    source, output = lowering.operator.inputs[0], lowering.operator.output
    if source.dtype is not output.dtype or source.dtype not in (DType.INT8, DType.FLOAT32):
        raise unsupported_types(lowering)
    if source.dtype is DType.INT8 and terms > MAX_INT8_TERMS:
        raise UnsupportedError(f"{terms:,} elements to a result; the limit is {MAX_INT8_TERMS:,}")


def _kernel(
    lowering: Lowering, job: str, parameters: dict[str, Parameter], row_cost: float
) -> Kernel:
    name = f"{job}_{lowering.operator.output.dtype.value}"
    return Kernel(
        f"snugfit_{name}", f"{name}.c", parameters, cost=lambda rows: 30 + rows * row_cost
    )


def _pixel_cost(
    lowering: Lowering, summary: _Summary, channels: int, rows: int, columns: int
) -> float:
    """Estimated instructions to pool a window of so many rows and columns."""
    if lowering.operator.output.dtype is DType.FLOAT32:
        return 50 + channels * (25 + rows * (12 + 7 * columns))
    packed = 0
    if summary.kind is _Kind.MAXIMUM and lowering.family is Family.HELIUM:
        packed, channels = math.ceil(channels / 16), 0
    elif summary.kind is _Kind.MAXIMUM and lowering.family is Family.DSP:
        packed, channels = divmod(channels, 4)
    cost = 100 + packed * (15 + rows * (12 + 6 * columns)) + channels * _result_cost(summary)
    return cost + rows * _fold_cost(lowering, summary, channels, columns)


def _fold_cost(lowering: Lowering, summary: _Summary, lanes: int, count: int) -> float:
    """Estimated instructions to fold `count` elements into each of `lanes` totals."""
    extra = 2 * (summary.kind is _Kind.MAXIMUM)
    groups, singles = divmod(lanes, 4) if lowering.operator.output.dtype.size == 1 else (0, lanes)
    vectors = lowering.family is Family.HELIUM
    group = 10 + 3.5 * count if vectors else 20 + (12 + 4 * extra) * count
    return 20 * math.ceil(lanes / 16) + groups * group + singles * (10 + (5.5 + extra) * count)


def _result_cost(summary: _Summary) -> int:
    return {_Kind.MAXIMUM: 18, _Kind.AVERAGE: 26, _Kind.SCALED_SUM: 45}[summary.kind]
