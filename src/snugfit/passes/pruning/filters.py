"""The weights of a convolution or fully connected layer, as the analysis of channels sees them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Operator
from snugfit.ir.rescaling import most_sums, scale_of
from snugfit.ir.tensor import Array
from snugfit.passes.pruning.channelwise import channels


@dataclass(frozen=True, eq=False)
class Filters:
    operator: Operator
    groups: int
    weights: Array  # [output channel, tap, input channel of the group], as stored
    biases: Array
    # For each tap, whether it meets the input and not padding.
    always: Array
    ever: Array

    @property
    def is_integer(self) -> bool:
        values, weights, _ = self.operator.inputs
        scaled = all(scale_of(t) and t.dtype.size <= 2 for t in (values, self.operator.output))
        kinds = {self.weights.dtype.kind, self.biases.dtype.kind}
        return scaled and kinds <= {"i", "u"} and weights.quantization is not None

    @cached_property
    def has_exact_sums(self) -> bool:
        """Whether the sums are integers, and neither they nor any part of one can pass 32 bits."""
        values, weights, bias = self.operator.inputs
        return self.is_integer and most_sums(values, weights, bias).max() < 2**31

    @property
    def zero_points(self) -> Array:
        """Of an integer layer's weights, shaped to broadcast to them."""
        quantization = self.operator.inputs[1].quantization
        assert quantization is not None
        return np.array(quantization.zero_points, np.int32).reshape(-1, 1, 1)

    def steps(self) -> Array:
        """An integer layer's weights, less their zero points."""
        return np.asarray(self.weights - self.zero_points)


def filters_of(operator: Operator) -> Filters | None:
    """None unless it has constant weights, in which each input channel has its own."""
    operation = operator.operation
    if not isinstance(operation, op.Weighted):
        return None
    (values, weights, bias), result = operator.inputs, operator.output
    count, quantization = channels(result), weights.quantization
    groups = 1 if isinstance(operation, op.FullyConnected) else operation.groups
    depth = channels(values) // groups
    if values.data is not None or weights.data is None or bias.data is None:
        return None
    if bias.shape != (count,) or weights.shape[-1] % depth:
        return None
    if (
        quantization
        and quantization.per_channel
        and (quantization.axis, len(quantization.scales)) != (0, count)
    ):
        return None
    grid = weights.data.reshape(count, -1, depth)
    always = np.full(grid.shape[1], isinstance(operation, op.FullyConnected))
    ever = np.ones_like(always)
    if isinstance(operation, op.Convolution):
        rows = _meetings(operation.vertical, values.shape[1], result.shape[1])
        columns = _meetings(operation.horizontal, values.shape[2], result.shape[2])
        always = np.outer(rows == result.shape[1], columns == result.shape[2]).ravel()
        ever = np.outer(rows > 0, columns > 0).ravel()
    return Filters(operator, groups, grid, bias.data, always, ever)


def _meetings(window: op.Window, length: int, positions: int) -> Array:
    """For each tap, at how many of the window's positions it lies within the input."""
    starts = np.arange(window.size) * window.dilation - window.pad
    first, end = (
        np.clip(-((starts - edge) // window.stride), 0, positions) for edge in (0, length)
    )
    return np.asarray(end - first)
