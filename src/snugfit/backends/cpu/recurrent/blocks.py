"""A layer's constants for blocks.h, packed where the fast routines can take them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted.general.products import Weighting, count_channels, weighting_of
from snugfit.backends.cpu.weighted.general.reasons import LARGE_SUMS, why_not_constant
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.matrices import dots
from snugfit.backends.cpu.weighted.matrices.packed_bytes import pack_bytes
from snugfit.backends.cpu.weighted.packing import joined
from snugfit.backends.cpu.weighted.tiled.matrix_vector import count_product, pack_matrix
from snugfit.backends.cpu.weighted.tiled.numbers import Bounding
from snugfit.backends.cpu.weighted.tiled.strips import Run
from snugfit.backends.cpu.weighted.tiled.work import RegisterTile
from snugfit.cores import Core
from snugfit.cores.counts import DIVIDE, LONG_MULTIPLY, MIXED, NOTHING, Counts
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.launch import Parameter
from snugfit.ir.tensor import Array, DType, padded
from snugfit.sizes import align_up

UNITS = 16  # SNUGFIT_BLOCK_UNITS
_LEAST_WIDE_SHIFT = -16  # that a multiplier of 15 bits can take in


@dataclass(frozen=True, kw_only=True)
class BlockWeighting:
    weighting: Weighting
    packing: Parameter  # C's `snugfit_packing`
    gate_channels: int
    count_block: Callable[[int], Counts]  # for so many channels
    why_general: str = ""  # if the general routines take the layer

    @property
    def table(self) -> Parameter:
        """C's `snugfit_block_weighting`."""
        own = {"packing": self.packing, "gate_channels": self.gate_channels}
        return own | {"weighting": self.weighting.table}

    def operands(self, passes: float) -> list[Operand]:
        return self.weighting.operands(passes)

    def count_gate(self, units: int) -> Counts:
        full, rest = divmod(units, UNITS)
        return full * self.count_block(UNITS) + (self.count_block(rest) if rest else NOTHING)


