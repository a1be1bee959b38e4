"""What operators compute, free of any file format.

Images are NHWC. Whatever a shape or a constant argument decides is resolved to numbers here, so
an operator's inputs are only the tensors that its kernel reads.
"""

import math
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from snugfit.ir.tensor import Shape
from snugfit.ir.virtual_device import VirtualDevice

if TYPE_CHECKING:
    from snugfit.ir.graph import Graph


@dataclass(frozen=True)
class Operation:
    """An operator's meaning. Each kind is a frozen dataclass of its attributes."""

    @property
    def keeps_order(self) -> bool:
        """Whether a backend's own operation passes values on by other ways than its outputs."""
        return False


@dataclass(frozen=True)
class Clamp:
    """A fused activation, as bounds on the real value."""

    low: float = -math.inf
    high: float = math.inf

    def then(self, other: "Clamp") -> "Clamp":
        """The one clamp that does this one and then the other."""
        return Clamp(*(min(max(bound, other.low), other.high) for bound in (self.low, self.high)))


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
    clamp: Clamp = Clamp()


@dataclass(frozen=True)
class FullyConnected(Operation):
    """Inputs: values, read as [rows, depth]; weights [out, depth]; bias."""

    clamp: Clamp = Clamp()


@dataclass(frozen=True)
class TransposedConvolution(Operation):
    """Inputs as a convolution's. Tap k of input i adds to output i*stride + k*dilation - pad."""

    vertical: Window
    horizontal: Window
    groups: int = 1
    clamp: Clamp = Clamp()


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
    clamp: Clamp = Clamp()


class Statistic(Enum):
    """On booleans, MAX is "any" and MIN is "all"."""

    MEAN = "mean"
    MAX = "max"
    MIN = "min"
    SUM = "sum"
    PRODUCT = "product"


@dataclass(frozen=True)
class Margin:
    """Rows and columns around an image."""

    top: int = 0
    bottom: int = 0
    left: int = 0
    right: int = 0


@dataclass(frozen=True)
class Pool(Operation):
    """Padding takes no part in the statistic, except within `zeros`, where it is real zero."""

    statistic: Statistic
    vertical: Window
    horizontal: Window
    clamp: Clamp = Clamp()
    zeros: Margin = Margin()


@dataclass(frozen=True)
class Reduce(Operation):
    statistic: Statistic
    axes: tuple[int, ...]  # ascending and distinct


@dataclass(frozen=True)
class ArgExtreme(Operation):
    """The index of the first maximum or minimum along an axis."""

    statistic: Statistic
    axis: int


@dataclass(frozen=True)
class CumulativeSum(Operation):
    axis: int
    exclusive: bool = False
    reverse: bool = False


class Arithmetic(Enum):
    ADD = "add"
    SUBTRACT = "subtract"
    MULTIPLY = "multiply"
    DIVIDE = "divide"  # integers round towards zero
    FLOOR_DIVIDE = "floor_divide"
    FLOOR_MODULO = "floor_modulo"
    POWER = "power"
    MAXIMUM = "maximum"  # on booleans, "or"
    MINIMUM = "minimum"  # on booleans, "and"
    SQUARED_DIFFERENCE = "squared_difference"
    PRELU = "prelu"  # the second input is the slope below zero
    EQUAL = "equal"
    NOT_EQUAL = "not_equal"
    LESS = "less"
    LESS_EQUAL = "less_equal"
    GREATER = "greater"
    GREATER_EQUAL = "greater_equal"


@dataclass(frozen=True)
class Elementwise(Operation):
    """Two inputs, broadcast as in NumPy."""

    arithmetic: Arithmetic
    clamp: Clamp = Clamp()


@dataclass(frozen=True)
class Select(Operation):
    """Inputs: a boolean, the value where it holds, the value elsewhere; broadcast as in NumPy."""


class Function(Enum):
    IDENTITY = "identity"  # with a clamp, the ReLUs
    ABS = "abs"
    NEGATE = "negate"
    NOT = "not"
    SIGN = "sign"
    FLOOR = "floor"
    CEIL = "ceil"
    ROUND = "round"  # halves go to even
    SQUARE = "square"
    SQRT = "sqrt"
    RSQRT = "rsqrt"
    EXP = "exp"
    LOG = "log"
    SIN = "sin"
    COS = "cos"
    TANH = "tanh"
    LOGISTIC = "logistic"
    ERF = "erf"
    SOFTPLUS = "softplus"
    ELU = "elu"  # alpha * (exp(x) - 1) below zero
    LEAKY_RELU = "leaky_relu"  # alpha * x below zero
    HARD_SWISH = "hard_swish"
    GELU = "gelu"
    GELU_TANH = "gelu_tanh"  # its approximation by tanh


@dataclass(frozen=True)
class Unary(Operation):
    function: Function
    alpha: float = 1.0
    clamp: Clamp = Clamp()


@dataclass(frozen=True)
class Cast(Operation):
    """The stored numbers in the output's type, as C converts them. Quantization is ignored."""


