"""Operators that compute each element from the elements at the same index."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from snugfit.backends.cpu import fixed_point
from snugfit.backends.cpu.blending import FRACTION_BITS, Term, find_blend
from snugfit.backends.cpu.families import Family
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, rows_of
from snugfit.backends.cpu.nests import Nest, axes_of, coalesce, pitched, split_rows, strides
from snugfit.backends.cpu.quantization import clamp_bounds, per_tensor, quantize_multiplier
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.launch import Kernel, Parameter, Task
from snugfit.ir.operations import Arithmetic, Convert, Elementwise
from snugfit.ir.tensor import DType, Shape, Tensor

# The order of snugfit_integer_type.
_INTEGER_TYPES = (DType.INT8, DType.UINT8, DType.INT16)


class Formula(NamedTuple):
    """A kernel, the constants of its arithmetic, and its estimated instructions an element."""

    kernel: str  # its file's stem
    parameters: dict[str, Parameter]
    cost: float
    tables: tuple[Operand, ...] = ()


def lower_elementwise(lowering: Lowering, operation: Elementwise) -> Task:
    operator = lowering.operator
    output = operator.output
    inputs = operator.inputs
    types = {tensor.dtype for tensor in (*inputs, output)}
    if types not in ({DType.INT8}, {DType.FLOAT32}):
        raise unsupported_types(lowering)
    axes = axes_of(output.shape, *(_broadcast(tensor, output.shape) for tensor in inputs))
    row, inner = split_rows(axes, output)
    nest = Nest.over(coalesce(inner))

    if output.dtype is DType.FLOAT32:
        formula = _arithmetic_float32(operation)
    else:
        formula = _arithmetic_int8(lowering, operation, nest.line.steps == (1, 1))

    parameters = formula.parameters | {"nest": nest.table()}
    operands = []
    for name, tensor, step in zip(("left", "right"), inputs, row.steps, strict=True):
        by_rows = tensor.height == output.height and (step > 0 or output.height == 1)
        rows = rows_of(tensor) if by_rows else None
        operands.append(lowering.operand(name, tensor, Access.READ, rows))
        if rows is None:
            parameters[name] = pitched(output.height, step * tensor.dtype.size)
    in_place = [
        operand.name
        for operand, tensor in zip(operands, inputs, strict=True)
        if tensor.count == output.count and operand.rows is not None
    ]
    formula = formula._replace(parameters=parameters)
    return _task(lowering, formula, operands, in_place, nest.overhead)


def lower_convert(lowering: Lowering, _: Convert) -> Task:
    source, output = lowering.operator.inputs[0], lowering.operator.output
    if source.dtype is DType.FLOAT32 and output.dtype in _INTEGER_TYPES:
        formula = Formula("quantize", _real_scale(output), 28)
    elif source.dtype in _INTEGER_TYPES and output.dtype is DType.FLOAT32:
        formula = Formula("dequantize", _real_scale(source), 8)
    elif source.dtype in _INTEGER_TYPES and output.dtype in _INTEGER_TYPES:
        formula = _requantize(lowering, source, output)
    else:
        raise unsupported_types(lowering)
    return lower_row_to_row(lowering, formula)


def lower_row_to_row(lowering: Lowering, formula: Formula) -> Task:
    """For a kernel of one input, of the output's shape, that may overwrite what it has read."""
    source, output = lowering.operator.inputs[0], lowering.operator.output
    operand = lowering.operand("input", source, Access.READ, rows_of(source))
    return _task(lowering, formula, [operand], ["input"] if source.size == output.size else [])


def unsupported_types(lowering: Lowering) -> UnsupportedError:
    operator = lowering.operator
    inputs = " and ".join(dict.fromkeys(tensor.dtype.value for tensor in operator.inputs))
    return UnsupportedError(f"{inputs} input and {operator.output.dtype.value} output")


