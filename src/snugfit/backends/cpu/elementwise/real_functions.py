"""Functions of one float32 element: the Python side of function_float32.h."""

from snugfit.backends.cpu.common.exponential import EXP, LOGISTIC, TANH
from snugfit.backends.cpu.common.formulas import Formula
from snugfit.backends.cpu.common.lane_counts import LaneCounts
from snugfit.backends.cpu.elementwise.runs import count_run, limit_run, lower_runs
from snugfit.backends.cpu.lowering import Lowering
from snugfit.cores.counts import EXPONENTIAL, MIXED, NOTHING, REAL, REAL_DIVIDE, SCALAR, VECTOR
from snugfit.ir.launch import Candidate
from snugfit.ir.operations import Unary, UnaryFunction

_SPILLS = LaneCounts(NOTHING, 3.5 * VECTOR)  # for the constants that find no vector register
_LOG_ODDS = LaneCounts(14 * REAL + 19 * SCALAR, 11 * VECTOR) + _SPILLS
# A formula, and the elements in a turn of a core without vectors.
_BY_VECTORS = {
    UnaryFunction.ABS: (LaneCounts(SCALAR, VECTOR), 4),
    UnaryFunction.NEGATE: (LaneCounts(SCALAR, VECTOR), 4),
    UnaryFunction.SQUARE: (LaneCounts(REAL, VECTOR), 4),
    UnaryFunction.LEAKY_RELU: (LaneCounts(1.5 * REAL + 3 * SCALAR, 3.5 * VECTOR), 4),
    UnaryFunction.HARD_SWISH: (LaneCounts(5 * REAL + 7 * SCALAR, 5 * VECTOR), 2),
    UnaryFunction.EXP: (EXP + LaneCounts(3 * SCALAR, VECTOR), 1),
    UnaryFunction.LOGISTIC: (LOGISTIC + _SPILLS, 1),
    UnaryFunction.TANH: (TANH + _SPILLS, 1),
    UnaryFunction.LOG: (LaneCounts(18 * REAL + 19 * SCALAR, 23 * VECTOR), 1),
    UnaryFunction.RSQRT: (LaneCounts(2 * REAL_DIVIDE + 3 * MIXED, 19 * VECTOR), 1),
    UnaryFunction.SOFTPLUS: (EXP + LaneCounts(17 * REAL + 20 * SCALAR, 15 * VECTOR), 1),
    UnaryFunction.ERF: (TANH + _LOG_ODDS + LaneCounts(2 * REAL, 2 * VECTOR), 1),
    UnaryFunction.GELU: (LOGISTIC + _LOG_ODDS + LaneCounts(REAL, VECTOR), 1),
    UnaryFunction.GELU_TANH: (
        LOGISTIC + LaneCounts(5 * REAL + 4 * SCALAR, 4 * VECTOR) + _SPILLS,
        1,
    ),
    # Plain C takes the exponential only for the negative half.
    UnaryFunction.ELU: (
        LaneCounts(0.5 * EXP.single + 3 * REAL + 3 * MIXED, EXP.vector + 14 * VECTOR),
        1,
    ),
}
_ONE_BY_ONE = {
    UnaryFunction.SIGN: 2 * REAL + 6 * MIXED,
    **dict.fromkeys((UnaryFunction.FLOOR, UnaryFunction.CEIL, UnaryFunction.ROUND), 15 * MIXED),
    **dict.fromkeys((UnaryFunction.SIN, UnaryFunction.COS), EXPONENTIAL),
    UnaryFunction.SQRT: REAL_DIVIDE + 3 * MIXED,
}


def lower_real(lowering: Lowering, unary: Unary) -> list[Candidate]:
    function = unary.function
    limits, counts = limit_run(lowering, unary.clamp, always=function is UnaryFunction.IDENTITY)
    if function in _BY_VECTORS:
        counts += count_run(lowering, *_BY_VECTORS[function])
    elif function in _ONE_BY_ONE:
        counts += _ONE_BY_ONE[function] + 5 * MIXED
    parameters = {"alpha": float(unary.alpha), "limits": limits}
    return lower_runs(lowering, Formula(f"{function.value}_float32", parameters, counts))
