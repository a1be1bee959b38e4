"""Statistics over whole axes."""

from collections.abc import Sequence
from dataclasses import replace

from snugfit.backends.cpu.common.formulas import Parameters
from snugfit.backends.cpu.common.nests import Axis, Nest, axes_of, coalesce, split_rows
from snugfit.backends.cpu.lowering import Lowering, as_general, pitched, rows_of
from snugfit.backends.cpu.movement.copies import fill
from snugfit.backends.cpu.reduction.folds import (
    PooledImage,
    finish_kernel,
    fold_kernel,
    line_kernel,
)
from snugfit.backends.cpu.reduction.reducer import Elements, Reducer, axis_reducer
from snugfit.backends.cpu.reduction.slides import Slide
from snugfit.backends.cpu.reduction.vector_reducer import VectorReducer, on_vectors, why_general
from snugfit.cores.counts import Counts
from snugfit.ir.buffer import Access, Reach
from snugfit.ir.launch import Candidate, Kernel
from snugfit.ir.operations import Clamp, Reduce
from snugfit.ir.tensor import Array, strides

_SCATTERED = "the axes that it reduces alternate with those that it keeps"


def lower_reduce(lowering: Lowering, reduce: Reduce) -> list[Candidate]:
    source = lowering.input
    terms = source.count // lowering.output.count
    reducer = axis_reducer(lowering, reduce, terms)
    why = why_general(lowering, reducer, terms)
    tuned = None if why else on_vectors(lowering, reducer, terms, Clamp())

    def general(candidates: list[Candidate]) -> list[Candidate]:
        return [as_general(each, why or _SCATTERED) for each in candidates]

    kept = tuple(1 if axis in reduce.axes else count for axis, count in enumerate(source.shape))
    result_steps = [0 if axis in reduce.axes else step for axis, step in enumerate(strides(kept))]
    axes = axes_of(source.shape, strides(source.shape), result_steps)
    row, inner = split_rows(axes, source)
    image = _as_image(inner)
    if row.count == 1 or source.row_axis not in reduce.axes:
        found = _row_to_row(lowering, tuned, image) if tuned and image else []
        if found and image and image.vertical.length == 1:
            return found
        # This one leaves the rows whole, so that it can take them from a ring.
        function = _general_kernel(reducer, inner, terms)
        return found + general(lowering.sweep(function, rows_of(source), height=source.height))

    if tuned and (whole := _as_image(axes)):
        at_once = _at_once(lowering, _fold_kernel(tuned, whole), whole.vertical.length)
    else:
        at_once = general(_at_once(lowering, _general_kernel(reducer, axes, terms), 1))
    if tuned and image and image.vertical.length == 1:
        each_row = replace(image, vertical=Slide.abutting(1, row.count))
        return at_once + accumulate_windows(lowering, tuned, each_row, terms)
    return at_once + general(accumulate_by_nests(lowering, reducer, inner, row.count, terms))


def _row_to_row(lowering: Lowering, reducer: VectorReducer, image: PooledImage) -> list[Candidate]:
    """Each of the input's rows is such an image, and so is cut into as many rows as that has."""
    source, parts = lowering.input, image.vertical.length
    function = _fold_kernel(reducer, replace(image, vertical=Slide.abutting(parts, source.height)))
    rows = rows_of(source, parts * source.height, Reach(stride=parts, extent=parts))
    return lowering.sweep(function, rows, height=source.height)


def _at_once(lowering: Lowering, function: Kernel, rows: int) -> list[Candidate]:
    """For a kernel that sees all of the input, as so many rows."""
    whole = {**function.parameters, "input": pitched(rows, lowering.input.size // rows)}
    return lowering.sweep(replace(function, parameters=whole), None, height=1)


def accumulate_windows(
    lowering: Lowering, reducer: VectorReducer, image: PooledImage, terms: int
) -> list[Candidate]:
    """Folds the input's first rows into totals. Of the `terms` of each, those left over are 0."""
    height = image.vertical.positions
    start = reducer.start(height * image.horizontal.window.size, terms)
    add = fold_kernel(reducer, image, accumulates=True)
    finish = finish_kernel(reducer, lowering.output.count, terms)
    return _accumulate(lowering, start, add, finish, height)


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
    if loops:
        return None
    channels, columns, pixels, rows = counts
    return PooledImage(Slide.abutting(rows, 1), Slide.abutting(columns, pixels), channels)


def _fold_kernel(reducer: VectorReducer, image: PooledImage) -> Kernel:
    if image.channels == image.vertical.window.size == 1:
        return line_kernel(reducer, image.horizontal.window.size, image.horizontal.positions)
    return fold_kernel(reducer, image)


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
