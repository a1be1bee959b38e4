"""Layers with weights, and windows that slide over images."""

import math
from dataclasses import dataclass, replace
from enum import Enum

from snugfit.ir.operations.arithmetic import Elementwise, Statistic, Unary
from snugfit.ir.operations.base import (
    UNCLAMPED,
    Clamp,
    Operation,
    Squeezable,
    Tensors,
    broadcast_shapes,
    require,
)
from snugfit.ir.tensor import Shape


@dataclass(frozen=True)
class Window:
    """How a filter slides along one axis: tap k of output i is input i*stride + k*dilation - pad.

    Taps outside the input are padding. It slides as far as it fits within `pad_after`.
    """

    size: int
    stride: int = 1
    dilation: int = 1
    pad: int = 0
    pad_after: int = 0

    @property
    def extent(self) -> int:
        return (self.size - 1) * self.dilation + 1

    @property
    def tap_layout(self) -> dict[str, int]:
        """The fields that say where each tap lies, which are all that a kernel needs."""
        return {name: getattr(self, name) for name in ("size", "stride", "dilation", "pad")}

    def padded(self, before: int, after: int) -> "Window":
        return replace(self, pad=self.pad + before, pad_after=self.pad_after + after)

    def positions(self, length: int) -> int:
        """How many places it takes along an input of that length."""
        count = (self.pad + length + self.pad_after - self.extent) // self.stride + 1
        require(count >= 0, f"has a window of {self.extent}, too long for an input of {length}")
        return count

    def covered(self, positions: int) -> int:
        """The length, less the padding, that so many places span."""
        return (positions - 1) * self.stride + self.extent - self.pad - self.pad_after

    def same_padding(self, length: int) -> int:
        """The padding on both sides together that gives a place to every stride of the input."""
        return max((length - 1) // self.stride * self.stride + self.extent - length, 0)


def _channels(inputs: Tensors, vertical: Window, horizontal: Window, groups: int) -> int:
    """Those that a convolution gives."""
    image, weights, bias = inputs
    channels, height, width, group_depth = weights.shape
    require(
        0 < groups * group_depth == image.shape[3]
        and channels % groups == 0
        and (height, width) == (vertical.size, horizontal.size),
        f"cannot apply weights {weights.describe()} to {image.describe()}",
    )
    require(bias.count == channels, f"has {channels} channels, but bias {bias.describe()}")
    return channels


@dataclass(frozen=True)
class Convolution(Operation):
    """Inputs: image, weights [out, height, width, in / groups], bias. Padding is real zero.

    A depthwise convolution has as many groups as input channels.
    """

    vertical: Window
    horizontal: Window
    groups: int = 1
    clamp: Clamp = UNCLAMPED
    shares_weights: bool = False  # as a fully connected layer may

    def result_shape(self, inputs: Tensors) -> Shape:
        batch, height, width, _ = inputs[0].shape
        channels = _channels(inputs, self.vertical, self.horizontal, self.groups)
        return batch, self.vertical.positions(height), self.horizontal.positions(width), channels


@dataclass(frozen=True)
class FullyConnected(Operation):
    """Inputs: values, read as [rows, depth]; weights [out, depth]; bias.

    The result's rows may take any number of axes.
    """

    clamp: Clamp = UNCLAMPED
    # With layers of other scales, so a backend should store the weights apart from the scales.
    shares_weights: bool = False

    def result_shape(self, inputs: Tensors) -> Shape:
        values, weights, _ = inputs
        units, depth = weights.shape
        require(
            depth > 0 and values.count % depth == 0,
            f"cannot apply weights {weights.describe()} to {values.describe()}",
        )
        rows = values.shape[:-1] if values.shape[-1:] == (depth,) else (values.count // depth,)
        return (*rows, units)

    def allows_shape(self, inputs: Tensors, shape: Shape) -> bool:
        *rows, units = self.result_shape(inputs)
        return shape[-1:] == (units,) and math.prod(shape[:-1]) == math.prod(rows)


@dataclass(frozen=True)
class TransposedConvolution(Operation):
    """Inputs as a convolution's. Tap k of input i adds to output i*stride + k*dilation - pad.

    The padding is taken off the output, so a negative `pad_after` lengthens it.
    """

    vertical: Window
    horizontal: Window
    groups: int = 1
    clamp: Clamp = UNCLAMPED

    def result_shape(self, inputs: Tensors) -> Shape:
        batch, height, width, _ = inputs[0].shape
        channels = _channels(inputs, self.vertical, self.horizontal, self.groups)
        return batch, self.vertical.covered(height), self.horizontal.covered(width), channels


@dataclass(frozen=True)
class MatrixProduct(Operation):
    """Inputs: [..., rows, depth] and [..., depth, columns], with leading axes broadcast."""

    transpose_left: bool = False  # it is stored as [..., depth, rows]
    transpose_right: bool = False

    def result_shape(self, inputs: Tensors) -> Shape:
        left, right = inputs
        complaint = f"cannot multiply {left.describe()} by {right.describe()}"
        require(min(len(left.shape), len(right.shape)) >= 2, complaint)
        rows, depth = left.shape[:-3:-1] if self.transpose_left else left.shape[-2:]
        right_depth, columns = right.shape[:-3:-1] if self.transpose_right else right.shape[-2:]
        stacks = zip(left.shape[-3::-1], right.shape[-3::-1], strict=False)
        require(depth == right_depth and all(a == b or 1 in (a, b) for a, b in stacks), complaint)
        return (*broadcast_shapes(left.shape[:-2], right.shape[:-2]), rows, columns)


class Cell(Enum):
    """What a recurrent layer does at each step. Gates are listed in the order of their weights."""

    PLAIN = "plain"  # one gate, whose tanh is the next hidden state
    GRU = "gru"  # update, reset, candidate
    LSTM = "lstm"  # input, output, forget, candidate


@dataclass(frozen=True)
class Recurrent(Squeezable):
    """A cell run over a sequence in one direction, with ONNX's formulas and default activations.

    Inputs: the sequence [steps, batch, depth]; constant weights [gates * units, depth] for it and
    [gates * units, units] for the hidden state; a constant bias [gates * units] for each of the
    two; then the first states [batch, units]: hidden and, of an LSTM, cell.

    Outputs: the hidden state after each step [steps, batch, units], then each last state.
    Without those, the states are variables and are updated. States and outputs may have more axes
    of one.
    """

    cell: Cell
    reverse: bool = False  # from the last step to the first; each result stays at its step's index
    batch_first: bool = False  # both sequences are [batch, steps, ...]
    linear_before_reset: bool = False  # a GRU resets the hidden state's product and bias, not it
    cell_limit: float = math.inf  # on the magnitude of an LSTM's cell state

    def result_shape(self, inputs: Tensors) -> Shape:
        sequence, _, hidden_weights, *_ = inputs
        return (*sequence.shape[:2], hidden_weights.shape[1])

    def check(self, inputs: Tensors, outputs: Tensors) -> None:
        super().check(inputs, outputs[:1])
        first, last = ([state.count for state in states] for states in (inputs[5:], outputs[1:]))
        require(last in ([], first), f"turns states of {first} elements into {last}")


@dataclass(frozen=True)
class Svdf(Operation):
    """Filters over the history of features, `rank` of which add up to each unit of the output.

    Inputs: values [batch, depth]; feature weights [filters, depth]; time weights [filters, memory];
    bias [units]; and a variable, the history [batch, filters * memory], oldest first.
    """

    rank: int
    clamp: Clamp = UNCLAMPED

    def result_shape(self, inputs: Tensors) -> Shape:
        values, feature_weights, time_weights, *_ = inputs
        (batch, depth), filters, rank = values.shape, time_weights.shape[0], self.rank
        require(
            feature_weights.shape == (filters, depth),
            f"cannot apply weights {feature_weights.describe()} and {time_weights.describe()} "
            f"to {values.describe()}",
        )
        require(rank > 0 and filters % rank == 0, f"cannot divide {filters} filters by rank {rank}")
        return batch, filters // rank


@dataclass(frozen=True)
class Margin:
    """Rows and columns around an image."""

    top: int = 0
    bottom: int = 0
    left: int = 0
    right: int = 0


@dataclass(frozen=True)
class Pooling(Operation):
    """Padding takes no part in the statistic, except within `zeros`, where it is real zero.

    A maximum skips NaN.
    """

    statistic: Statistic
    vertical: Window
    horizontal: Window
    clamp: Clamp = UNCLAMPED
    zeros: Margin = Margin()

    def result_shape(self, inputs: Tensors) -> Shape:
        batch, height, width, channels = inputs[0].shape
        return batch, self.vertical.positions(height), self.horizontal.positions(width), channels


Weighted = Convolution | TransposedConvolution | FullyConnected  # inputs: values, weights, bias
Clamping = Weighted | Pooling | Elementwise | Unary  # a ReLU after one can join its `clamp`
