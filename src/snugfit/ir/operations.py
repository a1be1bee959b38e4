"""What operators compute, free of any file format.

Images are NHWC. Whatever a shape or a constant argument decides is resolved to numbers here, so
an operator's inputs are only the tensors that its kernel reads.
"""

import math
from dataclasses import dataclass
from enum import Enum

from snugfit.ir.tensor import Shape


@dataclass(frozen=True)
class Clamp:
    """A fused activation, as bounds on the real value."""

    low: float = -math.inf
    high: float = math.inf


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
class Convolution:
    """Inputs: image, weights [out, height, width, in / groups], bias. Padding is real zero.

    A depthwise convolution has as many groups as input channels.
    """

    vertical: Window
    horizontal: Window
    groups: int = 1
    clamp: Clamp = Clamp()


@dataclass(frozen=True)
class FullyConnected:
    """Inputs: values, read as [rows, depth]; weights [out, depth]; bias."""

    clamp: Clamp = Clamp()


class Statistic(Enum):
    MEAN = "mean"
    MAX = "max"


@dataclass(frozen=True)
class Margin:
    """Rows and columns around an image."""

    top: int = 0
    bottom: int = 0
    left: int = 0
    right: int = 0


@dataclass(frozen=True)
class Pool:
    """Padding takes no part in the statistic, except within `zeros`, where it is real zero."""

    statistic: Statistic
    vertical: Window
    horizontal: Window
    clamp: Clamp = Clamp()
    zeros: Margin = Margin()


@dataclass(frozen=True)
class Reduce:
    statistic: Statistic
    axes: tuple[int, ...]  # ascending and distinct


class Arithmetic(Enum):
    ADD = "add"
    MULTIPLY = "multiply"


@dataclass(frozen=True)
class Elementwise:
    """Two inputs, broadcast as in NumPy."""

    arithmetic: Arithmetic
    clamp: Clamp = Clamp()


@dataclass(frozen=True)
class Convert:
    """The same real values in the output's type and quantization."""


@dataclass(frozen=True)
class Softmax:
    """Along the last axis."""

    beta: float = 1.0


@dataclass(frozen=True)
class Reshape:
    """The same bytes under the output's shape."""


@dataclass(frozen=True)
class Transpose:
    permutation: tuple[int, ...]  # output axis i is input axis permutation[i]


@dataclass(frozen=True)
class Pad:
    """Surrounds the input with real zeros, up to the output's shape."""

    before: Shape


@dataclass(frozen=True)
class Slice:
    """Along each input axis, `counts` elements from `starts` in `steps`, which may be negative.

    The output has the same elements as `counts`, but may drop or add axes of one.
    """

    starts: tuple[int, ...]
    steps: tuple[int, ...]
    counts: Shape


@dataclass(frozen=True)
class Concatenate:
    axis: int


@dataclass(frozen=True)
class ResizeNearest:
    align_corners: bool = False
    half_pixel_centers: bool = False


@dataclass(frozen=True)
class ReadRows:
    """Asks the firmware for the output's rows, in order. The input is the callback."""


@dataclass(frozen=True)
class Opaque:
    """Reads all its inputs and writes all its outputs: enough to plan, not to compile."""

    reason: str = ""  # why a known operator type was not understood
    effects: bool = False  # beyond its outputs: it must run, and in order with others like it


Operation = (
    Convolution
    | FullyConnected
    | Pool
    | Reduce
    | Elementwise
    | Convert
    | Softmax
    | Reshape
    | Transpose
    | Pad
    | Slice
    | Concatenate
    | ResizeNearest
    | ReadRows
    | Opaque
)