def block_weighting(
    lowering: Lowering, layer: WeightedLayer, prefix: str, gates: int = 1
) -> BlockWeighting:
    """For channels that are [gate, unit], and all weigh the same vector."""
    core, depth = lowering.core, layer.weights.shape[1]
    unpacked = _unpacked(lowering, layer, prefix, gates, depth, shared=True)
    if layer.values.dtype is DType.FLOAT32:
        return _packed_reals(lowering, layer, prefix, gates) or unpacked
    if not (integers := _integer_constants(lowering, layer, prefix, gates)):
        return unpacked
    assert layer.weights.data is not None
    weights = _in_whole_blocks(layer.weights.data, gates)
    if layer.values.dtype is DType.INT8:
        packed = pack_bytes(core, weights)
        weights, packing, count_sums = packed.data, packed.table, packed.count
    else:
        packing = {"depth": depth, "pitch": depth}

        def count_sums(channels: int) -> Counts:
            return 35 * MIXED + -(-channels // dots.BLOCK) * dots.count_dot_four(core, depth)

    return BlockWeighting(
        weighting=replace(integers, weights=lowering.constant(f"{prefix}weights", weights)),
        packing=packing,
        gate_channels=align_up(unpacked.gate_channels, dots.BLOCK),
        count_block=lambda count: count_sums(count) + _count_results(core, layer, count),
    )


def history_weighting(lowering: Lowering, layer: WeightedLayer, prefix: str) -> BlockWeighting:
    """For channels that each weigh values of their own. The weights stay as they lie."""
    core, span = lowering.core, layer.weights.shape[1]
    unpacked = _unpacked(lowering, layer, prefix, 1, span, shared=False)
    packing = {"depth": span, "pitch": span * layer.weights.dtype.size}
    if layer.values.dtype is DType.INT8:
        if not (integers := _integer_constants(lowering, layer, prefix, 1)):
            return unpacked
        dot = dots.count_dot(core, span)
        return replace(
            unpacked,
            weighting=integers,
            packing=packing,
            count_block=lambda n: 20 * MIXED + n * dot + _count_results(core, layer, n),
            why_general="",
        )
    if layer.bias is None or (unit := _count_wide_history(core, layer)) is None:
        types = f"{layer.weights.dtype.value} weights and {layer.bias_type.value} biases"
        return replace(unpacked, why_general=f"its history of int16 meets {types}")
    # One for each channel, even if all are zero.
    biases = lowering.operand(f"{prefix}biases", layer.bias, Access.READ)
    return replace(
        unpacked,
        weighting=replace(unpacked.weighting, biases=biases),
        packing=packing,
        count_block=lambda n: 20 * MIXED + n * unit,
        why_general="",
    )


def _count_wide_history(core: Core, layer: WeightedLayer) -> Counts | None:
    """For one unit of float32 or int16. None for types that only the general routines take."""
    span, weights = layer.weights.shape[1], layer.weights.dtype
    if layer.values.dtype is DType.FLOAT32:
        tile = RegisterTile(core, "hybrid" if weights is DType.INT8 else "float32", Run.DOTS, 1, 1)
        return 8 * MIXED + tile.count_run(span) + tile.count_reals(Bounding.BOUNDED)
    if weights is DType.INT16 and layer.bias_type is DType.INT32:
        return dots.count_long_dots(core, span, 1) + LONG_MULTIPLY + 42 * MIXED
    return None


def _packed_reals(
    lowering: Lowering, layer: WeightedLayer, prefix: str, gates: int
) -> BlockWeighting | None:
    biases = layer.bias.data if layer.bias else np.zeros(layer.channels, np.float32)
    if layer.weights.data is None or biases is None:
        return None
    weights, scales = _in_whole_blocks(layer.weights.data, gates), None
    if weights.dtype == np.int8:
        scales = np.broadcast_to(layer.weight_quantization().scales, layer.channels)
        scales = _in_whole_blocks(scales, gates)
    units = len(weights) // gates
    blocks = [
        slice(gate + first, gate + min(first + UNITS, units))
        for gate in range(0, len(weights), units)
        for first in range(0, units, UNITS)
    ]
    data = joined(pack_matrix(weights[x], None if scales is None else scales[x]) for x in blocks)
    weighting = replace(
        weighting_of(lowering, layer, prefix),
        weights=lowering.constant(f"{prefix}weights", data),
        biases=lowering.constant(f"{prefix}biases", _in_whole_blocks(biases.ravel(), gates)),
        scales=lowering.constant(f"{prefix}scales", np.ones(1, np.float32)),  # which is not read
    )
    return BlockWeighting(
        weighting=weighting,
        packing={"depth": weights.shape[1], "pitch": data.nbytes // len(weights)},
        gate_channels=units,
        count_block=lambda n: (
            30 * MIXED + count_product(lowering.core, weights[: align_up(n, dots.BLOCK)])
        ),
    )


def _unpacked(
    lowering: Lowering, layer: WeightedLayer, prefix: str, gates: int, depth: int, *, shared: bool
) -> BlockWeighting:
    return BlockWeighting(
        weighting=weighting_of(lowering, layer, prefix),
        packing={"depth": depth},
        gate_channels=layer.channels // gates,
        count_block=lambda count: count_channels(lowering.core, layer, count, depth, shared=shared),
        why_general=why_not_constant(layer) or _why_general_integers(layer, gates),
    )


def _why_general_integers(layer: WeightedLayer, gates: int) -> str:
    """For a layer of constants that `_integer_constants` refuses."""
    if not (scaling := layer.requantization):
        return ""
    if layer.weights.dtype is not DType.INT8:
        return f"its weights are {layer.weights.dtype.value}"
    if scaling.weight_zero_points.any():
        return "its weights have a zero point"
    if any(np.ptp(x.reshape(gates, -1), 1).any() for x in (scaling.multipliers, scaling.shifts)):
        return "its weights have a scale for each unit"
    if layer.bias_type is DType.INT64 and scaling.shifts.min() < _LEAST_WIDE_SHIFT:
        return "it has a scale factor below 2^-17"
    return LARGE_SUMS


def _count_results(core: Core, layer: WeightedLayer, count: int) -> Counts:
    return DIVIDE + 25 * MIXED + dots.count_rescale(core, count, layer.result.dtype.size)


def _in_whole_blocks(channels: Array, gates: int) -> Array:
    """Each gate gets as many channels of zeros as that takes."""
    by_gate = channels.reshape(gates, -1, *channels.shape[1:])
    return padded(by_gate, 1, dots.BLOCK).reshape(-1, *channels.shape[1:])


def _integer_constants(
    lowering: Lowering, layer: WeightedLayer, prefix: str, gates: int
) -> Weighting | None:
    """With the biases and scales of blocks_integers.h, if int32 sums give the layer's results."""
    scaling, weights = layer.requantization, layer.weights.data
    biases = layer.bias.data if layer.bias else np.zeros(layer.channels, np.int64)
    if scaling is None or weights is None or biases is None or weights.dtype != np.int8:
        return None
    multipliers, shifts = scaling.multipliers, scaling.shifts
    if layer.bias_type is DType.INT64:
        # Such a sum is scaled by the top of the multiplier and rounded once. So is any sum that is
        # not shifted right, so the multiplier takes that shift, if it has the bits for it.
        tops = np.minimum((multipliers + 2**15) >> 16, 2**15 - 1)
        if shifts.min() < _LEAST_WIDE_SHIFT:
            return None
        multipliers, shifts = tops << (16 + shifts.clip(max=0)), shifts.clip(min=0)
    scales = np.column_stack([multipliers, shifts, scaling.weight_zero_points])
    scales = scales.reshape(gates, -1, 3)
    # Beyond this, a bias saturates every result of its channel.
    steps = max(scaling.high - scaling.zero_point, scaling.zero_point - scaling.low) + 2
    enough = layer.most_products + steps * 2.0 ** (31 - shifts) / np.maximum(multipliers, 1)
    limit = np.ceil(enough).clip(max=2**32).astype(np.int64)
    biases = biases.ravel().astype(np.int64).clip(-limit, limit)
    sums = layer.most_products + np.abs(biases)
    fit = (sums * 2.0 ** shifts.clip(min=0)).max() < dots.MAX_SUM
    if not fit or scaling.weight_zero_points.any() or (scales != scales[:, :1]).any():
        return None
    totals = weights.sum(1, dtype=np.int64)
    folded = _in_whole_blocks(biases - scaling.input_zero_point * totals, gates)
    general = weighting_of(lowering, layer, prefix)
    return replace(
        general,
        table={**general.table, "scale_run": len(folded) // gates},
        biases=lowering.constant(f"{prefix}biases", folded.astype(np.int32)),
        scales=lowering.constant(f"{prefix}scales", scales[:, 0].astype(np.int32)),
    )
