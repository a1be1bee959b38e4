"""Turns float operators between dequantizing and quantizing into integer ones."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.folding import fold
from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.rescaling import most_sums, scale_of
from snugfit.ir.tensor import Array, DType, Quantization, Shape, Tensor, constant
from snugfit.passes.dead_code import remove_dead_code

# Is told a new constant's bytes before it is made, and may refuse by raising an error.
Spend = Callable[[int, Source], None]
_Format = tuple[DType, Quantization | None]

_POINTWISE = op.Unary | op.Elementwise | op.Select
_RESCALING = (op.Arithmetic.ADD, op.Arithmetic.SUBTRACT, op.Arithmetic.MULTIPLY)
_MOVES = (
    op.Reshape
    | op.Transpose
    | op.Slice
    | op.Broadcast
    | op.Concatenate
    | op.MirrorPad
    | op.ResizeNearest
    | op.Gather
)
_BYTES = np.arange(256, dtype=np.uint8).view(np.int8)  # in the order of a look-up table
_PROBABILITIES = Quantization((1 / 256,), (-128,))
_MAX_MOVES = 16  # through which a quantization is drawn back


def moved_inputs(operator: Operator) -> tuple[Tensor, ...]:
    """The inputs of an operator that only picks among their elements, and so commutes with
    quantizing them. Any other has none."""
    match operator.operation:
        case op.Gather():
            return operator.inputs[:1]
        case op.Pad(value=None):
            return operator.inputs
        case op.Pooling(op.Statistic.MAX, clamp=clamp) if clamp == op.Clamp():
            return operator.inputs
        case operation if isinstance(operation, _MOVES):
            alike = all(x.quantization == operator.output.quantization for x in operator.inputs)
            return operator.inputs if alike else ()
    return ()


def _picked_inputs(operator: Operator) -> tuple[Tensor, ...]:
    """As `moved_inputs`, for operators that had better be given integers only if those exist."""
    match operator.operation:
        case op.GatherNd() | op.GatherElements() | op.Reduce(op.Statistic.MAX | op.Statistic.MIN):
            return operator.inputs[:1]
    return moved_inputs(operator)


def _has_kernels(tensor: Tensor) -> bool:
    """The int16 ones take no zero point."""
    return tensor.dtype is DType.INT8 or (tensor.dtype is DType.INT16 and not tensor.zero)


def _format(tensor: Tensor) -> _Format:
    return tensor.dtype, tensor.quantization


@dataclass(frozen=True)
class _Table:
    """A tensor as a function of the int8 at the same place in another."""

    source: Tensor
    values: Array


def make_integer(graph: Graph, spend: Spend) -> Graph:
    """A float operator stays beside its integer form only if something else reads it."""
    rewriter = _IntegerRewriter(graph, spend)
    for operator in graph.operators:
        rewriter.add(operator)
    operators = tuple(map(_with_real_constants, rewriter.operators))
    return remove_dead_code(replace(graph, operators=operators))


class _IntegerRewriter:
    def __init__(self, graph: Graph, spend: Spend) -> None:
        self.operators: list[Operator] = []
        self._graph = graph
        self._spend = spend
        self._outputs = set(graph.outputs)
        self._stored: dict[Tensor, Tensor] = {}  # the integers that a float tensor dequantizes
        self._tables: dict[Tensor, _Table] = {}
        self._quantized: dict[tuple[Tensor, _Format], Tensor] = {}
        self._same: dict[Tensor, Tensor] = {}

    def add(self, operator: Operator) -> None:
        operator = operator.substituted(self._same)
        if isinstance(operator.operation, op.Convert):
            (values,), output = operator.inputs, operator.output
            if values.dtype is DType.FLOAT32 and _has_kernels(output):
                self._add_quantizing(operator)
                return
            if _has_kernels(values) and output.dtype is DType.FLOAT32:
                self._note_stored(output, values)
        elif self._moved_as_integers(operator):
            return
        elif isinstance(operator.operation, op.Rank | op.ArgExtreme):
            operator = operator.substituted(self._stored)  # which are in the same order
        elif isinstance(operator.operation, _POINTWISE):
            self._tabulate(operator)
        self.operators.append(operator)

    def _note_stored(self, real: Tensor, stored: Tensor) -> None:
        self._stored[real] = stored
        if stored.dtype is not DType.INT8:
            return
        table = self._tables.get(stored, _Table(stored, _BYTES))
        entries = replace(stored, shape=_BYTES.shape, data=table.values)
        self._tables[real] = _Table(table.source, entries.real_values())

    def _moved_as_integers(self, operator: Operator) -> bool:
        """Dequantizes after a move instead of before it."""
        moved = _picked_inputs(operator)
        stored = {tensor: self._stored[tensor] for tensor in moved if tensor in self._stored}
        if stored.keys() != set(moved) or len(set(map(_format, stored.values()))) != 1:
            return False
        output = operator.output
        result = _integers(output, stored[moved[0]])
        self.operators.append(operator.substituted({**stored, output: result}))
        self.operators.append(Operator(op.Convert(), (result,), (output,), operator.source))
        self._note_stored(output, result)
        return True

    def _tabulate(self, operator: Operator) -> None:
        tables = [self._tables.get(x) for x in operator.inputs if x.data is None or x.count > 1]
        if not all(tables) or len({table.source for table in filter(None, tables)}) != 1:
            return
        inputs = [
            constant("", self._tables[x].values if x.data is None else x.real_values().reshape(()))
            for x in operator.inputs
        ]
        output, source = operator.output, next(filter(None, tables)).source
        values = fold(operator.operation, inputs, replace(output, shape=_BYTES.shape))
        if values is not None and output.shape == source.shape:
            self._tables[output] = _Table(source, values)

    def _add_quantizing(self, convert: Operator) -> None:
        output = convert.output
        result = self._quantize(convert.inputs[0], output, convert, _MAX_MOVES)
        if result is not output:
            self.operators.append(Operator(op.Reshape(), (result,), (output,), convert.source))
            self._same[output] = result

    def _quantize(self, real: Tensor, output: Tensor, convert: Operator, moves: int) -> Tensor:
        """Returns `output`, now computed, or a tensor that already has its value."""
        key = (real, _format(output))
        if key not in self._quantized:
            self._quantized[key] = self._computed(real, output, convert, moves)
        return self._quantized[key]

    def _computed(self, real: Tensor, output: Tensor, convert: Operator, moves: int) -> Tensor:
        if real.data is not None:
            return replace(output, data=_rounded(real.real_values(), output))
        if real in self._stored and _format(self._stored[real]) == _format(output):
            return self._stored[real]
        producer = self._graph.producers.get(real)
        operator = None
        if output.dtype is DType.INT8 and (table := self._tables.get(real)):
            entries = _rounded(table.values, output)
            if table.source.quantization == output.quantization and np.all(entries == _BYTES):
                return table.source
            self._tables[output] = _Table(table.source, entries)
            source = (convert if real in self._stored else producer or convert).source
            operator = Operator(op.LookUp(entries.tobytes()), (table.source,), (output,), source)
        elif producer and self._is_only_quantized(real):
            if (moved := moved_inputs(producer)) and moves:
                early = {
                    x: self._quantize(x, _integers(x, output), convert, moves - 1) for x in moved
                }
                operator = producer.substituted({**early, real: output})
            else:
                operator = self._integer_form(producer, output)
        self.operators.append(operator or replace(convert, inputs=(real,), outputs=(output,)))
        return output

    def _is_only_quantized(self, real: Tensor) -> bool:
        """Otherwise it is computed in float anyway."""
        readers = self._graph.consumers[real]
        converted = all(isinstance(reader.operation, op.Convert) for reader in readers)
        return real not in self._outputs and (converted or len(readers) == 1)

    def _integer_form(self, operator: Operator, output: Tensor) -> Operator | None:
        operation = operator.operation
        count = 2 if isinstance(operation, op.Weighted) else len(operator.inputs)
        inputs = tuple(self._stored.get(tensor, tensor) for tensor in operator.inputs[:count])
        integer = Operator(operation, inputs, (output,), operator.source)
        if output.dtype is DType.INT16:
            is_layer = isinstance(operation, op.Convolution | op.FullyConnected)
            return _int16_layer(integer, operator.inputs[2].data) if is_layer else None
        if not inputs or any(x.dtype is not DType.INT8 or not x.quantization for x in inputs):
            return None
        unscaled = inputs[0].quantization == output.quantization
        match operation:
            case op.Convolution() | op.TransposedConvolution() | op.FullyConnected():
                return _with_bias(integer, operator.inputs[2].data)
            case op.Elementwise(arithmetic) if arithmetic in _RESCALING:
                return integer
            case op.MatrixProduct() | op.Reduce(op.Statistic.MEAN):
                return integer
            case op.Softmax(logarithm=False) if output.quantization == _PROBABILITIES:
                return integer
            case op.Pooling() | op.ResizeLinear() if unscaled:
                return integer
            case op.Pooling(op.Statistic.MEAN):
                return _mean_as_convolution(integer, operation, self._spend)
        return None


def _integers(real: Tensor, like: Tensor) -> Tensor:
    return Tensor(f"{real.name}:{like.dtype.value}", real.shape, like.dtype, like.quantization)


def _rounded(values: Array, like: Tensor) -> Array:
    quantize = op.Convert(halves_to_even=True)
    stored = fold(quantize, [constant("", values)], replace(like, shape=values.shape))
    assert stored is not None
    return stored


def _with_bias(layer: Operator, bias: Array | None) -> Operator | None:
    """Adds the bias, in the unit of the sums, if int32 holds it."""
    values, weights = layer.inputs
    if bias is None or weights.data is None or not (values.quantization and weights.quantization):
        return None
    steps = np.rint(bias / (values.quantization.scales[0] * np.array(weights.quantization.scales)))
    if not np.all(np.abs(steps) < 2**30):
        return None
    integers = constant(f"{layer.source.name}:bias", steps.astype(np.int32))
    return replace(layer, inputs=(values, weights, integers))


def _int16_layer(layer: Operator, bias: Array | None) -> Operator | None:
    """If int32 holds its sums and scaling shrinks them. The kernels for larger sums keep too few
    bits of the factor to be sure of one step."""
    values, weights = layer.inputs
    if values.dtype is not DType.INT16 or not (weights.quantization and _is_symmetric(weights)):
        return None
    if scale_of(values) * max(weights.quantization.scales) >= scale_of(layer.output):
        return None
    biased = _with_bias(layer, bias)
    return biased if biased and most_sums(values, weights, biased.inputs[2]).max() < 2**31 else None


def _is_symmetric(tensor: Tensor) -> bool:
    return tensor.quantization is not None and not any(tensor.quantization.zero_points)


def _mean_as_convolution(operator: Operator, pool: op.Pooling, spend: Spend) -> Operator | None:
    """A pool keeps its input's scale, and a filter of ones does not. All windows must be full."""
    (image,), output = operator.inputs, operator.output
    margins = ((pool.zeros.top, pool.zeros.bottom), (pool.zeros.left, pool.zeros.right))
    for axis, window in enumerate((pool.vertical, pool.horizontal)):
        end = (output.shape[1 + axis] - 1) * window.stride + window.extent - window.pad
        before, after = margins[axis]
        if window.pad > before or end > image.shape[1 + axis] + after:
            return None
    channels = image.shape[3]
    shape: Shape = (channels, pool.vertical.size, pool.horizontal.size, 1)
    spend(math.prod(shape), operator.source)
    share = Quantization((1 / (shape[1] * shape[2]),), (0,))
    ones = Tensor(f"{output.name}:ones", shape, DType.INT8, share, np.ones(shape, np.int8))
    convolution = op.Convolution(pool.vertical, pool.horizontal, channels, pool.clamp)
    layer = replace(operator, operation=convolution, inputs=(image, ones))
    return _with_bias(layer, np.zeros(channels))


def _with_real_constants(operator: Operator) -> Operator:
    """An operator that stays in float gets float constants, but for a layer's symmetric weights."""
    if not isinstance(operator.operation, op.Weighted | op.Elementwise | op.MatrixProduct):
        return operator
    if operator.output.quantization:
        return operator
    quantized = {x for x in operator.inputs if x.quantization and x.data is not None}
    if isinstance(operator.operation, op.Weighted) and _is_symmetric(operator.inputs[1]):
        quantized.discard(operator.inputs[1])
    return operator.substituted({x: constant(x.name, x.real_values()) for x in quantized})
