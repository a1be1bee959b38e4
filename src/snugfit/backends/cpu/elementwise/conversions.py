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
from snugfit.backends.cpu.common.quantize import DEQUANTIZE, QUANTIZE, quantizer
from snugfit.backends.cpu.elementwise.look_ups import lower_table
from snugfit.backends.cpu.elementwise.real_functions import lower_real
from snugfit.backends.cpu.elementwise.runs import count_run, lower_runs
from snugfit.backends.cpu.elementwise.unary import lower_quantized, lower_with_scalar
from snugfit.backends.cpu.lowering import Lowering, as_general
from snugfit.cores.counts import (
    BRANCH,
    MIXED,
    NOTHING,
    REAL,
    REAL_DIVIDE,
    SCALAR,
    STORE,
    Counts,
    loads,
)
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
    (DType.FLOAT16, DType.FLOAT32): Formula("widen_float16", {}, 16 * MIXED),
    (DType.FLOAT32, DType.FLOAT16): Formula("narrow_float32", {}, 25 * MIXED),
}
_NARROW = SCALED_TYPES[:-1]


def lower_convert(lowering: Lowering, convert: Convert) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    if source.dtype is output.dtype is DType.FLOAT32:
        return lower_real(lowering, Unary(UnaryFunction.IDENTITY))
    if formula := _BETWEEN_REALS.get((source.dtype, output.dtype)):
        return lower_row_to_row(lowering, formula)
    if source.dtype is DType.FLOAT32 and output.dtype in _NARROW:
        return _lower_quantize(lowering, convert)
    if source.dtype in _NARROW and output.dtype is DType.FLOAT32:
        return _lower_dequantize(lowering, *per_tensor(source))
    if source.dtype in SCALED_TYPES and output.dtype is DType.FLOAT32:
        formula = Formula("dequantize", _real_scale(source), 2 * REAL + 11 * MIXED)
        return lower_row_to_row(lowering, formula)
    if source.dtype in SCALED_TYPES and output.dtype in SCALED_TYPES:
        return lower_quantized(lowering, Unary(UnaryFunction.IDENTITY))
    raise unsupported_types(lowering)


def _lower_quantize(lowering: Lowering, convert: Convert) -> list[Candidate]:
    output = lowering.output
    if table := quantizer(output, halves_to_even=convert.halves_to_even):
        name = "quantize_bytes" if output.dtype.size == 1 else "quantize_int16"
        counts = count_run(lowering, QUANTIZE, 4)
        return lower_runs(lowering, Formula(name, {"quantizer": table}, counts))
    parameters = _real_scale(output) | {"even": int(convert.halves_to_even)}
    counts = REAL_DIVIDE + 4 * REAL + 28 * MIXED
    candidates = lower_row_to_row(lowering, Formula("quantize", parameters, counts))
    return [as_general(each, "its scale is not between 2^-60 and 2^60") for each in candidates]


def _lower_dequantize(lowering: Lowering, scale: float, zero: int) -> list[Candidate]:
    name, counts = f"dequantize_{lowering.input.dtype.value}", count_run(lowering, DEQUANTIZE, 4)
    return lower_runs(lowering, Formula(name, {"zero": zero, "scale": scale}, counts))


def lower_look_up(lowering: Lowering, look_up: LookUp) -> list[Candidate]:
    return lower_table(lowering, np.frombuffer(look_up.table, np.uint8), lowering.input)


def lower_cast(lowering: Lowering, _: Cast) -> list[Candidate]:
    source, target = lowering.input.dtype, lowering.output.dtype
    from_integers, to_integers = source.numpy.kind in "biu", target.numpy.kind in "biu"
    if target is DType.BOOL:
        return lower_with_scalar(lowering, Elementwise(Arithmetic.NOT_EQUAL), 0)
    if source is target is DType.FLOAT32:
        return lower_real(lowering, Unary(UnaryFunction.IDENTITY))
    if source in _NARROW and target is DType.FLOAT32:
        return _lower_dequantize(lowering, 1.0, 0)
    if from_integers and to_integers:
        types = {"from": plain(source), "to": plain(target)}
        return lower_runs(lowering, Formula("cast_plain", types, _count_cast(source, target)))
    if (source, target) in _BETWEEN_REALS:
        formula = _BETWEEN_REALS[source, target]
    elif from_integers and target is DType.FLOAT32:
        formula = Formula("cast_to_float32", {"type": plain(source)}, REAL + 19 * MIXED)
    elif source is DType.FLOAT32 and to_integers:
        formula = Formula("cast_from_float32", {"type": plain(target)}, 3 * REAL + 32 * MIXED)
    else:
        raise unsupported_types(lowering)
    return lower_row_to_row(lowering, formula)


def _count_cast(source: DType, target: DType) -> Counts:
    """For one element of cast_plain.c."""
    if target.size == 8:
        return 14 * MIXED
    # Both pointers into an int16 source step with their loads, which makes up for the masks.
    masks = 2 * SCALAR if source.size == 1 < target.size else NOTHING
    return 0.5 * (loads(2) + masks + 2 * STORE + 3 * SCALAR + BRANCH)


def _real_scale(tensor: Tensor) -> Parameters:
    return {"integers": integers(tensor), "scale": per_tensor(tensor)[0]}
