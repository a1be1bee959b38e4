"""The types and scales of a weighted sum: the Python side of products.h."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from snugfit.backends.cpu.common.quantization import clamp_bounds, per_tensor, quantize_multiplier
from snugfit.backends.cpu.families import Family
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.graph import Operator
from snugfit.ir.launch import Kernel, Parameter
from snugfit.ir.operations import Clamp
from snugfit.ir.rescaling import most_sums
from snugfit.ir.tensor import Array, DType, Tensor

LANES = 4  # SNUGFIT_LANES
_VALUE_COST = 20
_MAX_WIDE_SHIFT = 14  # a 64-bit sum is scaled by a right shift of 15 less this


class _Vectors(NamedTuple):
    width: int  # in values
    value_cost: float
    run_cost: float


_VECTORS = {Family.DSP: _Vectors(4, 7.5, 90), Family.HELIUM: _Vectors(8, 2, 110)}


class _Arithmetic(NamedTuple):
    name: str  # of its header, products_<name>.h
    weights: tuple[DType, ...]
    biases: tuple[DType, ...]  # the first stands in for a missing one
    results: tuple[DType, ...]


_QUANTIZED = (DType.INT8, DType.UINT8, DType.INT16)
# By the type of the values.
_ARITHMETIC = {
    DType.FLOAT32: _Arithmetic(
        "float32", (DType.FLOAT32, DType.INT8), (DType.FLOAT32,), (DType.FLOAT32,)
    ),
    DType.INT8: _Arithmetic("int8", (DType.INT8,), (DType.INT32,), _QUANTIZED),
    DType.UINT8: _Arithmetic("int8", (DType.INT8, DType.UINT8), (DType.INT32,), _QUANTIZED),
    DType.INT16: _Arithmetic(
        "int16", (DType.INT8, DType.INT16), (DType.INT64, DType.INT32), _QUANTIZED
    ),
}


class Terms(NamedTuple):
    """The tensors of result = clamp(values * weights + bias)."""

    values: Tensor
    weights: Tensor
    bias: Tensor | None
    result: Tensor
    clamp: Clamp = Clamp()
    channel_axis: int = 0  # of the weights
    rounds_once: bool = False  # where a 32-bit sum is scaled; TFLite Micro rounds twice

    @staticmethod
    def of_layer(operator: Operator, clamp: Clamp) -> "Terms":
        values, weights, *bias = operator.inputs
        return Terms(values, weights, bias[0] if bias else None, operator.output, clamp)


@dataclass(frozen=True)
class Weighting:
    arithmetic: str
    table: Mapping[str, Parameter]  # C's `snugfit_weighting`
    weights: Operand
    biases: Operand
    scales: Operand

    def operands(self, passes: float) -> list[Operand]:
        return [replace(each, passes=passes) for each in (self.weights, self.biases, self.scales)]


def weigh(lowering: Lowering, terms: Terms, prefix: str = "") -> Weighting:
    """Checks the types and makes the tables. `prefix` tells one kernel's weightings apart."""
    values, weights, bias, result = terms.values, terms.weights, terms.bias, terms.result
    arithmetic = _arithmetic(terms)
    bias_type = bias.dtype if bias else arithmetic.biases[0]
    table: dict[str, Parameter] = {
        "value_size": values.dtype.size,
        "weight_size": weights.dtype.size,
        "result_size": result.dtype.size,
    }
    if values.dtype is DType.FLOAT32:
        scales = _real_scales(terms)
        table |= {"low": float(terms.clamp.low), "high": float(terms.clamp.high)}
    else:
        scales = _integer_scales(terms, wide=bias_type is DType.INT64)
        low, high = clamp_bounds(terms.clamp, result)
        zero = result.zero
        table |= {
            "unsigned_values": int(values.dtype is DType.UINT8),
            "unsigned_weights": int(weights.dtype is DType.UINT8),
            "value_zero_point": values.zero,
            "wide_biases": int(bias_type is DType.INT64),
            "wide_sums": int(values.dtype.size == 1 and _needs_wide_sums(terms)),
            "rounds_once": int(terms.rounds_once),
            "range": {"zero_point": zero, "low": low - zero, "high": high - zero},
        }
    changes = np.flatnonzero((scales[1:] != scales[:-1]).any(axis=1)) + 1
    table["scale_run"] = run = math.gcd(weights.shape[terms.channel_axis], *changes.tolist())

    if bias is None or (bias.data is not None and not bias.data.any()):
        biases = lowering.constant(f"{prefix}biases", np.zeros(1, bias_type.numpy), bias_type.size)
    else:
        biases = lowering.operand(f"{prefix}biases", bias, Access.READ)
        table["bias_step"] = 1
    return Weighting(
        arithmetic.name,
        table,
        lowering.operand(f"{prefix}weights", weights, Access.READ),
        biases,
        lowering.constant(f"{prefix}scales", scales[::run]),
    )


