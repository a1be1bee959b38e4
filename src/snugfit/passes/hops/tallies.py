"""Recognises the sums and means over time that can be kept up to date exactly."""

import math
from collections.abc import Set
from dataclasses import dataclass

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Operator
from snugfit.ir.tensor import DType, Tensor
from snugfit.passes.hops.sweeps import Flow, Motion
from snugfit.passes.rows import is_movable

_MOST_SUM = 1 << 29  # leaves room for a zero point in every term


@dataclass(frozen=True)
class Tally:
    """Each run adds the newest steady steps to a total, and takes off those that have left.

    That is exact only for integers. The steps that are not steady are added afresh.
    """

    operator: Operator
    motion: Motion  # of its input, with only the steps that it reads as steady
    length: int  # the first so many steps count
    width: int  # terms that a step has for each channel

    @property
    def fresh(self) -> range:
        return self.motion.steady[-self.motion.shift.numerator :]

    @property
    def edges(self) -> list[range]:
        steady = self.motion.steady
        return [each for each in (range(steady.start), range(steady.stop, self.length)) if each]

    @property
    def dtype(self) -> DType:
        """Of a step's own sum."""
        dtype = self.operator.inputs[0].dtype
        if self.width == 1:
            return dtype
        return DType.INT16 if self.width * _largest(dtype) <= 1 << 15 else DType.INT32

    @property
    def size(self) -> int:
        """Of its two histories."""
        step = len(self.motion.steady) * self.dtype.size + DType.INT32.size
        return self.motion.shift.denominator * self.operator.output.count * step


def find_tallies(flow: Flow, device: str, keep: Set[Tensor]) -> dict[Operator, Tally]:
    found = (
        _tally(operator, flow.motions[operator.inputs[0]])
        for operator in flow.graph.operators
        if is_movable(operator, device, keep) and operator.inputs[0] in flow.motions
    )
    return {tally.operator: tally for tally in found if tally}


def _tally(operator: Operator, motion: Motion) -> Tally | None:
    values, axis, channels = operator.inputs[0], motion.axis, operator.output.count
    length = values.shape[axis]
    match operator.operation:
        case op.Reduce(op.Statistic.MEAN | op.Statistic.SUM, axes) if axis in axes:
            if math.prod(values.shape[axes[-1] + 1 :]) != channels:
                return None
        case op.Pooling(op.Statistic.MEAN, vertical, horizontal) if axis in (1, 2):
            along, across = (vertical, horizontal) if axis == 1 else (horizontal, vertical)
            is_plain = all(each.pad == 0 and each.dilation == 1 for each in (along, across))
            is_global = across.size == values.shape[3 - axis] and channels == values.shape[3]
            if not (is_plain and is_global and along.size <= length):
                return None
            length = along.size
        case _:
            return None
    if values.dtype not in (DType.INT8, DType.UINT8, DType.INT16) or not values.quantization:
        return None
    width = values.count // (values.shape[axis] * channels)
    steady = range(motion.steady.start, min(motion.steady.stop, length))
    if (
        len(steady) <= motion.shift.numerator
        or length * width * _largest(values.dtype) >= _MOST_SUM
    ):
        return None
    return Tally(operator, Motion(axis, motion.shift, steady), length, width)


def _largest(dtype: DType) -> int:
    ends = np.iinfo(dtype.numpy)
    return max(-int(ends.min), int(ends.max))
