"""Small graphs, written out operator by operator."""

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.tensor import DType, Quantization, Tensor, constant
from snugfit.ir.verifier import verify_graph

ADD, MULTIPLY = op.Elementwise(op.Arithmetic.ADD), op.Elementwise(op.Arithmetic.MULTIPLY)
RELU = op.Unary(op.UnaryFunction.IDENTITY, clamp=op.Clamp(low=0))
TANH = op.Unary(op.UnaryFunction.TANH)


def floats(values):
    return constant("constant", np.float32(values))


def scaled(scale, zero=0):
    return Quantization((scale,), (zero,))


class Literal:
    def __init__(self):
        self.inputs, self.operators = [], []

    def input(self, shape, dtype=DType.FLOAT32, quantization=None, name="x"):
        self.inputs.append(Tensor(name, shape, dtype, quantization))
        return self.inputs[-1]

    def add(self, operation, *inputs, shape=None, dtype=None, quantization=None, device=None):
        name = f"t{len(self.operators)}"
        output = Tensor(name, *operation.infer(inputs, shape, dtype), quantization)
        source = Source(type(operation).__name__, name, len(self.operators))
        self.operators.append(Operator(operation, inputs, (output,), source, device))
        return output

    def convolve(self, image, height=1, width=1, **options):
        """Gives two channels, without padding."""
        weights = floats(np.ones((2, height, width, image.shape[3])))
        convolution = op.Convolution(op.Window(height), op.Window(width))
        return self.add(convolution, image, weights, floats([0, 0]), **options)

    def dense(self, values, weights, bias):
        return self.add(op.FullyConnected(), values, floats(weights), floats(bias))

    def dequantize(self, values):
        return self.add(op.Convert(), values, dtype=DType.FLOAT32)

    def quantize(self, values, quantization, dtype=DType.INT8):
        return self.add(op.Convert(), values, dtype=dtype, quantization=quantization)

    def graph(self, *outputs):
        graph = Graph(tuple(self.inputs), outputs, tuple(self.operators))
        verify_graph(graph, after="the test")
        return graph


def rewritten(rewrite, graph, *arguments):
    result = rewrite(graph, *arguments)
    verify_graph(result, after=rewrite.__name__)
    return result


def changes(rewrite, graph, *arguments):
    def outline(graph):
        steps = [(each.operation, each.inputs, each.outputs) for each in graph.operators]
        return graph.inputs, steps, graph.outputs

    return outline(rewritten(rewrite, graph, *arguments)) != outline(graph)


def kinds(graph):
    return [type(operator.operation).__name__ for operator in graph.operators]
