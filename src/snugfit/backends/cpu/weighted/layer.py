"""An operator with weights, checked and reduced to the numbers that every kernel family needs."""

from dataclasses import dataclass, replace

import numpy as np

from snugfit.backends.cpu.common.quantization import clamp_bounds, per_tensor, quantize_multiplier
from snugfit.backends.cpu.lowering import UnsupportedError
from snugfit.ir.graph import Operator
from snugfit.ir.operations import Clamp, Convolution, FullyConnected, Window
from snugfit.ir.rescaling import most_sums
from snugfit.ir.tensor import Array, DType, Tensor

_BIAS_TYPES = {DType.INT8: DType.INT32, DType.FLOAT32: DType.FLOAT32}


@dataclass(frozen=True, kw_only=True)
class FilterAxis(Window):
    """A window with the lengths that it slides between."""

    inputs: int
    outputs: int

    @property
    def table(self) -> dict[str, int]:
        """C's `snugfit_filter_axis`."""
        return self.tap_layout | {"inputs": self.inputs, "outputs": self.outputs}

    @property
    def inner(self) -> range:
        """The outputs whose windows meet no padding."""
        end = (self.inputs + self.pad - self.extent) // self.stride + 1
        return range(-(-self.pad // self.stride), min(end, self.outputs))

    @property
    def mean_taps(self) -> float:
        """How many of a window's taps fall inside the image, on average."""
        starts = np.arange(self.size) * self.dilation - self.pad
        inside_from, outside_from = (
            np.clip(-((starts - edge) // self.stride), 0, self.outputs) for edge in (0, self.inputs)
        )
        return float((outside_from - inside_from).sum() / self.outputs)


@dataclass(frozen=True, eq=False)
class Rescale:
    """How an int8 layer's sums become its results."""

    input_zero_point: int
    multipliers: Array  # one per output channel, like the shifts
    shifts: Array
    zero_point: int
    low: int
    high: int

    @property
    def uniform(self) -> bool:
        return not np.ptp(self.multipliers) and not np.ptp(self.shifts)

    @property
    def range(self) -> dict[str, int]:
        """C's `snugfit_range`."""
        zero = self.zero_point
        return {"zero_point": zero, "low": self.low - zero, "high": self.high - zero}


@dataclass(frozen=True, eq=False)
class Layer:
    images: int
    vertical: FilterAxis
    horizontal: FilterAxis
    groups: int
    weights: Array  # [output channel, row, column, depth]
    biases: Array
    finish: Rescale | Clamp  # of an int8 layer, or of a float one
    fully_connected: bool = False

    @property
    def axes(self) -> tuple[FilterAxis, FilterAxis]:
        return self.vertical, self.horizontal

    @property
    def channels(self) -> int:
        return len(self.weights)

    @property
    def filters(self) -> int:
        """Output channels of one group."""
        return self.channels // self.groups

    @property
    def depth(self) -> int:
        """Input channels of one group."""
        return int(self.weights.shape[3])

    @property
    def taps(self) -> int:
        return self.vertical.size * self.horizontal.size

    def as_one_group(self) -> "Layer":
        """The same layer, with weights of zero for the inputs of a channel's other groups."""
        owners = np.arange(self.channels) // self.filters
        own = owners[:, None] == np.arange(self.groups * self.depth) // self.depth
        weights = np.tile(self.weights, self.groups) * own[:, None, None]
        return replace(self, groups=1, weights=weights)


def convolution_layer(operator: Operator, operation: Convolution) -> Layer:
    source, result = operator.inputs[0], operator.output
    weights, biases = _constants(operator)
    finish: Rescale | Clamp = operation.clamp
    if source.dtype is DType.INT8:
        scales, zero_points = _weight_quantization(operator.inputs[1])
        if zero_points.any():
            raise UnsupportedError("weights whose zero point is not 0")
        finish = _rescale(operator, scales, operation.clamp)
    vertical = _axis(operation.vertical, source.shape[1], result.shape[1], 1)
    horizontal = _axis(operation.horizontal, source.shape[2], result.shape[2], source.shape[3])
    return Layer(source.shape[0], vertical, horizontal, operation.groups, weights, biases, finish)


def fully_connected_layer(operator: Operator, operation: FullyConnected) -> Layer:
    source, result = operator.inputs[0], operator.output
    weights, biases = _constants(operator)
    finish: Rescale | Clamp = operation.clamp
    if source.dtype is DType.INT8:
        scales, zero_points = _weight_quantization(operator.inputs[1])
        finish = _rescale(operator, scales, operation.clamp)
        weights = _centred(weights, zero_points)
    channels, depth = weights.shape
    vectors = source.count // depth
    height = result.height if vectors % result.height == 0 else 1
    vertical, horizontal = (FilterAxis(1, inputs=n, outputs=n) for n in (height, vectors // height))
    weights = weights.reshape(channels, 1, 1, depth)
    return Layer(1, vertical, horizontal, 1, weights, biases, finish, fully_connected=True)


def _axis(window: Window, inputs: int, outputs: int, unit: int) -> FilterAxis:
    """Kernels count positions along the axis in int32, `unit` to an input."""
    stride = window.stride if outputs > 1 else 1
    dilation = window.dilation if window.size > 1 else 1
    if (window.pad + window.size * dilation + outputs * stride) * unit > 2**30:
        raise UnsupportedError("a stride, dilation or padding that reaches past 1 GB")
    return FilterAxis(window.size, stride, dilation, window.pad, inputs=inputs, outputs=outputs)


def _constants(operator: Operator) -> tuple[Array, Array]:
    """The weights and the biases, once the types are known to have a kernel."""
    source, weights, *optional = operator.inputs
    dtype = source.dtype
    if dtype not in _BIAS_TYPES or {weights.dtype, operator.output.dtype} != {dtype}:
        raise UnsupportedError(
            f"{dtype.value} input, {weights.dtype.value} weights "
            f"and {operator.output.dtype.value} output"
        )
    if weights.data is None:
        raise UnsupportedError("weights that are not constant")
    if not (source.count and weights.count and operator.output.count):
        raise UnsupportedError("an empty tensor")
    biases = optional[0].data if optional else np.zeros(weights.shape[0], _BIAS_TYPES[dtype].numpy)
    if biases is None:
        raise UnsupportedError("a bias that is not constant")
    if biases.dtype != _BIAS_TYPES[dtype].numpy:
        raise UnsupportedError(f"{dtype.value} input and {biases.dtype} bias")
    return weights.data.reshape(weights.shape), biases.reshape(-1)


def _weight_quantization(weights: Tensor) -> tuple[Array, Array]:
    """Scales and zero points: one in all, or one per output channel."""
    quantization = weights.quantization
    if quantization is None or not quantization.scales:
        raise UnsupportedError(f"no scale on {weights.describe()}")
    count = len(quantization.scales)
    if quantization.per_channel and (quantization.axis != 0 or count != weights.shape[0]):
        raise UnsupportedError(f"scales that are not per output channel on {weights.describe()}")
    return np.array(quantization.scales, np.float64), np.array(quantization.zero_points, np.int64)


def _centred(weights: Array, zero_points: Array) -> Array:
    if not zero_points.any():
        return weights
    centred = weights - zero_points[:, None]
    if centred.min() < -128 or centred.max() > 127:
        raise UnsupportedError("weights that leave int8 once their zero point is taken off")
    return centred.astype(np.int8)


def _rescale(operator: Operator, weight_scales: Array, clamp: Clamp) -> Rescale:
    input_scale, input_zero_point = per_tensor(operator.inputs[0])
    scale, zero_point = per_tensor(operator.output)
    pairs = [quantize_multiplier(real) for real in (input_scale * weight_scales / scale).tolist()]
    channels = operator.inputs[1].shape[0]
    multipliers, shifts = np.broadcast_to(np.array(pairs, np.int64), (channels, 2)).T
    values, weights, *bias = operator.inputs
    if (
        most_sums(values, weights, bias[0] if bias else None) * 2.0 ** shifts.clip(0)
    ).max() >= 2**31:
        raise UnsupportedError("sums that may pass 32 bits")
    low, high = clamp_bounds(clamp, operator.output)
    return Rescale(input_zero_point, multipliers, shifts, zero_point, low, high)
