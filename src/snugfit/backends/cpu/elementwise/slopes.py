"""Functions of quantized integers that are one line above zero and another below."""

import numpy as np

from snugfit.backends.cpu.common.formats import factor, integers
from snugfit.backends.cpu.common.formulas import Formula, Parameters, lower_row_to_row, row_length
from snugfit.backends.cpu.common.quantization import clamp_bounds, quantize_multiplier
from snugfit.backends.cpu.elementwise.gains import (
    AMPLIFY_ANY,
    EXTREME_FACTOR,
    LEAK,
    OFFSET,
    any_gain,
)
from snugfit.backends.cpu.elementwise.runs import count_steps, lower_runs
from snugfit.backends.cpu.elementwise.tables import every_step
from snugfit.backends.cpu.lowering import Lowering, as_general
from snugfit.cores.counts import LONG_MULTIPLY, MIXED
from snugfit.ir.fixed_point import Multiplier, requantize
from snugfit.ir.launch import Candidate
from snugfit.ir.operations import Clamp
from snugfit.ir.rescaling import most_steps
from snugfit.ir.tensor import Array, DType, Tensor


def lower_slopes(
    lowering: Lowering, above: float, below: float, clamp: Clamp, *, negates_below: bool = False
) -> list[Candidate]:
    """The slopes are in steps of the output for each step of the input.

    To negate a rounded result is not to round by a negative slope: halves go the other way.
    """
    source, output = lowering.input, lowering.output
    upper, lower = _signed_multiplier(above), _signed_multiplier(below)
    if not negates_below and (formula := _by_gains(lowering, upper, lower, clamp)):
        return lower_runs(lowering, formula)
    parameters: Parameters = {
        "from": integers(source),
        "to": integers(output, clamp),
        "count": row_length(output),
        "above": factor(upper),
        "below": factor(lower),
        "negates_below": int(negates_below),
    }
    formula = Formula("convert_integers", parameters, LONG_MULTIPLY + 52 * MIXED)
    why = _why_general(source, output, negates_below=negates_below)
    return [as_general(each, why) for each in lower_row_to_row(lowering, formula)]


def _why_general(source: Tensor, output: Tensor, *, negates_below: bool) -> str:
    if negates_below:
        return "its slope below zero is negative"
    if not _has_runs(source, output):
        return f"it turns {source.dtype.value} into {output.dtype.value}"
    return EXTREME_FACTOR


def _has_runs(source: Tensor, output: Tensor) -> bool:
    return {source.dtype, output.dtype} in ({DType.INT16}, {DType.INT8, DType.INT16})


def _by_gains(
    lowering: Lowering, upper: Multiplier, lower: Multiplier, clamp: Clamp
) -> Formula | None:
    source, output = lowering.input, lowering.output
    low, high = clamp_bounds(clamp, output)
    above, below = (any_gain(each, most_steps(source), output.zero) for each in (upper, lower))
    if not (above and below and _has_runs(source, output)):
        return None
    shared: Parameters = {"zero": source.zero, "low": low, "high": high}
    if above == below:
        name = f"rescale_{source.dtype.value}_to_{output.dtype.value}"
        counts = count_steps(lowering, OFFSET + AMPLIFY_ANY, (low, high), 4)
        return Formula(name, shared | {"gain": above}, counts)
    assert source.dtype is output.dtype, "a conversion has one slope"
    counts = count_steps(lowering, OFFSET + LEAK, (low, high), 2)
    return Formula("leak_int16", shared | {"above": above, "below": below}, counts)


def tabulate_slopes(source: Tensor, above: float, below: float, *, negates_below: bool) -> Array:
    """What `lower_slopes` gives before its clamp, for the steps of `every_step`."""
    steps, sign = every_step(source), -1 if negates_below else 1
    upper, lower = (requantize(steps, _signed_multiplier(slope)) for slope in (above, below))
    return np.where(steps < 0, sign * lower, upper)


def _signed_multiplier(real: float) -> Multiplier:
    value, shift = quantize_multiplier(abs(real))
    return Multiplier(-value if real < 0 else value, shift)
