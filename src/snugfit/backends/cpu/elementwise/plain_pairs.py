"""Arithmetic and comparisons of plain integers: chooses the kernel, and counts its loops."""

from snugfit.backends.cpu.common.formats import plain_limits
from snugfit.backends.cpu.common.formulas import Formula, unsupported_types
from snugfit.backends.cpu.elementwise.pairs import COMPARISONS, Pair, may_be_zero, naming
from snugfit.cores.counts import (
    BRANCH,
    DIVIDE,
    LOAD,
    LONG_MULTIPLY,
    LOOP,
    MIXED,
    MULTIPLY,
    SCALAR,
    STORE,
    Counts,
    loads,
)
from snugfit.ir.launch import Candidate
from snugfit.ir.operations import Arithmetic, Elementwise
from snugfit.ir.tensor import DType

_EXTREMES = (Arithmetic.MAXIMUM, Arithmetic.MINIMUM)
_FLOOR_DIVISIONS = (Arithmetic.FLOOR_DIVIDE, Arithmetic.FLOOR_MODULO)
_DIVISIONS = (Arithmetic.DIVIDE, Arithmetic.POWER, *_FLOOR_DIVISIONS)

# Each formula for one element: of up to 32 bits, and of 64.
_FORMULAS = {
    **dict.fromkeys((Arithmetic.ADD, Arithmetic.SUBTRACT), (SCALAR, 8 * MIXED)),
    Arithmetic.MULTIPLY: (MULTIPLY, LONG_MULTIPLY + 8 * MIXED),
    **dict.fromkeys(_EXTREMES, (2 * SCALAR, 11 * MIXED)),
    Arithmetic.SQUARED_DIFFERENCE: (SCALAR + MULTIPLY, LONG_MULTIPLY + 9 * MIXED),
    Arithmetic.PRELU: (SCALAR + MULTIPLY, 0.5 * LONG_MULTIPLY + 11 * MIXED),
    **dict.fromkeys(COMPARISONS, (7 * SCALAR, 13 * MIXED)),
    Arithmetic.DIVIDE: (DIVIDE + 3 * SCALAR, 2 * DIVIDE + 100 * MIXED),
    **dict.fromkeys(_FLOOR_DIVISIONS, (DIVIDE + 8 * MIXED, 2 * DIVIDE + 117 * MIXED)),
    # For an exponent of two bits.
    Arithmetic.POWER: (3 * MULTIPLY + 10 * MIXED, 3 * LONG_MULTIPLY + 28 * MIXED),
}
_PLAIN_TURN = loads(4) + 2 * STORE + 5 * SCALAR + BRANCH  # of SNUGFIT_PLAIN_LOOP
_FALLIBLE_TURN = loads(2) + STORE + 4 * SCALAR + BRANCH  # of SNUGFIT_FALLIBLE_LOOP
_BOUND = (LOAD + 2 * SCALAR + STORE + LOOP, 10 * MIXED)  # of SNUGFIT_BOUND_PLAIN


def lower_plain_pair(pair: Pair, operation: Elementwise) -> Candidate:
    arithmetic, dtype = operation.arithmetic, pair.left.dtype
    if dtype is DType.BOOL:
        if arithmetic not in (*_EXTREMES, *COMPARISONS):
            raise unsupported_types(pair.lowering)
        dtype = DType.UINT8
    limits = plain_limits(operation.clamp, pair.output.dtype)
    assert isinstance(limits, dict)
    bounds, length = len(limits.keys() & {"low", "high"}), pair.nest.line.count
    divides = arithmetic in _DIVISIONS
    divisor = pair.left if arithmetic is Arithmetic.POWER else pair.right
    formula = Formula(
        f"{'divide' if divides else 'arithmetic'}_plain_{dtype.value}",
        naming(arithmetic) | {"limits": limits},
        1 / length * _count_line(arithmetic, dtype, length, bounds),
        fallible=divides and may_be_zero(divisor),
    )
    return Candidate((pair.launch(formula),))


def _count_line(arithmetic: Arithmetic, dtype: DType, length: int, bounds: int) -> Counts:
    wide = dtype.size == 8
    formula = _FORMULAS[arithmetic][wide]
    if arithmetic in _DIVISIONS:
        loop = length * (formula + _FALLIBLE_TURN)
    else:
        loop = (length + 1) // 2 * (2 * formula + _PLAIN_TURN)
    return 16 * MIXED + loop + bounds * length * _BOUND[wide]
