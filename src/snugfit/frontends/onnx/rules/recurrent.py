"""RNN, GRU and LSTM, one `Recurrent` for each direction."""

from functools import partial

import numpy as np

from snugfit.frontends import limits
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.onnx.arguments import OnnxArguments, Rule
from snugfit.ir.graph import Operator
from snugfit.ir.operations import Cell, Recurrent
from snugfit.ir.tensor import Shape, Tensor

_GATES = {Cell.PLAIN: 1, Cell.GRU: 3, Cell.LSTM: 4}
_ACTIVATIONS = {
    Cell.PLAIN: ["tanh"],
    Cell.GRU: ["sigmoid", "tanh"],
    Cell.LSTM: ["sigmoid", "tanh", "tanh"],
}
_DIRECTIONS = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}
_LENGTHS, _FIRST_STATE, _PEEPHOLES = 4, 5, 7  # among the inputs


def _check_options(args: OnnxArguments, cell: Cell, steps: int, directions: int) -> None:
    usual = _ACTIVATIONS[cell] * directions
    names = args.attributes.texts("activations", usual)
    if [name.lower() for name in names][: len(usual)] != usual:
        raise NotUnderstoodError("activations other than the default")
    args.attributes.ignore("activation_alpha", "activation_beta")
    args.attributes.expect("input_forget", 0)
    if args.has(_LENGTHS) and np.any(args.constant(_LENGTHS) != steps):
        raise NotUnderstoodError("sequences of different lengths")
    if args.has(_PEEPHOLES) and np.any(args.constant(_PEEPHOLES)):
        raise NotUnderstoodError("peepholes")


def _part(args: OnnxArguments, position: int, shape: Shape, axis: int, direction: int) -> Tensor:
    """One direction's share of an input of that shape, which is zero where it is left out."""
    zero = args.values(0, args.given(0).dtype)
    whole = args.tensor(position) if args.has(position) else args.broadcast(zero, shape)
    args.require(
        (whole.shape, whole.dtype) == (shape, zero.dtype),
        f"needs {zero.dtype.value} {list(shape)} as input {position}, not {whole.describe()}",
    )
    return args.squeeze(args.slice(whole, {axis: range(direction, direction + 1)}), [axis])


def _recurrent(cell: Cell, args: OnnxArguments) -> list[Tensor]:
    attributes, sequence = args.attributes, args.tensor(0, rank=3)
    reversals = _DIRECTIONS[attributes.choice("direction", *_DIRECTIONS)]
    batch_first, count = attributes.flag("layout"), len(reversals)
    linear = cell is Cell.GRU and attributes.flag("linear_before_reset")
    units = attributes.integer("hidden_size", args.stored(2, rank=3).shape[2])
    *leading, depth = sequence.shape
    steps, batch = leading[::-1] if batch_first else leading
    _check_options(args, cell, steps, count)
    if not (sequence.count and units):
        raise NotUnderstoodError("empty tensors")

    rows, state_count = _GATES[cell] * units, 2 if cell is Cell.LSTM else 1
    state_axis = int(batch_first)  # where the directions are; in a sequence, one axis later
    states = (batch, count, units) if batch_first else (count, batch, units)
    results = []
    for direction, reverse in enumerate(reversals):
        biases = _part(args, 3, (count, 2 * rows), 0, direction)
        inputs = (
            sequence,
            _part(args, 1, (count, rows, depth), 0, direction),
            _part(args, 2, (count, rows, units), 0, direction),
            *(args.slice(biases, {0: range(start, start + rows)}) for start in (0, rows)),
            *(
                _part(args, _FIRST_STATE + n, states, state_axis, direction)
                for n in range(state_count)
            ),
        )
        operation = Recurrent(cell, reverse, batch_first, linear)
        shapes = [operation.result_shape(inputs), *[(batch, units)] * state_count]
        limits.check_tensor(f"the output of {args.source}", shapes[0], sequence.dtype)
        outputs = tuple(Tensor(f"{args.source.name}:hidden", x, sequence.dtype) for x in shapes)
        args.builder.append(Operator(operation, inputs, outputs, args.source))
        results.append(outputs)

    def joined(parts: tuple[Tensor, ...], axis: int) -> Tensor:
        return args.concatenate([args.unsqueeze(part, axis) for part in parts], axis)

    sequences, *last_states = zip(*results, strict=True)
    return [joined(sequences, state_axis + 1), *(joined(x, state_axis) for x in last_states)]


RULES: dict[str, Rule] = {
    "GRU": partial(_recurrent, Cell.GRU),
    "LSTM": partial(_recurrent, Cell.LSTM),
    "RNN": partial(_recurrent, Cell.PLAIN),
}
