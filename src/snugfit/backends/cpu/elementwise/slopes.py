"""Functions of quantized integers that are one line above zero and another below."""

import numpy as np

from snugfit.backends.cpu.common.formats import factor, integers
from snugfit.backends.cpu.common.formulas import Formula, Parameters, row_length
from snugfit.backends.cpu.common.quantization import quantize_multiplier
from snugfit.backends.cpu.elementwise.tables import every_step
from snugfit.backends.cpu.lowering import Lowering
from snugfit.cores.counts import LONG_MULTIPLY, MIXED
from snugfit.ir.fixed_point import Multiplier, requantize
from snugfit.ir.operations import Clamp
from snugfit.ir.tensor import Array, Tensor


def sloped(
    lowering: Lowering, above: float, below: float, clamp: Clamp, *, negates_below: bool = False
) -> Formula:
    """The slopes are in steps of the output for each step of the input.

    To negate a rounded result is not to round by a negative slope: halves go the other way.
    """
    source, output = lowering.input, lowering.output
    upper, lower = _signed_multiplier(above), _signed_multiplier(below)
    parameters: Parameters = {
        "from": integers(source),
        "to": integers(output, clamp),
        "count": row_length(output),
        "above": factor(upper),
        "below": factor(lower),
        "negates_below": int(negates_below),
    }
    return Formula("convert_integers", parameters, LONG_MULTIPLY + 52 * MIXED)


def tabulate_slopes(source: Tensor, above: float, below: float, *, negates_below: bool) -> Array:
    """What `sloped` gives before its clamp, for the steps of `every_step`."""
    steps, sign = every_step(source), -1 if negates_below else 1
    upper, lower = (requantize(steps, _signed_multiplier(slope)) for slope in (above, below))
    return np.where(steps < 0, sign * lower, upper)


def _signed_multiplier(real: float) -> Multiplier:
    value, shift = quantize_multiplier(abs(real))
    return Multiplier(-value if real < 0 else value, shift)
