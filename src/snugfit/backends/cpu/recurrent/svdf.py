"""SVDF layers, which need no scratch: features go straight into the history."""

from snugfit.backends.cpu.common.nests import pitched
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.backends.cpu.weighted.general import Terms, kernel, sums_cost, weigh
from snugfit.ir.buffer import Access, Rows
from snugfit.ir.launch import Parameter, Task
from snugfit.ir.operations import Svdf
from snugfit.ir.tensor import DType


def lower_svdf(lowering: Lowering, operation: Svdf) -> Task:
    values, feature_weights, time_weights, bias, history = lowering.operator.inputs
    result = lowering.operator.output
    if values.dtype is not result.dtype or values.dtype not in (DType.FLOAT32, DType.INT8):
        raise UnsupportedError(f"{values.dtype.value} input and {result.dtype.value} output")
    if time_weights.quantization and time_weights.quantization.per_channel:
        raise UnsupportedError(f"a scale per channel on {time_weights.describe()}")
    feature = weigh(lowering, Terms(values, feature_weights, None, history), "feature_")
    time = weigh(lowering, Terms(history, time_weights, bias, result, operation.clamp), "time_")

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
    row_cost = (
        4 * history.size / batch
        + sums_cost(filters, depth)
        + sums_cost(units, operation.rank * memory, shared=False)
    )
    launch = lowering.launch(
        kernel(f"svdf_{time.arithmetic}", parameters, row_cost),
        lowering.operand("input", values, Access.READ, Rows(batch, values.size // batch)),
        *feature.operands(passes=batch),
        *time.operands(passes=batch),
        lowering.operand("history", history, Access.UPDATE),
        lowering.operand("output", result, Access.WRITE, Rows(batch, result.size // batch)),
        height=batch,
    )
    return Task(lowering.operator, (launch,))
