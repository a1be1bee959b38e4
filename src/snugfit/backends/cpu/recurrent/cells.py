"""LSTM, GRU and plain recurrent layers. Gates are made a block of units at a time."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from snugfit.backends.cpu.common.exponential import LOGISTIC, TANH
from snugfit.backends.cpu.common.lane_counts import LaneCounts, lanes_of
from snugfit.backends.cpu.common.moves import count_move
from snugfit.backends.cpu.common.quantization import per_tensor, quantize_multiplier
from snugfit.backends.cpu.common.sigmoid import sigmoid_table
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, as_general, rows_of
from snugfit.backends.cpu.movement.copies import copy_whole
from snugfit.backends.cpu.recurrent.blocks import UNITS, block_weighting
from snugfit.backends.cpu.weighted.general.products import CALL
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.cores.counts import DIVIDE, LONG_MULTIPLY, MIXED, REAL, VECTOR
from snugfit.ir.approximations import is_near_power_of_two
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.operations import Cell, Recurrent
from snugfit.ir.rescaling import needs_rescaling
from snugfit.ir.tensor import DType, Quantization, Tensor

_GATES = {Cell.PLAIN: 1, Cell.GRU: 3, Cell.LSTM: 4}
_SUM_BITS = 12  # fractional bits of an integer gate's sum
_GATE_BITS = 15  # and of its activation
_INTEGER_ACTIVATIONS = LaneCounts(2 * LONG_MULTIPLY + 175 * MIXED, 130 * VECTOR + 70 * MIXED)


class _Cell(NamedTuple):
    """What a kernel needs beside its weights and the hidden state."""

    stem: str
    parameters: dict[str, Parameter]
    sums: Tensor  # has the type of a gate's weighted sum
    operands: tuple[Operand, ...]
    activations: LaneCounts


def lower_recurrent(lowering: Lowering, operation: Recurrent) -> list[Candidate]:
    sequence, weights, recurrent_weights, bias, recurrent_bias, *first_states = (
        lowering.operator.inputs
    )
    result, *last_states = lowering.operator.outputs
    states = last_states or first_states
    if result.dtype is not sequence.dtype or states[0].dtype is not sequence.dtype:
        raise UnsupportedError("an input, a hidden state and an output of different types")
    if needs_rescaling(states[0], result):
        raise UnsupportedError("an output quantized unlike the hidden state")
    if sequence.dtype is DType.FLOAT32:
        cell = _real_cell(lowering, operation, states)
    else:
        cell = _integer_cell(lowering, operation, states)
    gates = WeightedLayer(sequence, weights, bias, cell.sums)
    direct = block_weighting(lowering, gates, "direct_", _GATES[operation.cell])
    recurrent_gates = WeightedLayer(states[0], recurrent_weights, recurrent_bias, cell.sums)
    recurrent = block_weighting(lowering, recurrent_gates, "recurrent_", _GATES[operation.cell])

    steps, batch, depth = sequence.shape
    if operation.batch_first:
        steps, batch = batch, steps
    units = recurrent_weights.shape[1]
    # Steps are rows where they come in order and each lies in one piece. Otherwise all is one row.
    apart = operation.batch_first and batch > 1
    height = 1 if operation.reverse or apart else steps
    step_stride = 1 if apart else batch
    parameters = cell.parameters | {
        "sequence": {
            "steps": steps // height,
            "batch": batch,
            "first": (steps - 1) * step_stride if operation.reverse else 0,
            "step_stride": -step_stride if operation.reverse else step_stride,
            "batch_stride": steps if apart else 1,
            "depth": depth,
            "units": units,
        },
        "direct": direct.table,
        "recurrent": recurrent.table,
    }
    turns = steps * batch
    core = lowering.core
    sums = _GATES[operation.cell] * (direct.count_gate(units) + recurrent.count_gate(units))
    activations = -(-units // lanes_of(core)) * cell.activations.on(core)
    turn = 3 * DIVIDE + 70 * MIXED + count_move(core, states[0].size // batch)
    turn += -(-units // UNITS) * (30 + 50 * _GATES[operation.cell]) * MIXED + sums + activations
    work = Work(CALL, turns / height * turn)
    launch = lowering.launch(
        kernel(cell.stem, parameters, work, ascending=True),
        lowering.operand("input", sequence, Access.READ, rows_of(sequence, height)),
        *direct.operands(passes=turns),
        *recurrent.operands(passes=turns),
        lowering.operand("hidden", states[0], Access.UPDATE),
        *cell.operands,
        lowering.operand("output", result, Access.WRITE, rows_of(result, height)),
        height=height,
    )
    starts = zip(first_states, last_states, strict=False)
    candidate = Candidate((launch,), tuple(copy_whole(lowering, *pair) for pair in starts))
    return [as_general(candidate, direct.why_general or recurrent.why_general)]


def _real_cell(lowering: Lowering, operation: Recurrent, states: Sequence[Tensor]) -> _Cell:
    reset_first = operation.cell is Cell.GRU and not operation.linear_before_reset
    if operation.cell is not Cell.LSTM:
        units = lowering.operator.inputs[2].shape[1]
        memory = lowering.scratch("memory", DType.FLOAT32.size * (units if reset_first else 1))
    elif states[1].dtype is DType.FLOAT32:
        memory = lowering.operand("memory", states[1], Access.UPDATE)
    else:
        raise UnsupportedError(f"float32 input and {states[1].dtype.value} cell state")
    parameters: dict[str, Parameter] = {
        "gates": _GATES[operation.cell],
        "reset_first": int(reset_first),
        "cell_limit": float(operation.cell_limit),
    }
    gates = _GATES[operation.cell]
    functions = (gates - 1) * [LOGISTIC] + (2 if operation.cell is Cell.LSTM else 1) * [TANH]
    around = LaneCounts(gates * (2.5 * REAL + 7 * MIXED), gates * (5 * VECTOR + 7 * MIXED))
    activations = sum(functions, around)
    return _Cell("recurrent_float32", parameters, states[0], (memory,), activations)


def _tanh_scaling(scale: float, shift: int) -> dict[str, Parameter]:
    """From the cell state to tanh's steps. `shift` is that for the nearest power of two."""
    if is_near_power_of_two(scale):
        return {"tanh_multiplier": 3 << max(shift, 0), "tanh_shift": max(-shift, 0)}
    extra = _SUM_BITS + 1 - shift  # which gives the multiplier 15 bits or so
    return {"tanh_multiplier": round(3 * scale * 2 ** (_SUM_BITS + extra)), "tanh_shift": extra}


