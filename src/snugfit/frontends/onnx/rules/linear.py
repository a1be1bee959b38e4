"""Convolutions and matrix products."""

import math
from collections.abc import Iterable

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.node_builder import real_type
from snugfit.frontends.onnx.arguments import OnnxArguments, Rule
from snugfit.frontends.onnx.rules.images import (
    channels_first,
    channels_last,
    fitted,
    spatial_shape,
    transposed_windows,
    windows,
)
from snugfit.ir import operations as op
from snugfit.ir.tensor import Tensor


def _zeros(args: OnnxArguments, depth: int, like: Tensor) -> Tensor:
    return args.broadcast(args.values(0, real_type(like)), (depth,))


def _convolve(
    args: OnnxArguments,
    kind: type[op.Convolution | op.TransposedConvolution],
    weights: Tensor,
    sliding: Iterable[op.Window],
) -> Tensor:
    """`weights` are [out, in / groups, *window]."""
    values, groups = args.tensor(0), args.attributes.integer("group", 1)
    (vertical, horizontal), depth = sliding, weights.shape[0]
    # The operation checks this too, but its message would show the shapes in another layout.
    args.require(
        groups > 0 and depth % groups == 0 and weights.shape[1] * groups == values.shape[1],
        f"cannot apply {args.given(1).describe()} in {groups} groups to {values.describe()}",
    )
    bias = args.reshape(args.tensor(2), (depth,)) if args.has(2) else _zeros(args, depth, values)
    inputs = (channels_last(args, values), channels_last(args, weights), bias)
    return channels_first(args, args.emit(kind(vertical, horizontal, groups), *inputs), values)


def _filters(args: OnnxArguments, axis: int | None) -> Tensor:
    spatial_shape(args, args.given(0))
    args.stored(1, rank=len(args.given(0).shape))
    return args.weights(1, axis)


def _conv(args: OnnxArguments) -> Tensor:
    weights = _filters(args, axis=0)
    return _convolve(args, op.Convolution, weights, fitted(args, windows(args, weights.shape[2:])))


