"""What values make sense for a model's inputs, judging by what they feed."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.rescaling import scale_of
from snugfit.ir.tensor import Tensor


@dataclass(frozen=True)
class ValueRange:
    """Real values from `low` to `high`, both included, that are at least `gap` from zero."""

    low: float = -math.inf
    high: float = math.inf
    whole: bool = False
    gap: float = 0

    def __and__(self, other: "ValueRange") -> "ValueRange":
        high = min(self.high, other.high)
        low = min(max(self.low, other.low), high)
        return ValueRange(low, high, self.whole or other.whole, max(self.gap, other.gap))


ANY = ValueRange()
MAGNITUDE = ValueRange(low=1e-3)
# Without zero, which as a step or a factor would keep a loop going for ever.
COUNT = ValueRange(1, 7, whole=True)

_MOVES = (
    *(op.Reshape, op.Transpose, op.Slice, op.Concatenate, op.Broadcast, op.Pad, op.MirrorPad),
    *(op.Cast, op.Convert),
)
_DIVISIONS = (op.Arithmetic.DIVIDE, op.Arithmetic.FLOOR_DIVIDE, op.Arithmetic.FLOOR_MODULO)
_OF_MAGNITUDES = (op.UnaryFunction.SQRT, op.UnaryFunction.RSQRT, op.UnaryFunction.LOG)


def input_domains(graph: Graph, of_outputs: Sequence[ValueRange] = ()) -> list[ValueRange]:
    """Works backwards from the operators that cannot take every value."""
    domains: dict[Tensor, ValueRange] = {}

    def narrow(tensor: Tensor, domain: ValueRange) -> None:
        domains[tensor] = domains.get(tensor, ANY) & domain

    for tensor, domain in zip(graph.outputs, of_outputs, strict=False):
        narrow(tensor, domain)
    for operator in reversed(graph.operators):
        for tensor, domain in _needs(operator, domains):
            narrow(tensor, domain)
    return [domains.get(tensor, ANY) for tensor in graph.inputs]


def _needs(
    operator: Operator, domains: Mapping[Tensor, ValueRange]
) -> Iterator[tuple[Tensor, ValueRange]]:
    inputs = operator.inputs
    results = [domains.get(tensor, ANY) for tensor in operator.outputs]
    operation = operator.operation
    if isinstance(operation, op.Elementwise) and operation.arithmetic in _DIVISIONS:
        yield inputs[1], ValueRange(gap=_step(inputs[1]))
    match operation:
        case op.Gather(axis) | op.GatherElements(axis):
            yield inputs[0], results[0]
            yield inputs[1], _indices(inputs[0].shape[axis])
        case op.GatherNd() | op.ScatterNd():
            yield inputs[1], _indices(min(inputs[0].shape[: inputs[1].shape[-1]], default=1))
        case op.DetectBoxes():
            yield inputs[2], ValueRange(low=0.05)  # the references refuse an empty box
        case op.UpdateSlice():
            yield inputs[2], _indices(max(inputs[0].shape, default=1))
        case op.RoundedRoot():
            yield inputs[1], _indices(32)  # a shift
        case op.Unary(function) if function in _OF_MAGNITUDES:
            yield inputs[0], MAGNITUDE
        case op.Unary(op.UnaryFunction.ABS | op.UnaryFunction.NEGATE):
            yield inputs[0], ValueRange(gap=results[0].gap)
        case op.Unary(op.UnaryFunction.IDENTITY) if results[0].gap:  # a ReLU
            yield inputs[0], ValueRange(low=results[0].gap)
        case op.If(then, otherwise):
            for graph in (then, otherwise):
                yield from zip(inputs[1:], input_domains(graph, results), strict=False)
        case op.While(condition, body):
            tested = input_domains(condition, [COUNT])
            for needs in (tested, input_domains(body, tested)):
                yield from zip(inputs, needs, strict=False)
        case _ if isinstance(operation, _MOVES) or _is_adjustment(operator):
            yield from ((tensor, results[0]) for tensor in inputs)
        case op.Elementwise() | op.Select() | op.Reduce() | op.CumulativeSum() if results[0].whole:
            # Indices and counts are computed from small numbers.
            small = (tensor for tensor in inputs if tensor.count == 1 or _is_plain_integer(tensor))
            yield from ((tensor, results[0]) for tensor in small)


def _indices(length: int) -> ValueRange:
    return ValueRange(0, length - 1, whole=True)


def _step(tensor: Tensor) -> float:
    """The least magnitude that is not stored as zero."""
    if tensor.dtype.numpy.kind not in "iu":
        return float(np.finfo(np.float32).tiny)
    return scale_of(tensor) or 1


def _is_adjustment(operator: Operator) -> bool:
    """As in log(gain * x + epsilon)."""
    operation = operator.operation
    return (
        isinstance(operation, op.Elementwise)
        and operation.arithmetic in (op.Arithmetic.ADD, op.Arithmetic.MULTIPLY)
        and any(tensor.data is not None for tensor in operator.inputs)
    )


def _is_plain_integer(tensor: Tensor) -> bool:
    return tensor.dtype.numpy.kind in "iu" and tensor.quantization is None