def _task(
    lowering: Lowering,
    formula: Formula,
    inputs: Sequence[Operand],
    in_place: Sequence[str],
    overhead: int = 0,
) -> Task:
    output = lowering.operator.output
    row_cost = 25 + overhead + formula.cost * output.count / output.height
    kernel = Kernel(
        f"snugfit_{formula.kernel}",
        f"{formula.kernel}.c",
        formula.parameters,
        cost=lambda rows: 30 + rows * row_cost,
        in_place=tuple(in_place),
    )
    result = lowering.operand("output", output, Access.WRITE, rows_of(output))
    launch = lowering.launch(kernel, *inputs, *formula.tables, result, height=output.height)
    return Task(lowering.operator, (launch,))


def _broadcast(tensor: Tensor, shape: Shape) -> list[int]:
    """The tensor's step, in elements, along each axis of the shape that it is broadcast to."""
    padded = (1,) * (len(shape) - len(tensor.shape)) + tensor.shape
    return [step if count > 1 else 0 for count, step in zip(padded, strides(padded), strict=True)]


def _arithmetic_float32(operation: Elementwise) -> Formula:
    parameters: dict[str, Parameter] = {
        "multiply": int(operation.arithmetic is Arithmetic.MULTIPLY),
        "low": float(operation.clamp.low),
        "high": float(operation.clamp.high),
    }
    return Formula("arithmetic_float32", parameters, 18)


def _arithmetic_int8(lowering: Lowering, operation: Elementwise, contiguous: bool) -> Formula:
    output = lowering.operator.output
    (left_scale, left_zero), (right_scale, right_zero) = map(per_tensor, lowering.operator.inputs)
    output_scale, output_zero = per_tensor(output)
    low, high = clamp_bounds(operation.clamp, output)
    parameters: dict[str, Parameter] = {"low": low, "high": high}
    multiply = operation.arithmetic is Arithmetic.MULTIPLY
    vectors = contiguous and lowering.family is Family.HELIUM
    unit = 2 * max(left_scale, right_scale)
    step = left_scale * right_scale if multiply else unit / 2**FRACTION_BITS
    left = Term(left_zero, quantize_multiplier(left_scale / unit))
    right = Term(right_zero, quantize_multiplier(right_scale / unit))
    result = Term(output_zero, quantize_multiplier(step / output_scale))

    if not multiply:
        if result.multiplier.shift > 0:
            raise UnsupportedError(f"an input scale {unit / 2 / output_scale:g} times the output's")
        if blend := find_blend(left, right, result, low, high):
            saturates = contiguous and lowering.family is Family.DSP and (low, high) == (-128, 127)
            cost = 2.3 if vectors else 9 if saturates else 16
            return Formula("blend_int8", parameters | asdict(blend), cost)

    parameters["multiply"] = int(multiply)
    for name, term in (("left_term", left), ("right_term", right), ("result", result)):
        value, shift = term.multiplier
        parameters[name] = {"zero": term.zero, "multiplier": value, "shift": shift}
    return Formula("arithmetic_int8", parameters, (4 if vectors else 40) if multiply else 80)


def _requantize(lowering: Lowering, source: Tensor, output: Tensor) -> Formula:
    (source_scale, source_zero), (output_scale, output_zero) = map(per_tensor, (source, output))
    multiplier = quantize_multiplier(source_scale / output_scale)
    if source.dtype.size == output.dtype.size == 1:
        stored = np.arange(256, dtype=np.uint8).view(source.dtype.numpy).astype(np.int64)
        limits = np.iinfo(output.dtype.numpy)
        results = fixed_point.requantize(stored - source_zero, multiplier) + output_zero
        table = results.clip(limits.min, limits.max).astype(output.dtype.numpy)
        return Formula("look_up", {}, 4, (lowering.constant("table", table, 1),))
    parameters: dict[str, Parameter] = {
        "from": _integers(source),
        "to": _integers(output),
        "count": output.count // output.height,
        "multiplier": multiplier.value,
        "shift": multiplier.shift,
    }
    return Formula("convert_integers", parameters, 17)


def _real_scale(tensor: Tensor) -> dict[str, Parameter]:
    return {"integers": _integers(tensor), "scale": per_tensor(tensor)[0]}


def _integers(tensor: Tensor) -> Parameter:
    limits = np.iinfo(tensor.dtype.numpy)
    return {
        "type": _INTEGER_TYPES.index(tensor.dtype),
        "zero": per_tensor(tensor)[1],
        "low": limits.min,
        "high": limits.max,
    }
