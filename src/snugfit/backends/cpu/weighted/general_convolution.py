"""Convolutions of any type.

A transposed one is a convolution, with its filter reversed, of an input spread out by the stride.
So it too gathers each output row from a few input rows, and needs no accumulators.
"""

import math
from dataclasses import dataclass, replace

from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.backends.cpu.weighted.general import (
    LANES,
    Terms,
    kernel,
    sums_cost,
    value_cost,
    weigh,
)
from snugfit.backends.cpu.weighted.layer import FilterAxis
from snugfit.ir.buffer import Access, Reach, Rows
from snugfit.ir.launch import Parameter, Task
from snugfit.ir.operations import Convolution, TransposedConvolution, Window


@dataclass(frozen=True)
class _SpreadAxis:
    """Tap k of output i is input (i*stride + k*dilation - pad) / spread, where that is whole."""

    filter: FilterAxis
    spread: int = 1

    @property
    def tap_step(self) -> int:
        return self.spread // math.gcd(self.spread, self.filter.dilation)

    @property
    def input_step(self) -> int:
        return self.tap_step * self.filter.dilation // self.spread

    @property
    def span(self) -> int:
        """From the first tap's place to the last one's."""
        return (self.filter.size - 1) * self.filter.dilation

    @property
    def mean_taps(self) -> float:
        """How many taps meet the input. For a transposed filter this ignores the borders."""
        transposed = self.filter.dilation < 0
        return self.filter.size / self.spread if transposed else self.filter.mean_taps

    @property
    def reach(self) -> Reach:
        lowest = min(self.span, 0) - self.filter.pad
        extent = abs(self.span) // self.spread + 1
        return Reach(self.filter.stride, lowest + self.spread - 1, extent, self.spread)

    @property
    def table(self) -> Parameter:
        steps = {"tap_step": self.tap_step, "input_step": self.input_step}
        return {"filter": self.filter.table, "spread": self.spread, **steps}


def lower_convolution(lowering: Lowering, operation: Convolution) -> Task:
    vertical, horizontal = (_SpreadAxis(axis) for axis in _axes(lowering, operation))
    return _lower(lowering, operation, vertical, horizontal)


def lower_transposed_convolution(lowering: Lowering, operation: TransposedConvolution) -> Task:
    vertical, horizontal = (
        _SpreadAxis(replace(axis, stride=1, dilation=-axis.dilation, pad=-axis.pad), axis.stride)
        for axis in _axes(lowering, operation)
    )
    return _lower(lowering, operation, vertical, horizontal)


def _axes(lowering: Lowering, operation: Convolution | TransposedConvolution) -> list[FilterAxis]:
    source, result = lowering.operator.inputs[0], lowering.operator.output

    def axis(window: Window, position: int) -> FilterAxis:
        lengths = {"inputs": source.shape[position], "outputs": result.shape[position]}
        return FilterAxis(window.size, window.stride, window.dilation, window.pad, **lengths)

    return [axis(operation.vertical, 1), axis(operation.horizontal, 2)]


def _lower(
    lowering: Lowering,
    operation: Convolution | TransposedConvolution,
    vertical: _SpreadAxis,
    horizontal: _SpreadAxis,
) -> Task:
    terms = Terms.of_layer(lowering.operator, operation.clamp)
    source, weights, result, groups = terms.values, terms.weights, terms.result, operation.groups
    weighting = weigh(lowering, terms)
    channels, *_, depth = weights.shape
    filters = channels // groups
    for axis, unit in ((vertical.filter, 1), (horizontal.filter, groups * depth)):
        places = abs(axis.pad) + axis.size * abs(axis.dilation) + (axis.outputs - 1) * axis.stride
        if places * unit > 2**30:
            raise UnsupportedError("a stride, dilation or padding that reaches past 1 GB")

    # The products under one row of the filter are one run if they are evenly spaced.
    value_step, weight_step = horizontal.input_step * groups, horizontal.tap_step
    joined = depth == 1 or value_step == weight_step == 1
    parameters: dict[str, Parameter] = {
        "vertical": vertical.table,
        "horizontal": horizontal.table,
        "groups": groups,
        "depth": depth,
        "filters": filters,
        "joined": int(joined),
        "pairing": {
            "value_step": value_step if joined else 1,
            "weight_step": weight_step if joined else 1,
            "value_lane": depth if filters == 1 else 0,
            "weight_lane": weights.count // channels,
        },
        "weighting": weighting.table,
    }
    rows, columns = vertical.mean_taps, horizontal.mean_taps
    count, runs = rows * columns * depth, rows if joined else rows * columns
    if filters == 1:
        pixel_cost = sums_cost(channels, count, runs, shared=False)
    else:
        adjacent = not joined or value_step == weight_step == 1
        run = depth * (math.ceil(horizontal.filter.size / horizontal.spread) if joined else 1)
        per_value = value_cost(lowering.family, terms, run, adjacent)
        pixel_cost = groups * sums_cost(filters, count, runs, per_value=per_value)
    images, height, width, _ = result.shape
    row_cost = width * (pixel_cost + 15 * horizontal.filter.size)
    convolve = kernel(f"general_convolution_{weighting.arithmetic}", parameters, row_cost)

    source_size, result_size = source.size // images, result.size // images
    source_rows = Rows(source.shape[1], source_size // source.shape[1], vertical.reach)
    reads = lowering.operand("input", source, Access.READ, source_rows)
    writes = lowering.operand("output", result, Access.WRITE, Rows(height, result_size // height))
    passes = result.count * count / (source.count * min(filters, LANES))
    launches = tuple(
        lowering.launch(
            convolve,
            replace(reads, offset=image * source_size, passes=passes),
            *weighting.operands(passes=height * width / (vertical.spread * horizontal.spread)),
            replace(writes, offset=image * result_size),
            height=height,
        )
        for image in range(images)
    )
    return Task(lowering.operator, launches)
