"""Interval analysis: bounds on what each channel of a quantized tensor can store, for any input.

Rescaling and clamping are monotonic, so the kernels' own arithmetic on the bounds of a sum gives
the bounds of its result. Where that arithmetic is not known here, a channel can hold anything.
"""

from collections.abc import Callable, Set

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.fixed_point import (
    SUM_FRACTION_BITS,
    Multiplier,
    divided,
    nearest_multiplier,
    requantize,
)
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations.movement import Movement
from snugfit.ir.rescaling import scale_of, stored_bounds
from snugfit.ir.tensor import Array, DType, Tensor
from snugfit.passes.pruning.channelwise import NONE, channel_sources, channels
from snugfit.passes.pruning.filters import Filters, filters_of

Intervals = Array  # int64 [2, channel]: the least values, then the greatest
# The backend's results for an operator from bytes to bytes, by the input's unsigned value.
Tabulate = Callable[[Operator], Array | None]


class _UnknownError(Exception):
    """Nothing is known of a result."""


class ChannelIntervals(dict[Tensor, Intervals]):
    """For tensors of at most 16-bit integers."""

    def __init__(self, graph: Graph, operators: Set[Operator], tabulate: Tabulate) -> None:
        """Looks only into those operators."""
        super().__init__()
        self._tabulate = tabulate
        for operator in graph.operators:
            if operator in operators and _is_quantized(result := operator.output):
                clamp = getattr(operator.operation, "clamp", op.Clamp())
                try:
                    self[result] = self._unclamped(operator).clip(*stored_bounds(clamp, result))
                except _UnknownError:
                    continue

    def __missing__(self, tensor: Tensor) -> Intervals:
        if tensor.data is not None:
            values = tensor.data.reshape(-1, channels(tensor))
            return np.array([values.min(0), values.max(0)], np.int64)
        limits = np.iinfo(tensor.dtype.numpy)
        return np.repeat([[limits.min], [limits.max]], channels(tensor), 1).astype(np.int64)

    def steps(self, tensor: Tensor) -> Intervals:
        """Counted from real zero."""
        return self[tensor] - tensor.zero

    def are_constant(self, tensor: Tensor) -> Array:
        return np.asarray(self[tensor][0] == self[tensor][1])

    def sums(self, filters: Filters) -> Intervals:
        """Of a layer with exact sums, biases included."""
        low, high = self.steps(filters.operator.inputs[0]).reshape(2, filters.groups, -1)
        weights = filters.steps().reshape(filters.groups, -1, *filters.weights.shape[1:])
        centres = np.einsum("gftd,gd->gft", weights, high + low)
        radii = np.einsum("gftd,gd->gft", np.abs(weights), high - low)
        taps = np.stack([centres - radii, centres + radii]).reshape(2, len(filters.biases), -1) // 2
        taps = np.where(filters.always, taps, _including(taps, 0)) * filters.ever
        return np.asarray(taps.sum(2) + filters.biases.astype(np.int64))

    def _unclamped(self, operator: Operator) -> Intervals:
        operation, inputs, result = operator.operation, operator.inputs, operator.output
        if (filters := filters_of(operator)) and _is_quantized(inputs[0]):
            _require(filters.has_exact_sums)
            return _scaled(filters, self.sums(filters)) + result.zero
        sources = channel_sources(operator)
        if sources is None or not all(map(_is_quantized, inputs)):
            raise _UnknownError
        if inputs[0].dtype.size == 1 and (table := self._tabulate(operator)) is not None:
            return _looked_up(table, self[inputs[0]])
        in_bytes = all(tensor.dtype is result.dtype for tensor in inputs) and result.dtype.size == 1
        match operation:
            case op.Elementwise(arithmetic) if in_bytes:
                return _combined(operator, arithmetic, *map(self.steps, inputs)) + result.zero
            case op.Reduce(op.Statistic.MEAN | op.Statistic.SUM as statistic) if in_bytes:
                terms = inputs[0].count // result.count
                _require(terms < 2**23)
                multiplier = _multiplier(scale_of(inputs[0]) / scale_of(result))
                multiplier = divided(multiplier, terms if statistic is op.Statistic.MEAN else 1)
                return requantize(terms * self.steps(inputs[0]), multiplier) + result.zero

        # The rest give values of their inputs, or values between those.
        _require(
            all((t.dtype, t.quantization) == (result.dtype, result.quantization) for t in inputs)
        )
        parts = [
            np.where(source == NONE, [[2**31], [-(2**31)]], self[tensor][:, source])
            for tensor, source in zip(inputs, sources, strict=False)
        ]
        hull = np.stack([np.min(parts, 0)[0], np.max(parts, 0)[1]])
        match operation:
            case op.Pad(value=value):
                return _including(hull, result.zero if value is None else int(value))
            case op.SpaceToBatch(_, before, after) if any(before + after):
                return _including(hull, result.zero)
            case op.Pooling(op.Statistic.MAX | op.Statistic.MIN | op.Statistic.MEAN, zeros=zeros):
                return hull if zeros == op.Margin() else _including(hull, result.zero)
            case op.Reduce(op.Statistic.MAX | op.Statistic.MIN) | op.Unary(
                op.UnaryFunction.IDENTITY
            ):
                return hull
            case Movement() if not isinstance(operation, op.ResizeLinear):
                return hull
        raise _UnknownError


