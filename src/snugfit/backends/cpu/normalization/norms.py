"""Division by a norm along the last axis."""

import numpy as np

from snugfit.backends.cpu.common.formulas import Parameters, unsupported_types
from snugfit.backends.cpu.common.lanes import count_line, count_walk
from snugfit.backends.cpu.common.quantization import per_tensor
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.normalization.each_line import (
    LineFormula,
    depth_of,
    lower_lines,
    require_output,
)
from snugfit.cores.counts import (
    LOAD,
    LONG_MULTIPLY,
    MIXED,
    MULTIPLY,
    OVERLAPPED,
    REAL,
    REAL_DIVIDE,
    SCALAR,
    STORE,
    VECTOR,
)
from snugfit.ir.launch import Candidate
from snugfit.ir.operations import Normalize, Standardize
from snugfit.ir.tensor import DType


def lower_normalize(lowering: Lowering, _: Normalize) -> list[Candidate]:
    core, source, output = lowering.core, lowering.input, lowering.output
    if source.dtype is output.dtype is DType.FLOAT32:
        depth = depth_of(source)
        line = 2 * REAL_DIVIDE + 15 * MIXED
        line += count_walk(core, depth, 4, 2 * REAL, 2 * VECTOR + OVERLAPPED)
        line += count_walk(core, depth, 4, REAL + STORE + SCALAR, 2 * VECTOR + OVERLAPPED)
        return lower_lines(lowering, LineFormula("normalize_float32", {}, line))
    if source.dtype is not output.dtype or source.dtype not in (DType.INT8, DType.UINT8):
        raise unsupported_types(lowering)
    require_output(output, 128, int(np.iinfo(output.dtype.numpy).min) + 128)
    depth = depth_of(source, limit=2**15)
    line = 15 * LONG_MULTIPLY + 190 * MIXED
    line += count_walk(core, depth, 4, MULTIPLY + SCALAR, 3 * VECTOR + OVERLAPPED)
    line += count_walk(
        core, depth, 1, LONG_MULTIPLY + 6 * SCALAR + STORE, 7 * VECTOR + 2 * OVERLAPPED
    )
    parameters: Parameters = {"zero": per_tensor(source)[1]}
    return lower_lines(lowering, LineFormula(f"normalize_{source.dtype.value}", parameters, line))


def lower_standardize(lowering: Lowering, standardize: Standardize) -> list[Candidate]:
    core, (source, gain, bias) = lowering.core, lowering.operator.inputs
    if source.dtype is not DType.FLOAT32 or gain.data is None or bias.data is None:
        raise unsupported_types(lowering)
    depth = depth_of(source)
    line = 4 * REAL_DIVIDE + 3 * REAL + 10 * MIXED
    line += standardize.centres * count_line(core, source.dtype, depth, sums=True)
    line += count_walk(core, depth, 4, 3 * REAL + SCALAR, 3 * VECTOR + OVERLAPPED)
    line += count_walk(
        core, depth, 4, 4 * REAL + 2 * LOAD + STORE + 3 * SCALAR, 5 * VECTOR + 2 * OVERLAPPED
    )
    parameters: Parameters = {
        "centres": int(standardize.centres),
        "epsilon": float(standardize.epsilon),
    }
    table = lowering.constant("table", np.concatenate([gain.data, bias.data]))
    return lower_lines(lowering, LineFormula("standardize_float32", parameters, line, table))
