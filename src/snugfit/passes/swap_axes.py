"""Exchanges an image's height and width, so that what runs by rows sweeps along its width."""

from collections.abc import Mapping, Set
from dataclasses import replace
from typing import TypeVar

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Excerpt, Tensor, restated
from snugfit.passes.dead_code import remove_dead_code
from snugfit.passes.pruning.scope import combines_floats
from snugfit.passes.rows import is_movable
from snugfit.passes.stretches import better_by_columns, moves_bytes

_T = TypeVar("_T")
_SWAP = (0, 2, 1, 3)


def swap_height_and_width(graph: Graph, device: str, keep: Set[Tensor] = frozenset()) -> Graph:
    """[1, 1, W, C] and [1, W, 1, C] are the same bytes. The same graph if no convolution gains.

    Only the device's operators change, and none that uses a tensor in `keep`.
    """
    chosen = {
        operator: operation
        for operator, operation in _swappable(graph, device, keep).items()
        if _is_on_one_row(operator)
    }
    gains = any(isinstance(operation, op.Convolution) for operation in chosen.values())
    return _Swapper(device, keep).rewrite(graph, chosen) if gains else graph


def sweep_along_width(
    graph: Graph, device: str, keep: Set[Tensor], resident: Set[Tensor], *, has_vectors: bool
) -> Graph:
    """Swaps the stretches that gain more than the transposes at their ends take, if there are any.

    That is where a filter spans every row, or where images are much wider than they are high.
    On a core that `has_vectors`, a kernel may split a sum of floats among lanes by its shape.
    """
    swappable = {
        operator: operation
        for operator, operation in _swappable(graph, device, keep).items()
        if not (has_vectors and combines_floats(operator))
    }
    chosen = {x: swappable[x] for x in better_by_columns(graph, swappable.keys(), resident)}
    return _Swapper(device, keep).rewrite(graph, chosen) if chosen else graph


class _Swapper:
    """Surrounds each chosen operator with swaps, of which those between two of them cancel."""

    def __init__(self, device: str, keep: Set[Tensor]) -> None:
        self._device, self._keep = device, keep
        self._operators: list[Operator] = []
        self._roots: dict[Tensor, Tensor] = {}  # what each was before any reshape
        self._transposed: dict[Tensor, tuple[Tensor, tuple[int, ...]]] = {}  # from what, and how
        self._copies: dict[Tensor, Tensor] = {}  # swapped

    def rewrite(self, graph: Graph, chosen: Mapping[Operator, op.Operation]) -> Graph:
        for operator in graph.operators:
            tensors = operator.inputs + operator.outputs
            only_moves = (
                is_movable(operator, self._device, self._keep)
                and len({tensor.quantization for tensor in tensors}) == 1
            )
            if operator in chosen:
                self._swap(operator, chosen[operator])
            elif only_moves and isinstance(operator.operation, op.Reshape):
                self._reshape(tensors[0], operator.output, operator)
            elif only_moves and isinstance(transpose := operator.operation, op.Transpose):
                self._transpose(tensors[0], transpose.permutation, operator.output, operator)
            else:
                self._operators.append(operator)
        return remove_dead_code(replace(graph, operators=tuple(self._operators)))

    def _swap(self, operator: Operator, operation: op.Operation) -> None:
        inputs = tuple(self._swapped_input(tensor, operator) for tensor in operator.inputs)
        swapped, result = replace(operator, operation=operation, inputs=inputs), operator.output
        if not _keeps_axes(operator) or result.shape[1:3] == (1, 1):
            self._operators.append(swapped)
            return
        # The excerpt lets `verify` compare it with the model's own tensor.
        excerpt = result.excerpt or Excerpt(result.shape, (None,) * 4)
        excerpt = replace(excerpt, permutation=_swapped(excerpt.permutation or (0, 1, 2, 3)))
        computed = replace(result, shape=_swapped(result.shape), excerpt=excerpt)
        self._operators.append(replace(swapped, outputs=(computed,)))
        self._transpose(computed, _SWAP, result, operator)

    def _swapped_input(self, tensor: Tensor, reader: Operator) -> Tensor:
        if len(tensor.shape) != 4:  # such as a bias
            return tensor
        shape = _swapped(tensor.shape)
        if tensor.data is not None:
            return replace(
                tensor, shape=shape, data=np.ascontiguousarray(tensor.data.transpose(_SWAP))
            )
        if moves_bytes(tensor):
            source, permutation = self._transposed.get(tensor, (tensor, ()))
            if permutation == _SWAP:
                return source
        elif (root := self._roots.get(tensor, tensor)).shape == shape:
            return root
        if tensor not in self._copies:
            name = restated(tensor.name, shape) + ":swapped"
            self._copies[tensor] = Tensor(name, shape, tensor.dtype, tensor.quantization)
            self._transpose(tensor, _SWAP, self._copies[tensor], reader)
        return self._copies[tensor]

    def _transpose(
        self, values: Tensor, permutation: tuple[int, ...], result: Tensor, beside: Operator
    ) -> None:
        """It joins a transpose before it, and is a reshape if it moves nothing."""
        if values in self._transposed:
            values, first = self._transposed[values]
            permutation = tuple(first[axis] for axis in permutation)
        long_axes = [axis for axis in permutation if values.shape[axis] > 1]
        if long_axes == sorted(long_axes):
            self._reshape(values, result, beside)
        else:
            self._transposed[result] = values, permutation
            self._add(op.Transpose(permutation), values, result, beside)

    def _reshape(self, values: Tensor, result: Tensor, beside: Operator) -> None:
        self._roots[result] = self._roots.get(values, values)
        self._add(op.Reshape(), self._roots[result], result, beside)

    def _add(self, move: op.Operation, values: Tensor, result: Tensor, beside: Operator) -> None:
        is_same = (move, (values,), (result,)) == (beside.operation, beside.inputs, beside.outputs)
        added = Operator(move, (values,), (result,), beside.source, beside.device)
        self._operators.append(beside if is_same else added)


