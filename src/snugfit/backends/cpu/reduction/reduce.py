"""Statistics over whole axes."""

from collections.abc import Sequence
from dataclasses import replace

from snugfit.backends.cpu.common.formulas import Parameters
from snugfit.backends.cpu.common.nests import Axis, Nest, axes_of, coalesce, split_rows
from snugfit.backends.cpu.lowering import Lowering, pitched, rows_of
from snugfit.backends.cpu.movement.copies import fill
from snugfit.backends.cpu.reduction.folder import Folder, folder_for
from snugfit.backends.cpu.reduction.folds import (
    PooledImage,
    finish_kernel,
    fold_kernel,
    line_kernel,
)
from snugfit.backends.cpu.reduction.reducer import Elements, Reducer, axis_reducer
from snugfit.backends.cpu.reduction.slides import Slide
from snugfit.cores.counts import Counts
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Candidate, Kernel
from snugfit.ir.operations import Clamp, Reduce
from snugfit.ir.tensor import Array, strides


def lower_reduce(lowering: Lowering, reduce: Reduce) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    terms = source.count // output.count
    reducer = axis_reducer(lowering, reduce, terms)
    folder = folder_for(lowering, reducer, terms, Clamp())

    kept = tuple(1 if axis in reduce.axes else count for axis, count in enumerate(source.shape))
    result_steps = [0 if axis in reduce.axes else step for axis, step in enumerate(strides(kept))]
    axes = axes_of(source.shape, strides(source.shape), result_steps)
    row, inner = split_rows(axes, source)
    if row.count == 1 or source.row_axis not in reduce.axes:
        image = _as_image(inner)
        if folder and image and image.vertical.length == 1:
            function = _fold_kernel(
                folder, replace(image, vertical=Slide.abutting(1, source.height))
            )
        else:
            function = _general_kernel(reducer, inner, terms)
        return lowering.sweep(function, rows_of(source), height=source.height)

    if folder and (image := _as_image(axes)):
        function, rows = _fold_kernel(folder, image), image.vertical.length
    else:
        function, rows = _general_kernel(reducer, axes, terms), 1
    whole = {**function.parameters, "input": pitched(rows, source.size // rows)}
    at_once = lowering.sweep(replace(function, parameters=whole), None, height=1)
    if folder and (image := _as_image(inner)) and image.vertical.length == 1:
        image = replace(image, vertical=Slide.abutting(1, row.count))
        return at_once + accumulate_windows(lowering, folder, image, terms)
    return at_once + accumulate_by_nests(lowering, reducer, inner, row.count, terms)


def accumulate_windows(
    lowering: Lowering, folder: Folder, image: PooledImage, terms: int
) -> list[Candidate]:
    """Folds the input's first rows into totals. Of the `terms` of each, those left over are 0."""
    height = image.vertical.positions
    start = folder.start(height * image.horizontal.window.size, terms)
    add = fold_kernel(folder, image, accumulates=True)
    return _accumulate(
        lowering, start, add, finish_kernel(folder, lowering.output.count, terms), height
    )


def accumulate_by_nests(
    lowering: Lowering,
    reducer: Reducer,
    inner: Sequence[Axis],
    height: int,
    terms: int,
    zeros: int = 0,
) -> list[Candidate]:
    """Folds the input's first `height` rows into totals. Of the `terms` of each, `zeros` are 0."""
    count = lowering.output.count
    add = reducer.kernel("accumulate", *_nests(reducer, inner, concludes=False))
    add = replace(add, ascending=reducer.elements is Elements.FLOAT32)
    finish = reducer.kernel(
        "finish", {"terms": terms, "count": count}, reducer.count_results(count)
    )
    return _accumulate(lowering, reducer.start(zeros), add, finish, height)


def _accumulate(
    lowering: Lowering, start: Array, add: Kernel, finish: Kernel, height: int
) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    totals = lowering.scratch("totals", output.count * start.itemsize, start.itemsize)
    adding = lowering.launch(
        add,
        lowering.operand("input", source, Access.READ, rows_of(source)),
        replace(totals, access=Access.UPDATE),
        height=height,
    )
    finishing = lowering.launch(
        finish,
        replace(totals, access=Access.READ),
        lowering.operand("output", output, Access.WRITE),
    )
    return [Candidate((adding,), setup=(fill(lowering, totals, start),), finish=(finishing,))]


def _as_image(axes: Sequence[Axis]) -> PooledImage | None:
    """The loops as one row of abutting windows: folded rows, pixels, folded columns, channels."""
    loops, counts = coalesce(axes), []
    for is_kept in (True, False, True, False):
        counts.append(loops.pop().count if loops and bool(loops[-1].steps[1]) == is_kept else 1)
    channels, columns, pixels, rows = counts
    return (
        None
        if loops
        else PooledImage(Slide.abutting(rows, 1), Slide.abutting(columns, pixels), channels)
    )


def _fold_kernel(folder: Folder, image: PooledImage) -> Kernel:
    if image.channels == image.vertical.window.size == 1:
        return line_kernel(folder, image.horizontal.window.size, image.horizontal.positions)
    return fold_kernel(folder, image)


def _general_kernel(reducer: Reducer, axes: Sequence[Axis], terms: int) -> Kernel:
    parameters, counts = _nests(reducer, axes, concludes=True)
    return reducer.kernel("reduce", parameters | {"terms": terms}, counts)


def _nests(reducer: Reducer, axes: Sequence[Axis], *, concludes: bool) -> tuple[Parameters, Counts]:
    """The nests and the counts for loops that step through the input and the totals."""
    kept = coalesce(axis for axis in axes if axis.steps[1])
    # Kernels take the line of `kept` as lanes, which must be neighbours in the input.
    lanes = kept.pop() if kept and kept[-1].steps == (1, 1) else Axis()
    results = Nest(lanes, tuple(kept))
    folded = Nest.over(coalesce(axis for axis in axes if not axis.steps[1]))
    line = lanes.count * folded.overhead
    line += folded.lines * reducer.count_fold(lanes.count, folded.line.count)
    if concludes:
        line += reducer.count_results(lanes.count)
    counts = results.overhead + results.lines * line
    return {"kept": results.table(), "folded": folded.table()}, counts
