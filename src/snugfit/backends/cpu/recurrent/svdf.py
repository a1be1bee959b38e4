"""SVDF layers, which need no scratch: features go straight into the history."""

from dataclasses import replace

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, as_general, pitched, rows_of
from snugfit.backends.cpu.recurrent.blocks import block_weighting, history_weighting
from snugfit.backends.cpu.weighted.general.products import CALL
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.cores import Core, Feature
from snugfit.cores.counts import (
    BRANCH,
    DIVIDE,
    FURTHER_WORD,
    LOAD,
    LOOP,
    MIXED,
    SCALAR,
    STORE,
    VECTOR,
    Counts,
    loads,
)
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.operations import Svdf
from snugfit.ir.tensor import DType


def lower_svdf(lowering: Lowering, operation: Svdf) -> list[Candidate]:
    values, feature_weights, time_weights, bias, history = lowering.operator.inputs
    result = lowering.output
    if values.dtype is not result.dtype or values.dtype not in (DType.FLOAT32, DType.INT8):
        raise UnsupportedError(f"{values.dtype.value} input and {result.dtype.value} output")
    if time_weights.quantization and time_weights.quantization.per_channel:
        raise UnsupportedError(f"a scale per channel on {time_weights.describe()}")
    batch, (filters, memory) = values.shape[0], time_weights.shape
    units = filters // operation.rank
    # A unit's filters lie together, so they are one longer filter.
    shape, data = (units, operation.rank * memory), time_weights.data
    joined = replace(time_weights, shape=shape, data=None if data is None else data.reshape(shape))
    features = WeightedLayer(values, feature_weights, None, history)
    filtering = WeightedLayer(history, joined, bias, result, operation.clamp)
    feature = block_weighting(lowering, features, "feature_")
    buffers = {joined: lowering.buffers[time_weights], bias: lowering.buffers[bias]}
    time = history_weighting(replace(lowering, buffers=buffers), filtering, "time_")

    parameters: dict[str, Parameter] = {
        "history": pitched(batch, history.size // batch),
        "memory": memory,
        "filters": filters,
        "units": units,
        "feature": feature.table,
        "time": time.table,
    }
    aging = _count_aging(lowering.core, history.size // batch, history.dtype.size)
    newest = feature.count_gate(filters) + filters * (LOAD + STORE + 4 * MIXED + LOOP)
    row = 3 * DIVIDE + 60 * MIXED + aging + newest + time.count_gate(units)
    (candidate,) = lowering.sweep(
        kernel(f"svdf_{filtering.types.name}", parameters, Work(CALL, row)),
        rows_of(values, batch),
        *feature.operands(passes=batch),
        *time.operands(passes=batch),
        lowering.operand("history", history, Access.UPDATE),
        height=batch,
    )
    return [as_general(candidate, feature.why_general or time.why_general)]


def _count_aging(core: Core, count: int, size: int) -> Counts:
    """To move so many bytes by one element. The C library takes words only if it can align."""
    if core.vector_bytes:
        return count / 16 * (2 * VECTOR + 2 * SCALAR)
    if core.has(Feature.SIMD32):
        return count / 16 * (loads(4) + (size < 4) * 4 * FURTHER_WORD + 4 * STORE + SCALAR + LOOP)
    return count * (0.25 * (LOAD + STORE + SCALAR) if size == 4 else LOAD + STORE + SCALAR + BRANCH)
