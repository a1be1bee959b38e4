"""SVDF layers, which need no scratch: features go straight into the history."""

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, pitched, rows_of
from snugfit.backends.cpu.weighted.general import CALL, count_result, count_sums, weighting_of
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.cores.counts import BRANCH, LOAD, SCALAR, STORE, Counts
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
    features = WeightedLayer(values, feature_weights, None, history)
    filtering = WeightedLayer(history, time_weights, bias, result, operation.clamp)
    feature = weighting_of(lowering, features, "feature_")
    time = weighting_of(lowering, filtering, "time_")

    (batch, depth), (filters, memory) = values.shape, time_weights.shape
    units = filters // operation.rank
    parameters: dict[str, Parameter] = {
        "history": pitched(batch, history.size // batch),
        "depth": depth,
        "memory": memory,
        "rank": operation.rank,
        "units": units,
        "feature": feature.table,
        "time": time.table,
    }
    core = lowering.core
    row = (
        history.count / batch * _count_shift(history.dtype.size)
        + count_sums(core, features, filters, depth)
        + count_sums(core, filtering, units, operation.rank * memory, shared=False)
        + filters * count_result(features)
        + units * count_result(filtering)
    )
    return lowering.sweep(
        kernel(f"svdf_{filtering.types.name}", parameters, Work(CALL, row)),
        rows_of(values, batch),
        *feature.operands(passes=batch),
        *time.operands(passes=batch),
        lowering.operand("history", history, Access.UPDATE),
        height=batch,
    )


def _count_shift(size: int) -> Counts:
    """For an element of the history. The C library's memmove takes words only if it can align."""
    return LOAD + STORE + SCALAR if size == 4 else size * (LOAD + STORE + SCALAR + BRANCH)