def _conv_transpose(args: OnnxArguments) -> Tensor:
    groups = args.attributes.integer("group", 1)
    weights = _filters(args, axis=1 if groups == 1 else None)
    sliding = transposed_windows(args, weights.shape[2:])
    inputs, filters, *sizes = weights.shape
    args.require(groups > 0, f"has {groups} groups")
    if groups == 1:
        weights = args.move_axis(weights, 1, 0)
    else:
        grouped = args.reshape(weights, (groups, inputs // groups, filters, *sizes))
        shape = (groups * filters, inputs // groups, *sizes)
        weights = args.reshape(args.move_axis(grouped, 2, 1), shape)
    return _convolve(args, op.TransposedConvolution, weights, sliding)


def _product(args: OnnxArguments, left: Tensor, right: Tensor) -> Tensor:
    """Of two matrices, or stacks of them. Only a right one without a stack may be quantized."""
    complaint = f"cannot multiply {left.describe()} by {right.describe()}"
    args.require(left.dtype is real_type(right), complaint)
    depth, columns = right.shape[-2:]
    if right.data is None or not 0 < right.count == depth * columns:
        return args.emit(op.MatrixProduct(), left, right)
    shape = op.MatrixProduct().result_shape((left, right))
    weights = args.transpose(args.reshape(right, (depth, columns)), (1, 0))
    result = args.emit(op.FullyConnected(), left, weights, _zeros(args, columns, left))
    return args.reshape(result, shape)


def _mat_mul(args: OnnxArguments) -> Tensor:
    left, right = args.tensor(0), args.tensor(1)
    args.require(bool(left.shape and right.shape), "cannot multiply scalars")
    if len(right.shape) == 2:
        right = args.weights(1, axis=1)
    # A vector is a matrix of one row on the left, and of one column on the right.
    rows = left if len(left.shape) > 1 else args.unsqueeze(left, 0)
    columns = right if len(right.shape) > 1 else args.unsqueeze(right, 1)
    result = _product(args, rows, columns)
    rank = len(result.shape)
    return args.squeeze(
        result, [rank - 2] * (rows is not left) + [rank - 1] * (columns is not right)
    )


def _gemm(args: OnnxArguments) -> Tensor:
    attributes, left = args.attributes, args.tensor(0, rank=2)
    args.stored(1, rank=2)
    right = args.weights(1, axis=0 if attributes.flag("transB") else 1)
    if attributes.flag("transA"):
        left = args.transpose(left, (1, 0))
    if attributes.flag("transB"):
        right = args.transpose(right, (1, 0))
    alpha, beta = attributes.real("alpha", 1), attributes.real("beta", 1)
    if left.dtype.numpy.kind != "f":
        raise NotUnderstoodError("integers")
    result = args.multiply(_product(args, left, right), alpha)
    addend = args.tensor(2) if args.has(2) else None
    return args.add(result, args.multiply(addend, beta)) if addend and beta else result


def _einsum(args: OnnxArguments) -> Tensor:
    """Contracts the operands from left to right, each pair by one matrix product."""
    operands = args.tensors()
    terms, result = _subscripts(args, operands)
    values, labels = operands[0], terms[0]
    for position in range(1, len(operands)):
        needed = result + "".join(terms[position + 1 :])
        values, labels = _contract(
            args, values, labels, operands[position], terms[position], needed
        )
    return _arrange(args, values, labels, result)


def _subscripts(args: OnnxArguments, operands: list[Tensor]) -> tuple[list[str], str]:
    """A letter for each axis of each operand and of the result. Digits stand for an ellipsis."""
    equation = args.attributes.text("equation").replace(" ", "")
    given, arrow, result = equation.partition("->")
    terms, digits = given.split(","), "76543210"
    args.require(len(terms) == len(operands), f"has {len(operands)} inputs for {equation!r}")
    spans = [len(x.shape) - len(term) + 3 for term, x in zip(terms, operands, strict=True)]
    spans = [max(span, 0) if "..." in term else 0 for term, span in zip(terms, spans, strict=True)]
    if not arrow:
        result = "..." + "".join(sorted(c for c in set(given) - {*".,"} if given.count(c) == 1))
    *terms, result = (
        term.replace("...", digits[len(digits) - span :])
        for term, span in zip([*terms, result], [*spans, max(spans)], strict=True)
    )
    args.require(
        [len(term) for term in terms] == [len(operand.shape) for operand in operands]
        and set(result) <= set("".join(terms)),
        f"has inputs that do not match {equation!r}",
    )
    if any(len(set(term)) < len(term) for term in (*terms, result)):
        raise NotUnderstoodError("a diagonal")
    return terms, result


def _arrange(args: OnnxArguments, values: Tensor, labels: str, wanted: str) -> Tensor:
    """Sums over the axes that are not wanted, and puts the rest in order."""
    summed = [axis for axis, label in enumerate(labels) if label not in wanted]
    values = args.squeeze(args.reduce(op.Statistic.SUM, values, summed), summed)
    left = [label for label in labels if label in wanted]
    return args.transpose(values, [left.index(label) for label in wanted])


def _contract(
    args: OnnxArguments,
    left: Tensor,
    left_labels: str,
    right: Tensor,
    right_labels: str,
    needed: str,
) -> tuple[Tensor, str]:
    stack = "".join(c for c in left_labels if c in right_labels and c in needed)
    inner = "".join(c for c in left_labels if c in right_labels and c not in needed)
    rows = "".join(c for c in left_labels if c not in right_labels and c in needed)
    columns = "".join(c for c in right_labels if c not in left_labels and c in needed)
    left = _arrange(args, left, left_labels, stack + rows + inner)
    right = _arrange(args, right, right_labels, stack + inner + columns)
    # An axis of one is broadcast, which a product does only for its stack.
    left_end, right_start = len(stack + rows), len(stack + inner)
    depth = op.broadcast_shapes(left.shape[left_end:], right.shape[len(stack) : right_start])
    left = args.broadcast(left, depth)
    right = args.broadcast(right, (*depth, *right.shape[right_start:]))

    def matrices(values: Tensor, row_axes: int) -> Tensor:
        shape, middle = values.shape, len(stack) + row_axes
        sides = (math.prod(shape[len(stack) : middle]), math.prod(shape[middle:]))
        return args.reshape(values, (*shape[: len(stack)], *sides))

    result = _product(args, matrices(left, len(rows)), matrices(right, len(inner)))
    shape = (*result.shape[:-2], *left.shape[len(stack) : left_end], *right.shape[right_start:])
    return args.reshape(result, shape), stack + rows + columns


RULES: dict[str, Rule] = {
    "Conv": _conv,
    "ConvTranspose": _conv_transpose,
    "Einsum": _einsum,
    "Gemm": _gemm,
    "MatMul": _mat_mul,
}