def value_cost(family: Family, terms: Terms, run: float, adjacent: bool) -> float:
    """Estimated instructions for each of a `run` of values that a block shares. Vectors need
    `adjacent` operands."""
    types = terms.values.dtype, terms.weights.dtype
    if not (adjacent and family in _VECTORS and types == (DType.INT16, DType.INT8)):
        return _VALUE_COST
    vectors = _VECTORS[family]
    loose = run % vectors.width
    return (vectors.run_cost + (run - loose) * vectors.value_cost + loose * _VALUE_COST) / run


def sums_cost(
    channels: int,
    count: float,
    runs: float = 1,
    shared: bool = True,
    per_value: float = _VALUE_COST,
) -> float:
    """Estimated instructions for `channels` results, each of `count` products in `runs` runs."""
    blocks = -(-channels // LANES)
    products = per_value * blocks * count if shared and channels > 1 else 9 * channels * count
    return products + blocks * (40 + 80 * runs) + 60 * channels


def kernel(stem: str, parameters: Mapping[str, Parameter], row_cost: float) -> Kernel:
    return Kernel(f"snugfit_{stem}", f"{stem}.c", parameters, lambda rows: 60 + rows * row_cost)


def _arithmetic(terms: Terms) -> _Arithmetic:
    values, weights, result = (t.dtype for t in (terms.values, terms.weights, terms.result))
    arithmetic = _ARITHMETIC.get(values)
    if arithmetic is None or weights not in arithmetic.weights or result not in arithmetic.results:
        raise UnsupportedError(
            f"{values.value} input, {weights.value} weights and {result.value} output"
        )
    if terms.bias and terms.bias.dtype not in arithmetic.biases:
        raise UnsupportedError(f"{values.value} input and {terms.bias.dtype.value} bias")
    if not (terms.values.count and terms.weights.count and terms.result.count):
        raise UnsupportedError("an empty tensor")
    return arithmetic


def _needs_wide_sums(terms: Terms) -> bool:
    """Whether the products of bytes alone can add up to more than int32 holds."""
    weights = terms.weights
    if most_sums(terms.values, weights, None, terms.channel_axis).max() < 2**31:
        return False
    if weights.dtype is DType.UINT8 or (
        weights.quantization and any(weights.quantization.zero_points)
    ):
        raise UnsupportedError(
            f"a zero point on {weights.describe()} and sums that may pass 32 bits"
        )
    return True


def _real_scales(terms: Terms) -> Array:
    """One row in all, or one for each channel."""
    if terms.weights.dtype is DType.FLOAT32:
        return np.ones((1, 1), np.float32)
    _require_symmetric(terms.weights)
    return np.array(_weight_scales(terms), np.float32)[:, None]


def _integer_scales(terms: Terms, wide: bool) -> Array:
    """C's `snugfit_weight_scale`: one row in all, or one for each channel."""
    value_scale, result_scale = per_tensor(terms.values)[0], per_tensor(terms.result)[0]
    if terms.values.dtype is DType.INT16:
        _require_symmetric(terms.values, terms.weights)
    if terms.result.dtype is DType.INT16:
        _require_symmetric(terms.result)
    ratios = [value_scale * scale / result_scale for scale in _weight_scales(terms)]
    multipliers = [quantize_multiplier(ratio) for ratio in ratios]
    if wide and max(each.shift for each in multipliers) > _MAX_WIDE_SHIFT:
        raise UnsupportedError(f"scales whose ratio, {max(ratios):g}, is not below 2^14")
    assert terms.weights.quantization is not None
    zero_points, limits = (
        terms.weights.quantization.zero_points,
        np.iinfo(terms.weights.dtype.numpy),
    )
    if not limits.min <= min(zero_points) <= max(zero_points) <= limits.max:
        raise UnsupportedError(f"a zero point outside the range of {terms.weights.describe()}")
    return np.column_stack([multipliers, zero_points]).astype(np.int32)


def _weight_scales(terms: Terms) -> tuple[float, ...]:
    weights, axis = terms.weights, terms.channel_axis
    quantization = weights.quantization
    if quantization is None or not quantization.scales:
        raise UnsupportedError(f"no scale on {weights.describe()}")
    if quantization.per_channel and (
        quantization.axis != axis or len(quantization.scales) != weights.shape[axis]
    ):
        raise UnsupportedError(f"scales that are not per output channel on {weights.describe()}")
    return quantization.scales


def _require_symmetric(*tensors: Tensor) -> None:
    for tensor in tensors:
        if tensor.quantization and any(tensor.quantization.zero_points):
            raise UnsupportedError(f"a zero point other than 0 on {tensor.describe()}")
