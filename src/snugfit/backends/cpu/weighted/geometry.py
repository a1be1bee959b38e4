"""Which values of a weighted layer meet which weights."""

from dataclasses import dataclass

import numpy as np

from snugfit.backends.cpu.lowering import UnsupportedError
from snugfit.ir.buffer import Reach
from snugfit.ir.graph import Operator
from snugfit.ir.operations import Convolution, TransposedConvolution, Window
from snugfit.ir.tensor import Shape


@dataclass(frozen=True, kw_only=True)
class FilterAxis(Window):
    """Tap k of output i is input (i*stride + k*dilation - pad) / spread, where that is whole.

    A transposed convolution is a convolution, with its filter reversed, of an input spread out by
    the stride. So it too gathers each output row from a few input rows, and needs no accumulators.
    """

    inputs: int
    outputs: int
    spread: int = 1

    @property
    def is_transposed(self) -> bool:
        return self.dilation < 0

    @property
    def table(self) -> dict[str, int]:
        """C's `snugfit_filter_axis`."""
        return self.tap_layout | {"inputs": self.inputs, "outputs": self.outputs}

    @property
    def reach(self) -> Reach:
        span = (self.size - 1) * self.dilation  # from the first tap's place to the last one's
        offset = min(span, 0) - self.pad + self.spread - 1
        return Reach(self.stride, offset, abs(span) // self.spread + 1, self.spread)

    @property
    def inner(self) -> range:
        """The outputs whose windows meet no padding."""
        end = (self.inputs + self.pad - self.extent) // self.stride + 1
        return range(max(-(-self.pad // self.stride), 0), min(end, self.outputs))

    @property
    def mean_taps(self) -> float:
        """How many taps meet the input on average."""
        starts = np.arange(self.size) * self.dilation - self.pad
        # Each tap steps along the input for the outputs in turn, or if transposed the reverse.
        step, steps, length = self.stride, self.outputs, self.inputs
        if self.is_transposed:
            starts, step, steps, length = -starts, self.spread, self.inputs, self.outputs
        inside_from, outside_from = (
            np.clip(-((starts - edge) // step), 0, steps) for edge in (0, length)
        )
        return float((outside_from - inside_from).sum() / self.outputs)


@dataclass(frozen=True)
class Windows:
    """Weights [channel, row, column, depth] slide over each of the images."""

    images: int
    vertical: FilterAxis
    horizontal: FilterAxis
    groups: int = 1
    # Elements from one output pixel to the next, in a phase of a transposed convolution.
    spacing: int | None = None


@dataclass(frozen=True)
class Matrices:
    """The values, read under `shape`, are matrices on the left of the weights."""

    shape: Shape
    transpose_left: bool = False
    transpose_right: bool = False


def windows_of(operator: Operator, operation: Convolution | TransposedConvolution) -> Windows:
    source, result = operator.inputs[0].shape, operator.output.shape

    def axis(window: Window, position: int, unit: int) -> FilterAxis:
        """Kernels count positions along the axis in int32, `unit` to an input."""
        size, inputs, outputs = window.size, source[position], result[position]
        if isinstance(operation, TransposedConvolution):
            stride, dilation, pad, spread = 1, -window.dilation, -window.pad, window.stride
        else:
            stride, pad, spread = window.stride if outputs > 1 else 1, window.pad, 1
            dilation = window.dilation if size > 1 else 1
        if (abs(pad) + size * abs(dilation) + outputs * stride) * unit > 2**30:
            raise UnsupportedError("a stride, dilation or padding that reaches past 1 GB")
        return FilterAxis(
            size, stride, dilation, pad, inputs=inputs, outputs=outputs, spread=spread
        )

    vertical, horizontal = axis(operation.vertical, 1, 1), axis(operation.horizontal, 2, source[3])
    return Windows(source[0], vertical, horizontal, operation.groups)