def _integer_cell(lowering: Lowering, operation: Recurrent, states: Sequence[Tensor]) -> _Cell:
    if operation.cell is not Cell.LSTM or states[0].dtype not in (DType.INT8, DType.INT16):
        raise UnsupportedError(f"{states[0].dtype.value} input")
    hidden, memory = states
    if memory.dtype is not DType.INT16:
        raise UnsupportedError(f"{hidden.dtype.value} input and {memory.dtype.value} cell state")
    (hidden_scale, zero), (scale, _) = per_tensor(hidden), per_tensor(memory)
    if memory.zero:
        raise UnsupportedError(f"a zero point other than 0 on {memory.describe()}")
    shift = _SUM_BITS + round(math.log2(scale))
    if abs(shift) > _SUM_BITS:
        raise UnsupportedError(f"a cell state whose scale, {scale:g}, is not from 2^-24 to 1")
    limit = int(min(operation.cell_limit / scale, 2**15 - 1))
    half_range = 2 ** (8 * hidden.dtype.size - 1)
    product_scale = 2.0 ** (-2 * _GATE_BITS)
    parameters: dict[str, Parameter] = {
        "added": list(quantize_multiplier(product_scale / scale)),
        "shown": list(quantize_multiplier(product_scale / hidden_scale)),
        "cell_low": -(2**15) if math.isinf(operation.cell_limit) else -limit,
        "cell_high": limit,
        **_tanh_scaling(scale, shift),
        "hidden": {"zero_point": zero, "low": -half_range - zero, "high": half_range - 1 - zero},
    }
    sums = Tensor("gate", (1,), DType.INT16, Quantization((2.0**-_SUM_BITS,), (0,)))
    gates, table = _GATES[Cell.LSTM], sigmoid_table()
    # Each gate and the cell state are looked up between two entries.
    passes = 2 * (gates + 1) * lowering.operator.outputs[0].count / len(table)
    operands = (
        lowering.operand("memory", memory, Access.UPDATE),
        replace(lowering.constant("sigmoid", table), passes=passes),
    )
    return _Cell(f"lstm_{hidden.dtype.value}", parameters, sums, operands, _INTEGER_ACTIVATIONS)
