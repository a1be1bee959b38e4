"""Provides the general kernel for convolutions, plain and transposed, of any type."""

import math

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted.general.products import (
    CALL,
    LANES,
    count_result,
    count_sums,
    weighting_of,
)
from snugfit.backends.cpu.weighted.geometry import FilterAxis, Windows
from snugfit.backends.cpu.weighted.launches import slide_windows
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.cores.counts import DIVIDE, MIXED, Counts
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
    run, runs = (columns * depth, rows) if joined else (depth, rows * columns)
    # Blocks of lanes cross groups only where each group has one filter.
    parts, channels = (1, groups) if filters == 1 else (groups, filters)
    adjacent = not joined or value_step == weight_step == 1
    sums = count_sums(
        lowering.core, layer, channels, run, runs, shared=filters > 1, adjacent=adjacent
    )
    addresses = rows * (DIVIDE + 19 * MIXED) + runs * (DIVIDE + 33 * MIXED)
    pixel = parts * (sums + math.ceil(channels / LANES) * addresses)
    pixel += _count_contacts(horizontal) + layer.channels * count_result(layer)
    work = Work(CALL, _count_contacts(vertical) + horizontal.outputs * pixel)
    function = kernel(f"general_convolution_{layer.types.name}", parameters, work)

    pixels = vertical.outputs * horizontal.outputs / (vertical.spread * horizontal.spread)
    passes = layer.result.count * run * runs / (layer.values.count * min(filters, LANES))
    return [
        slide_windows(lowering, windows, function, weighting.operands(pixels), input_passes=passes)
    ]


def _count_contacts(axis: FilterAxis) -> Counts:
    """To find the taps that meet the input, for one output."""
    return 50 * MIXED + axis.size * (DIVIDE + 7 * MIXED)


def _steps(axis: FilterAxis) -> tuple[int, int]:
    """From one tap that meets an input to the next: in taps, and in inputs."""
    taps = axis.spread // math.gcd(axis.spread, axis.dilation)
    return taps, taps * axis.dilation // axis.spread


def _table(axis: FilterAxis) -> Parameter:
    taps, inputs = _steps(axis)
    return {"filter": axis.table, "spread": axis.spread, "tap_step": taps, "input_step": inputs}
