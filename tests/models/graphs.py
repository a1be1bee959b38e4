"""Operators that `Network` has no layer for. Values are floats, unless said otherwise."""

import numpy as np

import snugfit
from tests.support.tflite_builder import Network


def like(net, x, name=None):
    return net.tensor(x.shape, x.dtype, name=name, samples=x.samples, scale=x.scale,
                      zero_point=x.zero_point)  # fmt: skip


def apply(net, code, *inputs, name=None):
    """An operator without options, whose result is like its first input."""
    result = like(net, inputs[0], name)
    net.operator(code, inputs, [result])
    return result


def constant(net, values, dtype="float32"):
    data = np.array(values, dtype)
    return net.tensor(data.shape, dtype, data=data)


def plain_input(net, shape, dtype, name=None):
    """Of a type that is not quantized."""
    net.inputs.append(net.tensor(shape, dtype, name=name))
    return net.inputs[-1]


def subgraph(function, arguments, seed):
    """`function` takes a network and an input like each of the arguments, and gives a list."""
    net = Network(seed)
    net.inputs = [like(net, argument) for argument in arguments]
    return net.subgraph(*function(net, *net.inputs))


def branch(net, condition, arguments, then, otherwise):
    then, otherwise = (
        subgraph(side, arguments, net.random.integers(99)) for side in (then, otherwise)
    )
    results = [like(net, output) for output in then.outputs]
    options = {"ThenSubgraphIndex": then, "ElseSubgraphIndex": otherwise}
    net.operator("IF", [condition, *arguments], results, "IfOptions", **options)
    return results


def loop(net, values, condition, body):
    condition, body = (
        subgraph(part, values, net.random.integers(99)) for part in (condition, body)
    )
    results = [like(net, value) for value in values]
    options = {"CondSubgraphIndex": condition, "BodySubgraphIndex": body}
    net.operator("WHILE", values, results, "WhileOptions", **options)
    return results


def less(net, left, right):
    result = net.tensor(left.shape, "bool")
    net.operator("LESS", [left, right], [result])
    return result


def handle(net, name):
    result = net.tensor((), "resource")
    net.operator("VAR_HANDLE", [], [result], "VarHandleOptions", SharedName=name)
    return result


def read(net, name, example):
    result = like(net, example)
    net.operator("READ_VARIABLE", [handle(net, name)], [result])
    return result


def assign(net, name, value):
    net.operator("ASSIGN_VARIABLE", [handle(net, name), value], [])


def initialize(net, **values):
    once = Network()
    for name, value in values.items():
        assign(once, name, constant(once, value))
    net.operator("CALL_ONCE", [], [], "CallOnceOptions", InitSubgraphIndex=once.subgraph())


def verified(*paths, **options):
    result = snugfit.verify(*paths, **options)
    assert result.ok, result.summary()
    assert len(result.references) >= 2
    return result
