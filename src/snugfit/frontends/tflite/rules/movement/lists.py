"""The converter's way to write one item of a tensor list, as in a Keras RNN's loop.

It joins `items[:i]`, the item and `items[i + 1:]`. Both slices change size as the loop turns, so
neither has a kernel, but the whole is an update of fixed size.
"""

from collections.abc import Mapping

import numpy as np

from snugfit.frontends.tflite.arguments import TfliteArguments
from snugfit.ir import operations as op
from snugfit.ir.graph import Operator
from snugfit.ir.tensor import Tensor, constant

_Producers = Mapping[Tensor, Operator]


def give_list_update(args: TfliteArguments, head: Tensor, item: Tensor, tail: Tensor) -> bool:
    """Gives the three joined along their first axis, if they are such a write."""
    if args.importer.shapes.guessed.isdisjoint((head, tail)):
        return False
    producers = args.builder.graph((), ()).producers
    before, after = _unknown_slice(producers, head), _unknown_slice(producers, tail)
    if not (before and after):
        return False
    (items, origin, sizes), (same, starts, rest) = before, after
    index, following = _leading(producers, sizes, -1), _leading(producers, starts, 0)
    if not (
        items is same
        and item.shape == (1, *items.shape[1:])
        and len({(x.dtype, x.quantization) for x in (items, item, args.output)}) == 1
        and _is_all(origin, 0)
        and _is_all(rest, -1)
        and index
        and following
        and _is_successor(producers, following, index)
    ):
        return False
    # The tail's start is the corner but for its first number.
    first = np.eye(1, starts.count, dtype=starts.dtype.numpy)[0]
    step = constant(f"{starts.name}:step", first)
    corner = args.emit(op.Elementwise(op.Arithmetic.SUBTRACT), starts, step)
    args.give(op.UpdateSlice(), items, item, corner)
    return True


def _unknown_slice(producers: _Producers, tensor: Tensor) -> tuple[Tensor, ...] | None:
    """The values, starts and sizes of a SLICE whose shape is not known."""
    made = producers.get(tensor)
    unknown = made and isinstance(made.operation, op.Opaque) and made.source.type == "SLICE"
    return made.inputs if made and unknown and len(made.inputs) == 3 else None


def _leading(producers: _Producers, vector: Tensor, others: int) -> Tensor | None:
    """The one number that a vector begins with, if all its others are that constant."""
    first, made = vector, producers.get(vector)
    if made and made.operation == op.Concatenate(0):
        first, *rest = made.inputs
        if not all(_is_all(part, others) for part in rest):
            return None
    while (made := producers.get(first)) and made.operation == op.Reshape():
        (first,) = made.inputs
    return first if first.count == 1 and not first.variable else None


def _is_successor(producers: _Producers, following: Tensor, index: Tensor) -> bool:
    made = producers.get(following)
    if made is None or made.operation != op.Elementwise(op.Arithmetic.ADD):
        return False
    return index in made.inputs and any(_is_all(term, 1) for term in made.inputs)


def _is_all(tensor: Tensor, value: int) -> bool:
    return tensor.data is not None and bool(np.all(tensor.data == value))