@dataclass(frozen=True)
class Convert(Operation):
    """The same real values in the output's type and quantization."""

    halves_to_even: bool = False  # in quantizing floats, and otherwise away from zero


@dataclass(frozen=True)
class LookUp(Operation):
    """Replaces each byte by the table's entry at its unsigned value."""

    table: bytes


@dataclass(frozen=True)
class Softmax(Operation):
    """Along the last axis."""

    beta: float = 1.0
    logarithm: bool = False


@dataclass(frozen=True)
class Normalize(Operation):
    """Divides by the Euclidean norm along the last axis."""


@dataclass(frozen=True)
class Reshape(Operation):
    """The same bytes under the output's shape."""


@dataclass(frozen=True)
class Transpose(Operation):
    permutation: tuple[int, ...]  # output axis i is input axis permutation[i]


@dataclass(frozen=True)
class Pad(Operation):
    """Surrounds the input with a constant, up to the output's shape."""

    before: Shape
    value: float | None = None  # as stored; None is real zero


@dataclass(frozen=True)
class MirrorPad(Operation):
    """Surrounds the input with its reflection, no longer than itself, up to the output's shape."""

    before: Shape
    repeats_edge: bool = False  # the outermost element is reflected too


@dataclass(frozen=True)
class Broadcast(Operation):
    """Repeats the input to the output's shape, as NumPy does."""


@dataclass(frozen=True)
class Gather(Operation):
    """Inputs: values, and indices along `axis`. The first `batch_axes` of both go together.

    Here and in the other indexed operations, a negative index counts from the end, and one that
    is out of range makes the run return an error.
    """

    axis: int
    batch_axes: int = 0


@dataclass(frozen=True)
class GatherNd(Operation):
    """Inputs: values, and indices whose last axis holds coordinates in values' first axes."""


@dataclass(frozen=True)
class ScatterNd(Operation):
    """Inputs: values, indices as in `GatherNd`, and the updates that replace those elements."""


@dataclass(frozen=True)
class TakeSlice(Operation):
    """Inputs: values, and the corner of a box of the output's shape, which is clamped to fit."""


@dataclass(frozen=True)
class UpdateSlice(Operation):
    """Inputs: values, a box to write into them, and its corner, which is clamped to fit."""


@dataclass(frozen=True)
class Slice(Operation):
    """Along each input axis, `counts` elements from `starts` in `steps`, which may be negative.

    The output has the same elements as `counts`, but may drop or add axes of one.
    """

    starts: tuple[int, ...]
    steps: tuple[int, ...]
    counts: Shape


@dataclass(frozen=True)
class Concatenate(Operation):
    axis: int


@dataclass(frozen=True)
class SpaceToBatch(Operation):
    """Pads one or two spatial axes, and makes a batch of the pixels at each place in a block."""

    blocks: Shape
    before: Shape
    value: float | None = None  # as in `Pad`


@dataclass(frozen=True)
class BatchToSpace(Operation):
    """Undoes `SpaceToBatch`."""

    blocks: Shape
    before: Shape


@dataclass(frozen=True)
class ResizeNearest(Operation):
    align_corners: bool = False
    half_pixel_centers: bool = False


@dataclass(frozen=True)
class ResizeLinear(Operation):
    align_corners: bool = False
    half_pixel_centers: bool = False


@dataclass(frozen=True)
class Assign(Operation):
    """Inputs: a value, and the variable that takes its bytes. It has no output."""


@dataclass(frozen=True)
class If(Operation):
    """Inputs: a boolean, then those of both graphs. The outputs are the chosen graph's."""

    then: "Graph"
    otherwise: "Graph"


@dataclass(frozen=True)
class While(Operation):
    """Inputs, which both graphs take: the carried values, then those that stay the same.

    The condition gives a boolean, and the body the next carried values, which end as the outputs.
    """

    condition: "Graph"
    body: "Graph"


@dataclass(frozen=True)
class Custom(Operation):
    """A function that the firmware supplies."""

    name: str
    options: bytes = b""
    scratch: int = 0


@dataclass(frozen=True)
class OnDevice(Operation):
    """A hint for device planning, which removes it. The output is the input."""

    device: VirtualDevice
    constrain_body: bool = True  # the input is on the device
    constrain_result: bool = False  # and so is the output, for its readers


@dataclass(frozen=True)
class DeviceCopy(Operation):
    """The same value in another device's memory, or in another scope."""

    source: VirtualDevice
    destination: VirtualDevice
    # If the operator's device does not reach both pools: by name, a device that reaches each.
    sides: tuple[str, str] | None = None


@dataclass(frozen=True)
class ReadRows(Operation):
    """Asks the firmware for the output's rows, in order. The input is the callback."""


@dataclass(frozen=True)
class Opaque(Operation):
    """Reads all its inputs and writes all its outputs: enough to plan, not to compile."""

    reason: str = ""  # why a known operator type was not understood
    effects: bool = False  # beyond its outputs: it must run, and in order with others like it
