"""What the general kernels share: the Python side of products.h.

They are portable, take every number type, and read weights where and as they lie.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.matrices import dots
from snugfit.cores import Core, Feature
from snugfit.cores.counts import (
    CHAINED_LOAD,
    DIVIDE,
    LOAD,
    LOAD_USE,
    LONG_MULTIPLY,
    LOOP,
    MIXED,
    MULTIPLY,
    REAL,
    SCALAR,
    Counts,
)
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.launch import Parameter
from snugfit.ir.tensor import Array, DType

LANES = 4  # SNUGFIT_LANES
CALL = 60 * MIXED
_INT16_PART = 256  # products of int16 values that are summed in 32 bits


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


def count_sums(
    core: Core,
    layer: WeightedLayer,
    channels: int,
    run: float,
    runs: float = 1,
    *,
    shared: bool = True,
    adjacent: bool = True,
) -> Counts:
    """To add `runs` runs of `run` products to each channel's sum, a block of lanes at a time.

    The channels may have `shared` values, and a run's values and weights may be `adjacent`.
    """
    blocks = -(-channels // LANES)
    narrow = layer.requantization and not layer.requantization.wide_sums
    if layer.values.dtype is DType.INT8 and narrow and core.vector_bytes and adjacent and run >= 8:
        lane = (
            12 * MIXED + dots.count_dot(core, round(run)) + 2 * dots.count_dot(core, round(run), 1)
        )
        return blocks * 50 * MIXED + runs * (blocks * 40 * MIXED + channels * lane)
    together = shared and layer.weights.dtype is not DType.INT16
    alone = channels % LANES == 1 if together else channels
    full = -(-(channels - alone) // LANES)
    each = full * _count_shared_run(core, layer, run, adjacent) + (blocks - full) * 24 * MIXED
    each += alone * (15 * MIXED + run * _count_product(layer))
    return blocks * 50 * MIXED + runs * each


def count_channels(
    core: Core,
    layer: WeightedLayer,
    channels: int,
    run: int,
    *,
    shared: bool = True,
    adjacent: bool = True,
) -> Counts:
    """For `snugfit_weigh_channels`, whose sums each lie in one run."""
    sums = count_sums(core, layer, channels, run, shared=shared, adjacent=adjacent)
    return 25 * MIXED + sums + channels * count_result(layer)


def count_result(layer: WeightedLayer) -> Counts:
    """To make one from its sum."""
    return DIVIDE + (LONG_MULTIPLY + 82 * MIXED if layer.requantization else 4 * REAL + 36 * MIXED)


def _count_product(layer: WeightedLayer) -> Counts:
    """In a loop for one lane."""
    turn = 2 * LOAD + 2 * SCALAR + LOOP
    if layer.values.dtype is DType.FLOAT32:
        return turn + LOAD_USE + 2 * REAL + (layer.weights.dtype is DType.INT8) * (REAL + SCALAR)
    return turn + (LONG_MULTIPLY if layer.values.dtype is DType.INT16 else MULTIPLY + 2 * SCALAR)


def _count_shared_run(core: Core, layer: WeightedLayer, run: float, adjacent: bool) -> Counts:
    """In a loop that loads each value once for all lanes."""
    turn = LANES * LOAD + CHAINED_LOAD + LOOP
    if layer.values.dtype is DType.FLOAT32:
        conversions = (layer.weights.dtype is DType.INT8) * (LANES * REAL + SCALAR)
        return 37 * MIXED + run * (turn + 2 * LANES * REAL + conversions + 5.5 * SCALAR)
    turn += LANES * MULTIPLY
    if layer.values.dtype is not DType.INT16:
        return 82 * MIXED + run * (turn + 2 * (LOAD + LOAD_USE) + CHAINED_LOAD + 5 * SCALAR)

    parts = math.ceil(run / _INT16_PART)
    if adjacent and core.has(Feature.SIMD32):
        return 35 * MIXED + parts * (75 * MIXED + dots.count_dot_four(core, round(run / parts)))
    return 35 * MIXED + parts * 85 * MIXED + run * (turn + 2 * CHAINED_LOAD + 3 * SCALAR)
