"""What the general kernels share: the Python side of products.h.

They are portable, take every number type, and read weights where and as they lie.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.cores import Core, Feature
from snugfit.cores.counts import BRANCH, LOAD, MIXED, MULTIPLY, REAL, VECTOR, Counts
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.launch import Parameter
from snugfit.ir.tensor import Array, DType

LANES = 4  # SNUGFIT_LANES
CALL = 60 * MIXED


@dataclass(frozen=True)
class Weighting:
    """A layer's constants as the general kernels take them."""

    table: Mapping[str, Parameter]  # C's `snugfit_weighting`
    weights: Operand
    biases: Operand
    scales: Operand

    def operands(self, passes: float) -> list[Operand]:
        return [replace(each, passes=passes) for each in (self.weights, self.biases, self.scales)]


def weighting_of(lowering: Lowering, layer: WeightedLayer, prefix: str = "") -> Weighting:
    """`prefix` tells one kernel's weightings apart."""
    values, weights, bias = layer.values, layer.weights, layer.bias
    table: dict[str, Parameter] = {
        "value_size": values.dtype.size,
        "weight_size": weights.dtype.size,
        "result_size": layer.result.dtype.size,
    }
    if scaling := layer.requantization:
        fields = scaling.multipliers, scaling.shifts, scaling.weight_zero_points
        scales: Array = np.column_stack(fields).astype(np.int32)  # C's `snugfit_weight_scale`
        table |= {
            "unsigned_values": int(values.dtype is DType.UINT8),
            "unsigned_weights": int(weights.dtype is DType.UINT8),
            "value_zero_point": scaling.input_zero_point,
            "wide_biases": int(layer.bias_type is DType.INT64),
            "wide_sums": int(scaling.wide_sums),
            "rounds_once": int(layer.rounds_once),
            "range": scaling.range,
        }
    else:
        real = (1,) if weights.dtype is DType.FLOAT32 else layer.weight_quantization().scales
        scales = np.array(real, np.float32)[:, None]
        table |= {"low": float(layer.clamp.low), "high": float(layer.clamp.high)}
    changes = np.flatnonzero((scales[1:] != scales[:-1]).any(axis=1)) + 1
    table["scale_run"] = run = math.gcd(layer.channels, *changes.tolist())

    if bias is None or (bias.data is not None and not bias.data.any()):
        zero = np.zeros(1, layer.bias_type.numpy)
        biases = lowering.constant(f"{prefix}biases", zero, zero.itemsize)
    else:
        biases = lowering.operand(f"{prefix}biases", bias, Access.READ)
        table["bias_step"] = 1
    return Weighting(
        table,
        lowering.operand(f"{prefix}weights", weights, Access.READ),
        biases,
        lowering.constant(f"{prefix}scales", scales[::run]),
    )


def count_value(core: Core, layer: WeightedLayer, adjacent: float = 0) -> Counts:
    """For one value that the lanes share. `adjacent` values meet as many adjacent weights."""
    product = MULTIPLY + MIXED if layer.requantization else 2 * REAL
    single = LOAD + LANES * (LOAD + product) + BRANCH + 6 * MIXED
    if not adjacent or (layer.values.dtype, layer.weights.dtype) != (DType.INT16, DType.INT8):
        return single
    if core.vector_bytes:
        width, start = core.vector_bytes // 2, 110 * MIXED
        each = (5 * LOAD + LANES * VECTOR + BRANCH + 6 * MIXED) * (1 / width)
    elif core.has(Feature.SIMD32):
        width, start, each = 4, 90 * MIXED, 1.5 * LOAD + 2 * MULTIPLY + 4 * MIXED
    else:
        return single
    loose = adjacent % width
    return (start + (adjacent - loose) * each + loose * single) * (1 / adjacent)


def count_sums(
    layer: WeightedLayer, channels: int, count: float, runs: float = 1, value: Counts | None = None
) -> Counts:
    """For `channels` results, each of `count` products in `runs` runs.

    `value` is as `count_value` gives it, if the channels share their values.
    """
    blocks, real = -(-channels // LANES), layer.requantization is None
    product = 2 * LOAD + BRANCH + (2 * REAL + 4 * MIXED if real else MULTIPLY + 5 * MIXED)
    products = count * (blocks * value if value and channels > 1 else channels * product)
    finish = 4 * REAL + 56 * MIXED if real else 60 * MIXED
    return products + blocks * (40 + 80 * runs) * MIXED + channels * finish
