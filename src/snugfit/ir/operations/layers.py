"""Layers with weights, and windows that slide over images."""

import math
from dataclasses import dataclass
from enum import Enum

from snugfit.ir.operations.arithmetic import Elementwise, Statistic, Unary
from snugfit.ir.operations.base import UNCLAMPED, Clamp, Operation


@dataclass(frozen=True)
class Window:
    """How a filter slides along one axis: tap k of output i is input i*stride + k*dilation - pad.

    Taps outside the input are padding; the output's shape says how far the window slides.
    """

    size: int
    stride: int = 1
    dilation: int = 1
    pad: int = 0

    @property
    def extent(self) -> int:
        return (self.size - 1) * self.dilation + 1


@dataclass(frozen=True)
class Convolution(Operation):
    """Inputs: image, weights [out, height, width, in / groups], bias. Padding is real zero.

    A depthwise convolution has as many groups as input channels.
    """

    vertical: Window
    horizontal: Window
    groups: int = 1
    clamp: Clamp = UNCLAMPED


@dataclass(frozen=True)
class FullyConnected(Operation):
    """Inputs: values, read as [rows, depth]; weights [out, depth]; bias."""

    clamp: Clamp = UNCLAMPED


@dataclass(frozen=True)
class TransposedConvolution(Operation):
    """Inputs as a convolution's. Tap k of input i adds to output i*stride + k*dilation - pad."""

    vertical: Window
    horizontal: Window
    groups: int = 1
    clamp: Clamp = UNCLAMPED


@dataclass(frozen=True)
class MatrixProduct(Operation):
    """Inputs: [..., rows, depth] and [..., depth, columns], with leading axes broadcast."""

    transpose_left: bool = False  # it is stored as [..., depth, rows]
    transpose_right: bool = False


class Cell(Enum):
    """What a recurrent layer does at each step. Gates are listed in the order of their weights."""

    PLAIN = "plain"  # one gate, whose tanh is the next hidden state
    GRU = "gru"  # update, reset, candidate
    LSTM = "lstm"  # input, output, forget, candidate


@dataclass(frozen=True)
class Recurrent(Operation):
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


@dataclass(frozen=True)
class Svdf(Operation):
    """Filters over the history of features, `rank` of which add up to each unit of the output.

    Inputs: values [batch, depth]; feature weights [filters, depth]; time weights [filters, memory];
    bias [units]; and a variable, the history [batch, filters * memory], oldest first.
    """

    rank: int
    clamp: Clamp = UNCLAMPED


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


Weighted = Convolution | TransposedConvolution | FullyConnected  # inputs: values, weights, bias
Clamping = Weighted | Pooling | Elementwise | Unary  # a ReLU after one can join its `clamp`
