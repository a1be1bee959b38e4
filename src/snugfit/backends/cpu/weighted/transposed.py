"""A transposed convolution as ordinary ones, so that every tuned kernel serves it.

Outputs that are a stride apart meet the same taps, on inputs that are one apart. So each such
*phase* is an ordinary convolution with some of the weights, and no product is with a zero.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby, product

import numpy as np

from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted.geometry import FilterAxis, Windows
from snugfit.backends.cpu.weighted.launches import rungs, slide_image
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.wrappers import COPY_TABLE, wrapped
from snugfit.cores.counts import DIVIDE, MIXED
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Candidate, Launch, Parameter, Work

_MOST_PHASES = 1024  # along an axis
_MOST_PARTS = 64  # each has a call and a table in flash


@dataclass(frozen=True)
class _Phase:
    """The outputs along an axis that are a whole number of strides after the `first`."""

    first: int
    axis: FilterAxis
    taps: list[int]  # of the whole filter, in the order of their inputs


@dataclass(frozen=True, kw_only=True)
class _Part:
    """An ordinary convolution, and where its first pixel lies in the whole output."""

    layer: WeightedLayer
    windows: Windows
    row: int
    column: int


def by_phases(
    lowering: Lowering, layer: WeightedLayer, lower: Callable[[WeightedLayer], list[Candidate]]
) -> list[Candidate]:
    """`lower` gives an ordinary convolution's candidates, or none if no tuned kernel takes it."""
    windows = layer.geometry
    assert isinstance(windows, Windows)
    parts = _parts(layer, windows)
    offers = [lower(part.layer) for part in parts]
    if not (offers and all(offers)):
        return []
    dense = parts[0].layer.channels == parts[0].windows.spacing
    if dense and len(parts) == windows.vertical.spread == 1:
        return offers[0]

    candidates = []
    for chosen in rungs(lowering.core, offers):
        # A footprint has all of a row, so the parts after the first update their output.
        launches = [
            _within_whole(
                lowering, windows, part, each.launches[image], image, first=part is parts[0]
            )
            for image in range(windows.images)
            for part, each in zip(parts, chosen, strict=True)
        ]
        spends_ram = any(each.spends_ram for each in chosen)
        candidates.append(Candidate(tuple(launches), spends_ram=spends_ram))
    return candidates


def _parts(layer: WeightedLayer, windows: Windows) -> list[_Part]:
    """Adjacent phases of a row that read the same inputs are the channels of one convolution."""
    axes = windows.vertical, windows.horizontal
    if not layer.has_constant_filters or max(axis.spread for axis in axes) > _MOST_PHASES:
        return []
    rows, columns = map(_phases, axes)
    runs = [[phase] for phase in columns]
    if windows.groups == 1:
        runs = [list(run) for _, run in groupby(columns, lambda phase: phase.axis)]
    if len(rows) * len(runs) > _MOST_PARTS:
        return []
    data, parts = np.reshape(np.asarray(layer.weights.data), layer.weights.shape), []
    for row, run in product(rows, runs):
        pitch = windows.horizontal.spread * layer.channels
        own = replace(windows, vertical=row.axis, horizontal=run[0].axis, spacing=pitch)
        filters = [data[:, row.taps][:, :, column.taps] for column in run]
        part = layer.with_filters(filters, own)
        parts.append(_Part(layer=part, windows=own, row=row.first, column=run[0].first))
    return parts


def _phases(axis: FilterAxis) -> list[_Phase]:
    spread, by_first = axis.spread, defaultdict(list)
    for tap in reversed(range(axis.size)):
        by_first[(axis.pad - tap * axis.dilation) % spread].append(tap)
    dilation = -axis.dilation // math.gcd(axis.dilation, spread)

    def phase(first: int) -> _Phase:
        outputs, taps = len(range(first, axis.outputs, spread)), by_first[first]
        # Outputs that no tap reaches are their biases, as if one tap always met the padding.
        pad = (axis.pad - taps[0] * axis.dilation - first) // spread if taps else outputs
        size, step = max(len(taps), 1), dilation if len(taps) > 1 else 1
        own = FilterAxis(size, 1, step, pad, inputs=axis.inputs, outputs=outputs)
        return _Phase(first, own, taps or [0])

    return [phase(first) for first in range(min(spread, axis.outputs))]


def _within_whole(
    lowering: Lowering, whole: Windows, part: _Part, launch: Launch, image: int, *, first: bool
) -> Launch:
    """A part's launch, with the rows and the footprint of the whole layer."""
    inner, (source, *between, _) = launch.kernel, launch.operands
    own, pixel = part.windows, lowering.output.shape[-1] * lowering.output.dtype.size
    row = {"slots": 1, "bytes": own.horizontal.outputs * whole.horizontal.spread * pixel}
    parameters: dict[str, Parameter] = {
        "period": whole.vertical.spread,
        "first_row": part.row,
        "offset": part.column * pixel,
        "convolution": {"output": row, **inner.parameters},
    }
    rows, each = own.vertical.outputs, DIVIDE + 22 * MIXED + inner.work.for_rows(1)
    wrapper = replace(
        wrapped(inner, "phase", (source, *between)),
        parameters=parameters,
        work=Work(DIVIDE + 45 * MIXED + COPY_TABLE, rows / whole.vertical.outputs * each),
    )
    between = [
        replace(o, passes=o.passes + rows * o.passes_per_call, passes_per_call=0) for o in between
    ]
    placed = slide_image(lowering, whole, wrapper, between, image, input_passes=source.passes)
    share = rows * own.horizontal.outputs * part.layer.channels * whole.images
    access = Access.WRITE if first else Access.UPDATE
    result = replace(placed.operands[-1], access=access, passes=share / lowering.output.count)
    return replace(placed, operands=(*placed.operands[:-1], result), why_general=launch.why_general)
