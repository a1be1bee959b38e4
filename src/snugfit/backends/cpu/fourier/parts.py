"""Real numbers from complex ones."""

from snugfit.backends.cpu.common.formulas import Formula, unsupported_types
from snugfit.backends.cpu.common.lane_counts import LaneCounts, lanes_of
from snugfit.backends.cpu.elementwise.runs import lower_runs
from snugfit.backends.cpu.fourier.fft import GATHER, STORE_REAL
from snugfit.backends.cpu.lowering import Lowering
from snugfit.cores.counts import LOAD, LOOP, REAL, REAL_DIVIDE, SCALAR, STORE, VECTOR, loads
from snugfit.ir.launch import Candidate
from snugfit.ir.operations import ComplexPart, Measure
from snugfit.ir.tensor import DType

_COPY = LOAD + STORE + SCALAR + LOOP
_POWER = LaneCounts(
    loads(2) + 3 * REAL + STORE_REAL + 2 * SCALAR + LOOP, 2 * GATHER + 3 * VECTOR + LOOP
)
_MAGNITUDE = _POWER.single + REAL_DIVIDE + 7 * SCALAR


def lower_complex_part(lowering: Lowering, operation: ComplexPart) -> list[Candidate]:
    if lowering.output.dtype is not DType.FLOAT32:
        raise unsupported_types(lowering)
    core = lowering.core
    match operation.part:
        case Measure.POWER:
            formula = Formula("complex_power", {}, 1 / lanes_of(core) * _POWER.on(core))
        case Measure.MAGNITUDE:
            formula = Formula("complex_magnitude", {}, _MAGNITUDE)
        case part:
            formula = Formula("complex_part", {"imaginary": int(part is Measure.IMAGINARY)}, _COPY)
    return lower_runs(lowering, formula)
