"""Statistics over whole axes."""

from collections.abc import Sequence
from dataclasses import replace

from snugfit.backends.cpu.common.formulas import Parameters
from snugfit.backends.cpu.common.nests import Axis, Nest, axes_of, coalesce, split_rows
from snugfit.backends.cpu.lowering import Lowering, pitched, rows_of
from snugfit.backends.cpu.movement.copies import fill
from snugfit.backends.cpu.reduction.reducer import Elements, Reducer, axis_reducer
from snugfit.cores.counts import Counts
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Candidate
from snugfit.ir.operations import Reduce
from snugfit.ir.tensor import strides


def lower_reduce(lowering: Lowering, reduce: Reduce) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    terms = source.count // output.count
    reducer = axis_reducer(lowering, reduce, terms)

    kept = tuple(1 if axis in reduce.axes else count for axis, count in enumerate(source.shape))
    result_steps = [0 if axis in reduce.axes else step for axis, step in enumerate(strides(kept))]
    axes = axes_of(source.shape, strides(source.shape), result_steps)
    row, inner = split_rows(axes, source)
    across_rows = row.count > 1 and source.row_axis in reduce.axes
    height = 1 if across_rows else source.height
    parameters, row_counts = _nests(reducer, axes if across_rows else inner, concludes=True)
    parameters["terms"] = terms
    if across_rows:
        parameters["input"] = pitched(1, source.size)
    function = reducer.kernel("reduce", parameters, row_counts)
    at_once = lowering.sweep(function, None if across_rows else rows_of(source), height=height)
    by_rows = accumulating(lowering, reducer, inner, row.count, terms) if across_rows else []
    return at_once + by_rows


def accumulating(
    lowering: Lowering,
    reducer: Reducer,
    inner: Sequence[Axis],
    height: int,
    terms: int,
    zeros: int = 0,
) -> list[Candidate]:
    """Folds the input's first `height` rows into totals. Of the `terms` of each, `zeros` are 0."""
    source, output = lowering.input, lowering.output
    start = reducer.start(zeros)
    totals = lowering.scratch("totals", output.count * start.itemsize, start.itemsize)

    function = reducer.kernel("accumulate", *_nests(reducer, inner, concludes=False))
    add = lowering.launch(
        replace(function, ascending=reducer.elements is Elements.FLOAT32),
        lowering.operand("input", source, Access.READ, rows_of(source)),
        replace(totals, access=Access.UPDATE),
        height=height,
    )
    parameters: Parameters = {"terms": terms, "count": output.count}
    finish = lowering.launch(
        reducer.kernel("finish", parameters, reducer.count_results(output.count)),
        replace(totals, access=Access.READ),
        lowering.operand("output", output, Access.WRITE),
    )
    return [Candidate((add,), setup=(fill(lowering, totals, start),), finish=(finish,))]


def _nests(reducer: Reducer, axes: Sequence[Axis], *, concludes: bool) -> tuple[Parameters, Counts]:
    """The nests and the counts for loops that step through the input and the totals."""
    kept = coalesce(axis for axis in axes if axis.steps[1])
    # Kernels take the line of `kept` as lanes, which must be neighbours in the input.
    lanes = kept.pop() if kept and kept[-1].steps == (1, 1) else Axis()
    results = Nest(lanes, tuple(kept))
    folded = Nest.over(coalesce(axis for axis in axes if not axis.steps[1]))
    line = reducer.walks(lanes.count) * folded.overhead
    line += folded.lines * reducer.count_fold(lanes.count, folded.line.count)
    if concludes:
        line += reducer.count_results(lanes.count)
    counts = results.overhead + results.lines * line
    return {"kept": results.table(), "folded": folded.table()}, counts
