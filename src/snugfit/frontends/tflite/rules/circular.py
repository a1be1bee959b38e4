"""TFLite Micro's CIRCULAR_BUFFER: the latest few inputs, on which the rest runs now and then."""

from dataclasses import replace

import numpy as np

from snugfit.frontends.builder import GraphBuilder, NotUnderstoodError
from snugfit.frontends.tflite.arguments import Rules, TfliteArguments
from snugfit.frontends.tflite.custom_options import CIRCULAR_BUFFER, custom_options
from snugfit.frontends.tflite.reader import Node
from snugfit.frontends.tflite.rules.rescaling import require_same_scales
from snugfit.frontends.tflite.rules.state import kept_state
from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import DType, Tensor, with_length

# For a file that states no period, TFLite Micro guesses 1 from these and otherwise 2.
_EVERY_RUN_SLOTS, _EVERY_RUN_FIFTH = (5, 13, 25), (2, 96)


def _circular_buffer(args: TfliteArguments) -> None:
    newest, declared = args.tensor(0, rank=4), args.output
    fits = len(declared.shape) == 4 and newest.shape == with_length(declared.shape, 1, 1)
    args.require(
        fits and newest.dtype is declared.dtype,
        f"cannot keep steps of {newest.describe()} in {declared.describe()}",
    )
    if newest.shape[0] != 1:
        raise NotUnderstoodError("a batch of more than one")
    require_same_scales([newest], [declared])
    window = replace(declared, variable=False, initial=None, data=None)
    newest = args.relabel(newest, window.quantization)
    if window.count == newest.count:
        args.builder.add(op.Reshape(), [newest], window, args.source)
    else:
        shape = with_length(window.shape, 1, window.shape[1] - 1)
        earlier = kept_state(args, "earlier", shape, window.dtype, window.quantization)
        args.builder.add(op.Concatenate(1), [earlier, newest], window, args.source)
        _assign(args, args.slice(window, {1: range(1, window.shape[1])}), earlier)
    args.give_tensors(window)

    period = _stated_period(args.node) or _guessed_period(args)
    is_told = len(args.node.outputs) > 1
    if period == 1:
        if is_told:
            args.give_constant(np.ones(args.output.shape, bool))
        return
    runs = kept_state(args, "runs", (1,), DType.INT32)
    phase = args.binary(op.Arithmetic.FLOOR_MODULO, args.add(runs, 1), period)
    _assign(args, phase, runs)
    due = args.binary(op.Arithmetic.EQUAL, phase, 0)
    if is_told:
        args.give(op.Reshape(), due, shape=args.output.shape)
    else:
        waiting = GraphBuilder(args.builder)
        waiting.append(Operator(op.Halt(period), (), (), args.source))
        args.builder.add_if(due, [], (Graph((), (), ()), waiting.graph([], [])), [], args.source)


def _assign(args: TfliteArguments, value: Tensor, variable: Tensor) -> None:
    args.builder.append(Operator(op.Assign(), (value, variable), (), args.source))


def _stated_period(node: Node) -> int:
    """0 if there is none."""
    payload = node.table.payload().tobytes()
    return custom_options(node.source, payload)["cycles_max"] if payload else 0


def _guessed_period(args: TfliteArguments) -> int:
    """The guess counts the operators without a period since the last that it took for 1."""
    nodes, count = args.importer.reader.subgraph(0).nodes, 0
    args.builder.budget.table(len(nodes), args.source)
    earlier = nodes[: next((n for n, x in enumerate(nodes) if x.table is args.node.table), 0)]
    for node in (*earlier, args.node):
        if node.custom_name == CIRCULAR_BUFFER and not _stated_period(node):
            shape, count = node.outputs[0].shape, count + 1
            if shape[1] in _EVERY_RUN_SLOTS or (count, shape[2:]) == (5, _EVERY_RUN_FIFTH):
                count = 0
    return 2 if count else 1


RULES: Rules = {CIRCULAR_BUFFER: _circular_buffer}
