"""The one description of a layer with weights, for all number types. All validation is here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from snugfit.backends.cpu.common.quantization import clamp_bounds, per_tensor, quantize_multiplier
from snugfit.backends.cpu.lowering import UnsupportedError
from snugfit.backends.cpu.weighted.geometry import Matrices, Windows, windows_of
from snugfit.ir.graph import Operator
from snugfit.ir.operations import Clamp, FullyConnected, MatrixProduct, Weighted
from snugfit.ir.operations.base import UNCLAMPED
from snugfit.ir.rescaling import most_sums
from snugfit.ir.tensor import Array, DType, Quantization, Tensor

_MAX_WIDE_SHIFT = 14  # a 64-bit sum is scaled by a right shift of 15 less this


class NumberTypes(NamedTuple):
    """What can go with values of one type."""

    name: str  # of their header, products_<name>.h
    weights: tuple[DType, ...]
    biases: tuple[DType, ...]  # the first stands in for a missing one
    results: tuple[DType, ...]


_QUANTIZED = (DType.INT8, DType.UINT8, DType.INT16)
_TYPES = {
    DType.FLOAT32: NumberTypes(
        "float32", (DType.FLOAT32, DType.INT8), (DType.FLOAT32,), (DType.FLOAT32,)
    ),
    DType.INT8: NumberTypes("int8", (DType.INT8,), (DType.INT32,), _QUANTIZED),
    DType.UINT8: NumberTypes("int8", (DType.INT8, DType.UINT8), (DType.INT32,), _QUANTIZED),
    DType.INT16: NumberTypes(
        "int16", (DType.INT8, DType.INT16), (DType.INT64, DType.INT32), _QUANTIZED
    ),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Requantization:
    """How integer sums become results. Each array has an entry for each output channel."""

    input_zero_point: int
    weight_zero_points: Array
    multipliers: Array
    shifts: Array
    zero_point: int
    low: int
    high: int
    wide_sums: bool  # the products of bytes alone can add up to more than int32 holds

    @property
    def uniform(self) -> bool:
        return not np.ptp(self.multipliers) and not np.ptp(self.shifts)

    @property
    def range(self) -> dict[str, int]:
        """C's `snugfit_range`."""
        zero = self.zero_point
        return {"zero_point": zero, "low": self.low - zero, "high": self.high - zero}