def _swappable(graph: Graph, device: str, keep: Set[Tensor]) -> dict[Operator, op.Operation]:
    movable = (operator for operator in graph.operators if is_movable(operator, device, keep))
    return {each: swapped for each in movable if (swapped := _with_axes_swapped(each))}


def _with_axes_swapped(operator: Operator) -> op.Operation | None:
    """The operation with height and width exchanged, if it has one that gives the same bits."""
    images = _images(operator)
    if not images or any(len(t.shape) != 4 or t.shape[0] != 1 for t in images):
        return None
    if any(t.quantization and t.quantization.per_channel for t in (*images, operator.output)):
        return None
    # Floats must be taken in the same order, so only one of the two axes may have several terms.
    in_any_order = not combines_floats(operator)
    match operation := operator.operation:
        case op.Convolution(vertical, horizontal) | op.Pooling(_, vertical, horizontal):
            if not in_any_order and min(vertical.size, horizontal.size) > 1:
                return None
            operation = replace(operation, vertical=horizontal, horizontal=vertical)
            if isinstance(operation, op.Pooling):
                zeros = operation.zeros
                zeros = op.Margin(zeros.left, zeros.right, zeros.top, zeros.bottom)
                return replace(operation, zeros=zeros)
            return operation
        case op.Reduce(axes=axes):
            reduced = {1, 2}.intersection(axes)
            if not in_any_order and len(reduced) == 2 and moves_bytes(images[0]):
                return None
            swapped = replace(operation, axes=tuple(sorted(_SWAP[axis] for axis in axes)))
            return swapped if reduced or _keeps_axes(operator) else None
        case op.Unary() | op.Convert() | op.LookUp() | op.Elementwise() | op.Softmax():
            return operation
        case op.Concatenate(axis) if axis:
            return op.Concatenate(_SWAP[axis])
        case op.Pad(before, after=after) if operator.output.shape[0] == 1:
            return replace(operation, before=_swapped(before), after=_swapped(after))
        case op.Slice(starts, steps, counts) if _keeps_axes(operator):
            return op.Slice(_swapped(starts), _swapped(steps), _swapped(counts))
    return None


def _images(operator: Operator) -> tuple[Tensor, ...]:
    """The inputs that have a height and a width, or should have."""
    if isinstance(operator.operation, op.Convolution):
        return operator.inputs[:1]
    return tuple(tensor for tensor in operator.inputs if len(tensor.shape) > 1)


def _keeps_axes(operator: Operator) -> bool:
    """Whether its result has not dropped or gained axes of one."""
    return operator.output.shape == operator.operation.result_shape(operator.inputs)


def _is_on_one_row(operator: Operator) -> bool:
    shapes = [image.shape for image in _images(operator)]
    result = operator.operation.result_shape(operator.inputs)
    return all(shape[1] == 1 for shape in (*shapes, result)) and any(s[2] > 1 for s in shapes)


def _swapped(axes: tuple[_T, ...]) -> tuple[_T, ...]:
    return tuple(axes[axis] for axis in _SWAP)
