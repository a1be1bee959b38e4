"""Layers that keep their state in variable tensors."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.arguments import Rules, TfliteArguments, clamp
from snugfit.frontends.tflite.quantization import check_bias
from snugfit.frontends.tflite.rules.linear import bias_of, usual_sums, zero_bias
from snugfit.ir import operations as op
from snugfit.ir.tensor import Quantization, Shape, Tensor

# Positions among an LSTM's inputs. Gates are in the order of `Cell.LSTM`.
_WEIGHTS = (1, 4, 2, 3)
_RECURRENT_WEIGHTS = (5, 8, 6, 7)
_BIASES = (12, 15, 13, 14)
_HIDDEN_STATE, _CELL_STATE = 18, 19
_GATE_STEP = 2.0**-12  # of the sums that an integer cell's gates take
_VARIANTS = {
    "peepholes": (9, 10, 11),
    "a projection": (16, 17),
    "layer normalization": (20, 21, 22, 23),
}


def _sequence_lstm(args: TfliteArguments) -> None:
    options = args.options("UnidirectionalSequenceLSTMOptions")
    sequence = args.tensor(0, rank=3)
    for variant, positions in _VARIANTS.items():
        if any(map(args.has, positions)):
            raise NotUnderstoodError(variant)
    if not args.has(_WEIGHTS[0]):
        raise NotUnderstoodError("coupled input and forget gates")
    if options["diagonal_recurrent_tensors"]:
        raise NotUnderstoodError("diagonal recurrent weights")
    if options["fused_activation_function"] != "TANH":
        raise NotUnderstoodError("an activation other than tanh")

    units = args.tensor(_WEIGHTS[0], rank=2).shape[0]
    weights = _stacked(args, _WEIGHTS, (units, sequence.shape[2]))
    recurrent_weights = _stacked(args, _RECURRENT_WEIGHTS, (units, units))
    bias = _stacked(args, _BIASES, (units,))
    batch = sequence.shape[1 if options["time_major"] else 0]
    states = [_state(args, position, batch * units) for position in (_HIDDEN_STATE, _CELL_STATE)]
    check_bias(args.source, sequence, weights, bias, _GATE_STEP)
    if states[0].quantization != args.output.quantization:
        raise NotUnderstoodError("an output that is quantized unlike its hidden state")
    limit = options["cell_clip"] if options["cell_clip"] > 0 else math.inf
    lstm = op.Recurrent(op.Cell.LSTM, batch_first=not options["time_major"], cell_limit=limit)
    constants = (weights, recurrent_weights, bias, zero_bias(args, bias.count, bias.dtype))
    args.give(lstm, sequence, *constants, *states)


def _svdf(args: TfliteArguments) -> None:
    options = args.options("SVDFOptions")
    values, feature_weights, time_weights = (args.tensor(position, rank=2) for position in range(3))
    svdf = op.Svdf(options["rank"], clamp(options))
    batch, units = svdf.result_shape((values, feature_weights, time_weights))
    history = _state(args, 4, batch * time_weights.count)
    if time_weights.quantization and time_weights.quantization.per_channel:
        raise NotUnderstoodError(f"a scale per channel on {time_weights.describe()}")
    bias = bias_of(args, 3, units, (history, time_weights), usual_sums(values))
    args.give(svdf, values, feature_weights, time_weights, bias, history)


def _state(args: TfliteArguments, position: int, count: int) -> Tensor:
    state = args.tensor(position)
    args.require(
        state.variable and state.count == count,
        f"needs a variable of {count} elements as its state, not {state.describe()}",
    )
    return state


def _stacked(args: TfliteArguments, positions: Sequence[int], shape: Shape) -> Tensor:
    """The gates' constants as one, with a scale for each of its rows."""
    parts = [args.tensor(position) for position in positions]
    for part in parts:
        args.require(
            part.shape == shape and part.dtype is parts[0].dtype,
            f"needs {parts[0].dtype.value} {list(shape)} for each gate, not {part.describe()}",
        )
    args.require(
        len({part.quantization is None for part in parts}) == 1,
        f"has scales for only some of the gates, beside {parts[0].describe()}",
    )
    args.builder.budget.memory.spend(sum(part.size for part in parts), args.source)
    data = np.concatenate([args.constant(position) for position in positions])
    scales: list[float] = []
    zero_points: list[int] = []
    for each in filter(None, (part.quantization for part in parts)):
        if each.axis != 0:
            raise NotUnderstoodError("scales that are not per unit")
        repeats = shape[0] // len(each.scales)
        scales += each.scales * repeats
        zero_points += each.zero_points * repeats
    quantization = Quantization(tuple(scales), tuple(zero_points)) if scales else None
    return replace(parts[0], shape=data.shape, data=data, quantization=quantization)


RULES: Rules = {
    "SVDF": _svdf,
    "UNIDIRECTIONAL_SEQUENCE_LSTM": _sequence_lstm,
}