@dataclass(frozen=True, eq=False)
class WeightedLayer:
    """result = clamp(values * weights + bias). Making one raises `UnsupportedError` unless the
    general kernels take it."""

    values: Tensor
    weights: Tensor
    bias: Tensor | None
    result: Tensor
    clamp: Clamp = UNCLAMPED
    geometry: Windows | Matrices | None = None  # None where a recurrent kernel does the pairing
    channel_axis: int = 0  # of the weights
    rounds_once: bool = False  # where a 32-bit sum is scaled; TFLite Micro rounds twice

    def __post_init__(self) -> None:
        values, weights, result = (t.dtype for t in (self.values, self.weights, self.result))
        types = _TYPES.get(values)
        if types is None or weights not in types.weights or result not in types.results:
            raise UnsupportedError(
                f"{values.value} input, {weights.value} weights and {result.value} output"
            )
        if self.bias_type not in types.biases:
            raise UnsupportedError(f"{values.value} input and {self.bias_type.value} bias")
        if not (self.values.count and self.weights.count and self.result.count):
            raise UnsupportedError("an empty tensor")
        if self.requantization is None and weights is not DType.FLOAT32:
            _require_symmetric(self.weights)
            self.weight_quantization()

    @property
    def types(self) -> NumberTypes:
        return _TYPES[self.values.dtype]

    @property
    def bias_type(self) -> DType:
        return self.bias.dtype if self.bias else self.types.biases[0]

    @property
    def channels(self) -> int:
        return self.weights.shape[self.channel_axis]

    @property
    def has_constant_filters(self) -> bool:
        return self.weights.data is not None and (self.bias is None or self.bias.data is not None)

    def with_filters(self, filters: Sequence[Array], windows: Windows) -> "WeightedLayer":
        """A convolution that has this one's channels once for each array of weights. Its kernel
        still runs on the operator's own input and output."""
        bias = self.bias
        if bias and bias.data is not None:
            bias = _stacked(bias, len(filters) * [bias.data.ravel()])
        return replace(self, weights=_stacked(self.weights, filters), bias=bias, geometry=windows)

    def weight_quantization(self) -> Quantization:
        weights, axis, quantization = self.weights, self.channel_axis, self.weights.quantization
        if quantization is None or not quantization.scales:
            raise UnsupportedError(f"no scale on {weights.describe()}")
        along = quantization.axis, len(quantization.scales)
        if quantization.per_channel and along != (axis, self.channels):
            raise UnsupportedError(
                f"scales that are not per output channel on {weights.describe()}"
            )
        return quantization

    @cached_property
    def most_products(self) -> Array:
        """For each channel of an integer layer, how far from zero its products can add up to."""
        return most_sums(self.values, self.weights, None, self.channel_axis)

    @cached_property
    def requantization(self) -> Requantization | None:
        """None for a layer of floats."""
        values, weights, result = self.values, self.weights, self.result
        if values.dtype is DType.FLOAT32:
            return None
        value_scale, result_scale = per_tensor(values)[0], per_tensor(result)[0]
        if values.dtype is DType.INT16:
            _require_symmetric(values, weights)
        if result.dtype is DType.INT16:
            _require_symmetric(result)
        quantization, limits = self.weight_quantization(), np.iinfo(weights.dtype.numpy)
        ratios = [value_scale * scale / result_scale for scale in quantization.scales]
        multipliers, shifts = np.array([quantize_multiplier(ratio) for ratio in ratios], np.int64).T
        if self.bias_type is DType.INT64 and shifts.max() > _MAX_WIDE_SHIFT:
            raise UnsupportedError(f"scales whose ratio, {max(ratios):g}, is not below 2^14")
        zeros = quantization.zero_points
        if not limits.min <= min(zeros) <= max(zeros) <= limits.max:
            raise UnsupportedError(f"a zero point outside the range of {weights.describe()}")
        low, high = clamp_bounds(self.clamp, result)
        wide = values.dtype.size == 1 and self.most_products.max() >= 2**31
        if wide and (weights.dtype is DType.UINT8 or any(zeros)):
            raise UnsupportedError(
                f"a zero point on {weights.describe()} and sums that may pass 32 bits"
            )
        return Requantization(
            input_zero_point=values.zero,
            weight_zero_points=np.broadcast_to(np.array(zeros, np.int64), self.channels),
            multipliers=np.broadcast_to(multipliers, self.channels),
            shifts=np.broadcast_to(shifts, self.channels),
            zero_point=result.zero,
            low=low,
            high=high,
            wide_sums=bool(wide),
        )


def layer_of(operator: Operator, operation: Weighted | MatrixProduct) -> WeightedLayer:
    (values, weights, *optional), result = operator.inputs, operator.output
    bias = optional[0] if optional else None
    if isinstance(operation, MatrixProduct):
        matrices = Matrices(values.shape, operation.transpose_left, operation.transpose_right)
        axis = len(weights.shape) - (2 if operation.transpose_right else 1)
        return WeightedLayer(values, weights, None, result, geometry=matrices, channel_axis=axis)
    if not isinstance(operation, FullyConnected):
        windows = windows_of(operator, operation)
        return WeightedLayer(values, weights, bias, result, clamp=operation.clamp, geometry=windows)
    depth, leading = weights.shape[1], result.shape[:-1]
    if not leading or math.prod(leading) * depth != values.count:
        leading = (values.count // max(depth, 1),)
    matrices = Matrices((*leading, depth), transpose_right=True)
    once = values.dtype is DType.UINT8  # as LiteRT does
    return WeightedLayer(values, weights, bias, result, operation.clamp, matrices, rounds_once=once)


def _stacked(tensor: Tensor, arrays: Sequence[Array]) -> Tensor:
    data, quantization = np.concatenate(arrays), tensor.quantization
    if quantization and quantization.per_channel:
        scales, zeros = len(arrays) * quantization.scales, len(arrays) * quantization.zero_points
        quantization = replace(quantization, scales=scales, zero_points=zeros)
    return replace(tensor, shape=data.shape, data=data, quantization=quantization)


def _require_symmetric(*tensors: Tensor) -> None:
    for tensor in tensors:
        if tensor.quantization and any(tensor.quantization.zero_points):
            raise UnsupportedError(f"a zero point other than 0 on {tensor.describe()}")
