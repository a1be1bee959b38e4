"""Changes of type and of quantization."""

import numpy as np

from snugfit.backends.cpu.common.formats import SCALED_TYPES, integers, plain
from snugfit.backends.cpu.common.formulas import (
    Formula,
    Parameters,
    lower_row_to_row,
    unsupported_types,
)
from snugfit.backends.cpu.common.quantization import per_tensor
from snugfit.backends.cpu.elementwise.tables import LOOK_UP
from snugfit.backends.cpu.elementwise.unary import lower_with_scalar, quantized_unary, real_formula
from snugfit.backends.cpu.lowering import Lowering
from snugfit.cores.counts import MIXED, REAL, REAL_DIVIDE
from snugfit.ir.launch import Candidate
from snugfit.ir.operations import (
    Arithmetic,
    Cast,
    Convert,
    Elementwise,
    LookUp,
    Unary,
    UnaryFunction,
)
from snugfit.ir.tensor import DType, Tensor

_BETWEEN_REALS = {
    (DType.FLOAT32, DType.FLOAT32): real_formula(Unary(UnaryFunction.IDENTITY)),
    (DType.FLOAT16, DType.FLOAT32): Formula("widen_float16", {}, 16 * MIXED),
    (DType.FLOAT32, DType.FLOAT16): Formula("narrow_float32", {}, 25 * MIXED),
}


def lower_convert(lowering: Lowering, convert: Convert) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    if (source.dtype, output.dtype) in _BETWEEN_REALS:
        formula = _BETWEEN_REALS[source.dtype, output.dtype]
    elif source.dtype is DType.FLOAT32 and output.dtype in SCALED_TYPES and output.dtype.size < 4:
        formula = Formula(
            "quantize",
            _real_scale(output) | {"even": int(convert.halves_to_even)},
            REAL_DIVIDE + 4 * REAL + 28 * MIXED,
        )
    elif source.dtype in SCALED_TYPES and output.dtype is DType.FLOAT32:
        formula = Formula("dequantize", _real_scale(source), 2 * REAL + 11 * MIXED)
    elif source.dtype in SCALED_TYPES and output.dtype in SCALED_TYPES:
        formula = quantized_unary(lowering, Unary(UnaryFunction.IDENTITY))
    else:
        raise unsupported_types(lowering)
    return lower_row_to_row(lowering, formula)


def lower_look_up(lowering: Lowering, look_up: LookUp) -> list[Candidate]:
    table = lowering.constant("table", np.frombuffer(look_up.table, np.uint8), 1)
    return lower_row_to_row(lowering, Formula("look_up", {}, LOOK_UP, (table,)))


def lower_cast(lowering: Lowering, _: Cast) -> list[Candidate]:
    source, target = lowering.input.dtype, lowering.output.dtype
    from_integers, to_integers = source.numpy.kind in "biu", target.numpy.kind in "biu"
    if target is DType.BOOL:
        return lower_with_scalar(lowering, Elementwise(Arithmetic.NOT_EQUAL), 0)
    if (source, target) in _BETWEEN_REALS:
        formula = _BETWEEN_REALS[source, target]
    elif from_integers and to_integers:
        formula = Formula("cast_plain", {"from": plain(source), "to": plain(target)}, 20 * MIXED)
    elif from_integers and target is DType.FLOAT32:
        formula = Formula("cast_to_float32", {"type": plain(source)}, REAL + 19 * MIXED)
    elif source is DType.FLOAT32 and to_integers:
        formula = Formula("cast_from_float32", {"type": plain(target)}, 3 * REAL + 32 * MIXED)
    else:
        raise unsupported_types(lowering)
    return lower_row_to_row(lowering, formula)


def _real_scale(tensor: Tensor) -> Parameters:
    return {"integers": integers(tensor), "scale": per_tensor(tensor)[0]}