def _is_quantized(tensor: Tensor) -> bool:
    if not (scale_of(tensor) and tensor.dtype.size <= 2):
        return False
    limits = np.iinfo(tensor.dtype.numpy)
    return bool(limits.min <= tensor.zero <= limits.max)


def _require(condition: bool) -> None:
    if not condition:
        raise _UnknownError


def _multiplier(real: float) -> Multiplier:
    if (multiplier := nearest_multiplier(real)) is None:
        raise _UnknownError
    return multiplier


def _including(intervals: Intervals, value: int) -> Intervals:
    return np.stack([np.minimum(intervals[0], value), np.maximum(intervals[1], value)])


def _scaled(filters: Filters, sums: Intervals) -> Intervals:
    operator = filters.operator
    (values, weights, _), result = operator.inputs, operator.output
    assert weights.quantization is not None
    ratios = (scale_of(values) * scale / scale_of(result) for scale in weights.quantization.scales)
    steps = requantize(sums, Multiplier(*np.array(list(map(_multiplier, ratios)), np.int64).T))
    once = values.dtype is DType.UINT8 and isinstance(operator.operation, op.FullyConnected)
    if once or values.dtype.size > 1:
        # These round in other ways, some with a multiplier of only 15 bits.
        steps = steps + np.array([[-1], [1]]) * np.where(sums, 2 + (np.abs(steps) >> 14), 0)
    return steps


def _combined(
    operator: Operator, arithmetic: op.Arithmetic, left: Intervals, right: Intervals
) -> Intervals:
    """All are in steps from real zero."""
    first, second, result = map(scale_of, (*operator.inputs, operator.output))
    match arithmetic:
        case op.Arithmetic.ADD | op.Arithmetic.SUBTRACT:
            unit = 2 * max(first, second)
            left = requantize(left << SUM_FRACTION_BITS, _multiplier(first / unit))
            right = requantize(right << SUM_FRACTION_BITS, _multiplier(second / unit))
            sums = left + right if arithmetic is op.Arithmetic.ADD else left - right[::-1]
            return requantize(sums, _multiplier(unit / 2**SUM_FRACTION_BITS / result))
        case op.Arithmetic.MULTIPLY:
            corners = left[:, None] * right
            products = np.stack([corners.min((0, 1)), corners.max((0, 1))])
            return requantize(products, _multiplier(first * second / result))
    raise _UnknownError


def _looked_up(table: Array, intervals: Intervals) -> Intervals:
    reached = np.minimum(intervals[0] + np.arange(len(table))[:, None], intervals[1])
    values = table[reached % len(table)]
    return np.array([values.min(0), values.max(0)], np.int64)
