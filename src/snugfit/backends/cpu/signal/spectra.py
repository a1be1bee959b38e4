"""Operations on one spectrum, from its bins' energies to the logarithms of its channels."""

from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.cores import Feature
from snugfit.cores.counts import (
    BRANCH,
    CHAINED_LOAD,
    DIVIDE,
    LOAD,
    LOAD_USE,
    LONG_MULTIPLY,
    LOOP,
    MIXED,
    MULTIPLY,
    SCALAR,
    STORE,
    loads,
)
from snugfit.ir import operations as op
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Candidate, Parameter, Work

_BAND = np.dtype([("start", "u2"), ("count", "u2"), ("total", "i4")])  # snugfit_filter_band
_LOG_SEGMENTS = 128
_TURN = SCALAR + BRANCH  # ends a loop that has branches within it


def lower_energy(lowering: Lowering, operation: op.Energy) -> list[Candidate]:
    source, output, count = lowering.input, lowering.output, operation.end - operation.start
    products = 1 if lowering.core.has(Feature.SIMD32) else 2
    each = products * (CHAINED_LOAD + MULTIPLY) + STORE + 0.25 * (LOAD + 2 * SCALAR + LOOP)
    work = Work(40 * MIXED + count * each + (output.count - count) * (STORE + SCALAR))
    parameters = {"bins": output.count, "start": operation.start, "end": operation.end}
    in_place = ["input"] if source.size == output.size else []
    function = kernel("bin_energies", parameters, work, in_place=in_place)
    return lowering.run(function, *lowering.whole_operands())


def lower_filter_bank(lowering: Lowering, _: op.FilterBank) -> list[Candidate]:
    energies, bands, weights = lowering.operator.inputs
    assert bands.data is not None
    assert weights.data is not None
    table = np.zeros(len(bands.data), _BAND)
    table["start"], table["count"] = bands.data.T
    parts = np.split(weights.data, np.cumsum(bands.data[:, 1]))[:-1]
    ending, beginning = np.transpose([part.sum(axis=0, dtype=np.int64) for part in parts])
    table["total"][:-1] = beginning[:-1] + ending[1:]
    # SNUGFIT_THUMB1 makes each product from two short ones.
    product = (
        LONG_MULTIPLY if lowering.core.instruction_set.registers > 8 else 2 * MULTIPLY + 14 * SCALAR
    )
    each = loads(2) + LOAD + 2 * (product + LOAD_USE) + 2 * SCALAR + LOOP
    work = Work(20 * MIXED + len(table) * 22 * MIXED + int(table["count"].sum()) * each)
    return lowering.run(
        kernel("filter_bank", {"channels": len(table) - 1}, work),
        lowering.operand("input", energies, Access.READ),
        lowering.constant("bands", table),
        lowering.operand("weights", weights, Access.READ),
        lowering.operand("output", lowering.output, Access.WRITE),
    )


def lower_rounded_root(lowering: Lowering, _: op.RoundedRoot) -> list[Candidate]:
    count = lowering.input.count
    work = Work(
        20 * MIXED
        + count
        * (3 * DIVIDE + LONG_MULTIPLY + loads(2) + 2 * MULTIPLY + 40 * SCALAR + STORE + _TURN)
    )
    return lowering.run(kernel("rounded_root", {"count": count}, work), *lowering.whole_operands())


def lower_spectral_subtraction(
    lowering: Lowering, operation: op.SpectralSubtraction
) -> list[Candidate]:
    count = lowering.input.count
    parameters: dict[str, Parameter] = {
        "count": count,
        "fresh": operation.fresh,
        "old": operation.old,
        "floor": operation.floor,
        "share_bits": operation.share_bits,
        "noise_bits": operation.noise_bits,
        "clamps": int(operation.clamps),
    }
    # As GCC specializes it: a front end has one. With several, each takes half as long again.
    each = loads(4) + 3 * LONG_MULTIPLY + 17 * SCALAR + 3 * STORE + _TURN
    function = kernel("subtract_noise", parameters, Work(20 * MIXED + count * each))
    return lowering.run(function, *lowering.whole_operands())


def lower_gain_control(lowering: Lowering, operation: op.GainControl) -> list[Candidate]:
    channels, noise, curve = lowering.operator.inputs
    each = (
        2 * LOAD
        + loads(3)
        + 3 * MULTIPLY
        + LONG_MULTIPLY
        + 22 * SCALAR
        + STORE
        + _TURN
        + 3 * LOAD_USE
    )
    parameters = {"count": channels.count, "shift": operation.shift}
    work = Work(20 * MIXED + channels.count * each)
    return lowering.run(
        kernel("control_gain", parameters, work, in_place=["input", "noise"]),
        lowering.operand("input", channels, Access.READ),
        lowering.operand("noise", noise, Access.READ),
        lowering.operand("curve", curve, Access.READ),
        lowering.operand("output", lowering.output, Access.WRITE),
    )


def lower_fixed_logarithm(lowering: Lowering, operation: op.FixedLogarithm) -> list[Candidate]:
    count, steps = lowering.input.count, np.linspace(0, 1, _LOG_SEGMENTS + 1)
    bulges = np.rint(2**16 * (np.log2(1 + steps) - steps)).astype(np.uint16)
    each = LOAD + loads(2) + 4 * MULTIPLY + 21 * SCALAR + STORE + _TURN + 3 * LOAD_USE
    parameters = {"count": count, "shift": operation.shift, "scale": operation.scale}
    source, output = lowering.whole_operands()
    return lowering.run(
        kernel("fixed_logarithm", parameters, Work(20 * MIXED + count * each)),
        source,
        replace(lowering.constant("bulges", bulges), passes=2 * count / len(bulges)),
        output,
    )
