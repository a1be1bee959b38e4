"""A detector's best boxes: the Python side of detect.h."""

from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.common.formats import SCALED_TYPES
from snugfit.backends.cpu.common.lanes import count_line
from snugfit.backends.cpu.common.quantization import per_tensor
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.backends.cpu.ranking.heap import RANKED_TYPES, count_ranking
from snugfit.cores.counts import MIXED, REAL, Counts
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.operations import DetectBoxes
from snugfit.ir.tensor import DType, Tensor

_LEAST_BATCH = 32  # A pass over the anchors then costs about as much as decoding its boxes.
_LOCATING = 4000 * MIXED  # a box, with doubles in software
_MOST_LEVELS = 256
_LIBRARY_BYTES = 5200  # of newlib's exp, and the arithmetic of doubles, on a Cortex-M4


def lower_detect_boxes(lowering: Lowering, detect: DetectBoxes) -> list[Candidate]:
    (offsets, scores, anchors), outputs = lowering.operator.inputs, lowering.operator.outputs
    _, count, columns = scores.shape
    per_class = min(detect.per_class or 0, detect.most)
    batch = min(count, max(2 * (per_class or detect.most), _LEAST_BATCH))
    batch = max(batch, min(detect.listings, detect.classes))
    listing = _listed(lowering, anchors)
    code: Parameter = {
        "offsets": _coding(offsets),
        "anchors": _coding(anchors),
        "width": offsets.shape[-1],
        "listed": int(bool(listing)),
        "divisors": detect.divisors,
    }
    parameters: dict[str, Parameter] = {
        "code": code,
        "scores": _coding(scores),
        "anchors": count,
        "columns": columns,
        "classes": detect.classes,
        "most": detect.most,
        "per_class": per_class,
        "listings": detect.listings,
        "batch": batch,
        **_floor(scores, detect.least_score),
        "most_overlap": detect.most_overlap,
        "sizes": [output.size for output in outputs],
    }
    work = Work(_count(lowering, detect, batch))
    function = kernel(f"detect_{scores.dtype.value}", parameters, work)
    best = 0 if per_class else count * scores.dtype.size
    given = lowering.operand("anchors", anchors, Access.READ)
    return lowering.run(
        replace(function, code_size=function.code_size + _LIBRARY_BYTES),
        replace(lowering.operand("offsets", offsets, Access.READ), passes=batch / count),
        lowering.operand("scores", scores, Access.READ),
        *(replace(each, passes=batch / count) for each in listing or (given, given)),
        lowering.scratch("ranks", 4 * (detect.most + batch) + best),
        *(lowering.operand("output", output, Access.WRITE) for output in outputs),
    )


def _coding(tensor: Tensor) -> Parameter:
    if tensor.dtype not in RANKED_TYPES:
        raise UnsupportedError(f"{tensor.dtype.value} input")
    scale, zero = (1.0, 0) if tensor.dtype is DType.FLOAT32 else per_tensor(tensor)
    return {
        "type": (*SCALED_TYPES, DType.FLOAT32).index(tensor.dtype),
        "zero": zero,
        "scale": scale,
    }


def _listed(lowering: Lowering, anchors: Tensor) -> list[Operand]:
    """Anchors lie on a few grids, so a byte for each number and a table of them usually do."""
    if anchors.data is None or anchors.dtype is not DType.FLOAT32:
        return []
    levels, indices = np.unique(anchors.data, return_inverse=True)
    if len(levels) > _MOST_LEVELS or levels.nbytes + anchors.count >= anchors.size:
        return []
    return [
        lowering.constant("anchors", indices.astype(np.uint8)),
        lowering.constant("levels", levels),
    ]


def _floor(scores: Tensor, least: float) -> dict[str, Parameter]:
    if scores.dtype is DType.FLOAT32:
        below = np.nextafter(np.float32(least), np.float32(-np.inf))
        return {"has_floor": 1, "floor": int(below.view(np.int32))}
    (scale, zero), span = per_tensor(scores), np.iinfo(scores.dtype.numpy)
    stored = np.arange(span.min, span.max + 1)
    too_low = stored[(stored - zero).astype(np.float32) * np.float32(scale) < np.float32(least)]
    return {"has_floor": 1, "floor": int(too_low[-1])} if too_low.size else {}


def _count(lowering: Lowering, detect: DetectBoxes, batch: int) -> Counts:
    """For scores in random order that all count, and a line that one batch settles."""
    core, scores = lowering.core, lowering.operator.inputs[1]
    count, most = scores.shape[1], min(detect.most, scores.count)
    box = _LOCATING + most * (4 * REAL + 8 * MIXED)
    taken = min(batch, count)
    if detect.per_class:
        # After the first classes, few scores beat the picks.
        lines = count_ranking(core, scores.dtype, count, taken, adjacent=False)
        lines += (detect.classes - 1) * count_ranking(core, scores.dtype, count, 1, adjacent=False)
        return lines + most * (2 + float(np.log(detect.classes))) * box
    bests = count * (count_line(core, scores.dtype, detect.classes, sums=False) + 12 * MIXED)
    line = count_ranking(core, scores.dtype, count, taken, adjacent=True)
    row = count_ranking(core, scores.dtype, detect.classes, 1, adjacent=True)
    return bests + line + min(most, count) * (box + row)
