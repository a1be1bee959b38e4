"""Statistics over sliding windows."""

from snugfit.backends.cpu.common.formulas import Parameters
from snugfit.backends.cpu.common.nests import Axis
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, as_general
from snugfit.backends.cpu.reduction.folds import PooledImage, pool_kernel
from snugfit.backends.cpu.reduction.reduce import accumulate_by_nests, accumulate_windows
from snugfit.backends.cpu.reduction.reducer import Reducer, window_reducer
from snugfit.backends.cpu.reduction.slides import Slide
from snugfit.backends.cpu.reduction.vector_reducer import VectorReducer, on_vectors, why_general
from snugfit.backends.cpu.weighted.geometry import Windows
from snugfit.backends.cpu.weighted.launches import slide_windows
from snugfit.cores.counts import DIVIDE, MIXED
from snugfit.ir.launch import Candidate, Kernel
from snugfit.ir.operations import Pooling, Window


def lower_pool(lowering: Lowering, pool: Pooling) -> list[Candidate]:
    batch, height, width, channels = lowering.input.shape
    _, output_height, output_width, _ = lowering.output.shape
    vertical = Slide(pool.vertical, height, output_height, pool.zeros.top, pool.zeros.bottom)
    horizontal = Slide(pool.horizontal, width, output_width, pool.zeros.left, pool.zeros.right)
    if not (vertical.always_has_terms and horizontal.always_has_terms):
        raise UnsupportedError("a window that lies wholly in the padding")
    image = PooledImage(vertical, horizontal, channels)
    terms = vertical.most_terms * horizontal.most_terms
    reducer = window_reducer(lowering, pool.statistic, terms, pool.clamp)
    windows = Windows(batch, vertical.axis, horizontal.axis)
    is_dilated = vertical.is_dilated or horizontal.is_dilated
    if why := "its window is dilated" if is_dilated else why_general(lowering, reducer, terms):
        candidates = [slide_windows(lowering, windows, _general_pool(reducer, image))]
        candidates += [] if is_dilated else _global_pool(lowering, reducer, image)
        return [as_general(each, why) for each in candidates]
    tuned = on_vectors(lowering, reducer, terms, pool.clamp)
    sliding = slide_windows(lowering, windows, pool_kernel(tuned, image))
    return [sliding, *_global_pool(lowering, tuned, image)]


def _general_pool(reducer: Reducer, image: PooledImage) -> Kernel:
    vertical, horizontal, channels = image.vertical, image.horizontal, image.channels
    parameters: Parameters = {
        "vertical": vertical.table(),
        "horizontal": horizontal.table(),
        "width": horizontal.positions,
        "channels": channels,
    }
    row = channels * (DIVIDE + 10 * MIXED) + reducer.count_fold(channels, horizontal.axis.mean_taps)
    pixel = (
        2 * DIVIDE + 75 * MIXED + vertical.axis.mean_taps * row + reducer.count_results(channels)
    )
    return reducer.kernel("pool", parameters, horizontal.positions * pixel)


def _global_pool(
    lowering: Lowering, reducer: VectorReducer | Reducer, image: PooledImage
) -> list[Candidate]:
    """A candidate that takes rows as they come, if the output is one row of like windows."""
    batch, height, width, channels = lowering.output.shape
    vertical, horizontal = image.vertical, image.horizontal
    rows, columns, stride = vertical.cells(0), horizontal.cells(0), horizontal.window.stride
    last = horizontal.cells(width - 1)
    alike = width == 1 or len(columns) == len(last) == horizontal.window.size
    if batch > 1 or height > 1 or len(rows) < 2 or rows.start or columns.start or not alike:
        return []
    terms = vertical.terms(0) * horizontal.terms(0)
    if isinstance(reducer, VectorReducer):
        if not columns:
            return []
        across = Slide(Window(len(columns), stride), horizontal.length, width)
        each_row = PooledImage(Slide.abutting(1, len(rows)), across, channels)
        return accumulate_windows(lowering, reducer, each_row, terms)
    inner = [
        Axis(width, (stride * channels, channels)),
        Axis(len(columns), (channels, 0)),
        Axis(channels, (1, 1)),
    ]
    zeros = terms - len(rows) * len(columns)
    return accumulate_by_nests(lowering, reducer, inner, len(rows), terms, zeros)
