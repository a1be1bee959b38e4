"""Real numbers from complex ones."""

from snugfit.backends.cpu.common.formulas import Formula, unsupported_types
from snugfit.backends.cpu.elementwise.runs import lower_runs
from snugfit.backends.cpu.lowering import Lowering
from snugfit.cores.counts import LOAD, LOOP, REAL, REAL_DIVIDE, SCALAR, STORE, loads
from snugfit.ir.launch import Candidate
from snugfit.ir.operations.fourier import ComplexPart, Measure
from snugfit.ir.tensor import DType

_COPY = LOAD + STORE + SCALAR + LOOP
_POWER = loads(2) + 3 * REAL + STORE + 2 * SCALAR + LOOP
_FORMULAS = {
    Measure.REAL: Formula("complex_part", {"imaginary": 0}, _COPY),
    Measure.IMAGINARY: Formula("complex_part", {"imaginary": 1}, _COPY),
    Measure.MAGNITUDE: Formula("complex_magnitude", {}, _POWER + REAL_DIVIDE + 7 * SCALAR),
    Measure.POWER: Formula("complex_power", {}, _POWER),
}


def lower_complex_part(lowering: Lowering, operation: ComplexPart) -> list[Candidate]:
    if lowering.output.dtype is not DType.FLOAT32:
        raise unsupported_types(lowering)
    return lower_runs(lowering, _FORMULAS[operation.part])
