"""The elements of a layer on which a runtime that rounds differently cannot overrule us."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Operator
from snugfit.ir.rescaling import scale_of
from snugfit.ir.tensor import Array, DType, Tensor

UNDEFINED = "NaN or a value that the type cannot hold"

Values = Callable[[Tensor], Array | None]
_NONE = np.array(False)
_RANKINGS = ("TOPK_V2", "TopK")


def undefined_results(operator: Operator, value_of: Values) -> Array:
    """Those that neither TFLite nor ONNX defines. The mask broadcasts against the flat output."""
    values = value_of(operator.inputs[0]) if operator.inputs else None
    if values is None or values.dtype.kind != "f":
        return _NONE
    with np.errstate(invalid="ignore"):
        values = values.reshape(operator.inputs[0].shape).astype(np.float64)
    match operator.operation:
        case op.Cast() if operator.output.dtype.numpy.kind in "iu":
            limits, whole = np.iinfo(operator.output.dtype.numpy), np.trunc(values)
            return np.ravel(~((whole >= float(limits.min)) & (whole < float(limits.max + 1))))
        case op.Convert() if operator.output.quantization:
            return np.ravel(np.isnan(values))
        case op.ArgExtreme(axis=axis):
            return np.ravel(np.isnan(values).any(axis))
        case op.Rank(axis) | op.GatherElements(axis) if operator.source.type in _RANKINGS:
            unordered = np.isnan(values).any(axis, keepdims=True)
            return np.broadcast_to(unordered, operator.output.shape).ravel()
        case op.Pooling(op.Statistic.MAX, vertical, horizontal):
            _, height, width, _ = operator.output.shape
            rows = _any_in_window(np.isnan(values), vertical, height, axis=1)
            return np.ravel(_any_in_window(rows, horizontal, width, axis=2))
    return _NONE


def tied_classes(
    operator: Operator, tensor: Tensor, value_of: Values, ours: Array, theirs: Array
) -> Array:
    """Where a box is listed under several classes, LiteRT takes those of one score in any order."""
    detect = operator.operation
    if not isinstance(detect, op.DetectBoxes) or tensor is not operator.outputs[1]:
        return _NONE
    if detect.listings == 1:
        return _NONE
    tensors = (*operator.inputs, operator.outputs[0], operator.outputs[2])
    known = [replace(t, data=x.reshape(t.shape)) for t in tensors if (x := value_of(t)) is not None]
    if len(known) < len(tensors):
        return _NONE
    offsets, scores, anchors, boxes, listed = (tensor.real_values() for tensor in known)
    candidates = _corners(offsets[0, :, :4] / detect.divisors, anchors)
    scores, boxes, listed = scores[0, :, -detect.classes :], boxes.ravel(), listed.ravel()
    tied = np.zeros(ours.size, bool)
    for slot in np.flatnonzero(ours != theirs):
        first, pair = slot - slot % detect.listings, np.array([ours[slot], theirs[slot]])
        if slot >= detect.most * detect.listings or not np.isin(pair, range(detect.classes)).all():
            continue
        here = np.isclose(candidates, boxes[4 * first : 4 * first + 4], rtol=1e-5, atol=1e-6)
        # Of the anchors that give this box with this best score, the first suppresses the others.
        own = scores[here.all(axis=1) & (scores.max(axis=1) == listed[first])][:1]
        classes = ours[first : first + min(detect.listings, detect.classes)]
        is_once = np.count_nonzero(classes == ours[slot]) == 1
        tied[slot] = is_once and (own[:, pair.astype(int)] == listed[slot]).all(axis=1).any()
    return tied


def _corners(offsets: Array, anchors: Array) -> Array:
    """Of each anchor's box, rounded where the kernel rounds."""
    with np.errstate(all="ignore"):
        centres = (offsets[:, :2] * anchors[:, 2:] + anchors[:, :2]).astype(np.float32)
        halves = (np.exp(offsets[:, 2:]) / 2 * anchors[:, 2:]).astype(np.float32)
        return np.hstack([centres - halves, centres + halves])


def within_rounding(operator: Operator, value_of: Values, ours: Array, real: Array) -> Array:
    """Those that the rounding of an intermediate value puts over a step from the real result."""
    if operator.inputs[0].dtype is DType.INT16 and isinstance(operator.operation, op.Softmax):
        # Each exponential has 15 bits, and the largest is 1.
        share = operator.inputs[0].shape[-1] / 2**16
        return np.asarray(np.abs(ours.astype(int) - real) <= 4 + share * real)
    if operator.outputs[0].dtype is DType.BOOL and len(operator.inputs) == 2:
        left, right = (_real_values(tensor, value_of) for tensor in operator.inputs)
        if left is not None and right is not None:
            # float32 cannot tell such values apart, but a true tie stays one.
            return np.ravel(np.isclose(left, right, rtol=2**-22, atol=0) & (left != right))
    return _NONE


def _real_values(tensor: Tensor, value_of: Values) -> Array | None:
    stored = value_of(tensor)
    if stored is None or not scale_of(tensor):
        return None
    return (stored.reshape(tensor.shape).astype(np.float64) - tensor.zero) * scale_of(tensor)


def _any_in_window(mask: Array, window: op.Window, count: int, axis: int) -> Array:
    starts = np.arange(count) * window.stride - window.pad
    taps = starts[:, np.newaxis] + np.arange(window.size) * window.dilation
    inside = (taps >= 0) & (taps < mask.shape[axis])
    found = np.moveaxis(mask, axis, -1)[..., np.where(inside, taps, 0)] & inside
    return np.asarray(np.moveaxis(found.any(-1), -1, axis))
