"""Provides the general kernel for convolutions, plain and transposed, of any type."""

import math

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted.general import CALL, LANES, count_sums, count_value, weighting_of
from snugfit.backends.cpu.weighted.geometry import FilterAxis, Windows
from snugfit.backends.cpu.weighted.launches import slide_windows
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.cores.counts import MIXED
from snugfit.ir.launch import Candidate, Parameter, Work


def provide(lowering: Lowering, layer: WeightedLayer) -> list[Candidate]:
    if not isinstance(windows := layer.geometry, Windows):
        return []
    vertical, horizontal, groups = windows.vertical, windows.horizontal, windows.groups
    weighting, depth = weighting_of(lowering, layer), layer.weights.shape[-1]
    filters = layer.channels // groups

    # The products under one row of the filter are one run if they are evenly spaced.
    weight_step, input_step = _steps(horizontal)
    value_step = input_step * groups
    joined = depth == 1 or value_step == weight_step == 1
    parameters: dict[str, Parameter] = {
        "vertical": _table(vertical),
        "horizontal": _table(horizontal),
        "groups": groups,
        "depth": depth,
        "filters": filters,
        "joined": int(joined),
        "pairing": {
            "value_step": value_step if joined else 1,
            "weight_step": weight_step if joined else 1,
            "value_lane": depth if filters == 1 else 0,
            "weight_lane": layer.weights.count // layer.channels,
        },
        "weighting": weighting.table,
    }

    rows, columns = vertical.mean_taps, horizontal.mean_taps
    count, runs = rows * columns * depth, rows if joined else rows * columns
    if filters == 1:
        pixel = count_sums(layer, layer.channels, count, runs)
    else:
        run = depth * (math.ceil(horizontal.size / horizontal.spread) if joined else 1)
        adjacent = run if not joined or value_step == weight_step == 1 else 0
        value = count_value(lowering.core, layer, adjacent)
        pixel = groups * count_sums(layer, filters, count, runs, value)
    work = Work(CALL, horizontal.outputs * (pixel + 15 * horizontal.size * MIXED))
    function = kernel(f"general_convolution_{layer.types.name}", parameters, work)

    pixels = vertical.outputs * horizontal.outputs / (vertical.spread * horizontal.spread)
    passes = layer.result.count * count / (layer.values.count * min(filters, LANES))
    return [
        slide_windows(lowering, windows, function, weighting.operands(pixels), input_passes=passes)
    ]


def _steps(axis: FilterAxis) -> tuple[int, int]:
    """From one tap that meets an input to the next: in taps, and in inputs."""
    taps = axis.spread // math.gcd(axis.spread, axis.dilation)
    return taps, taps * axis.dilation // axis.spread


def _table(axis: FilterAxis) -> Parameter:
    taps, inputs = _steps(axis)
    return {"filter": axis.table, "spread": axis.spread, "tap_step": taps, "input_step": inputs}
