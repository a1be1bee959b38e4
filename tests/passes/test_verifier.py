"""Each invariant, broken in turn."""

from dataclasses import replace

import numpy as np
import pytest

import snugfit
from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.tensor import DType, Tensor
from snugfit.ir.verifier import InvalidGraphError, verify_graph
from snugfit.ir.virtual_device import Signature
from tests.passes.literal import (
    TANH,
    floats,
)
from tests.support.tflite_builder import Network

X, Y, Z = (Tensor(name, (4,), DType.FLOAT32) for name in "xyz")
WIDE, FLAG = Tensor("wide", (8,), DType.FLOAT32), Tensor("flag", (), DType.BOOL)
ONES = floats(np.ones(4))


def step(operation, inputs, output, **fields):
    return Operator(operation, tuple(inputs), (output,), Source("STEP", output.name, 0), **fields)


def tanh(value, result, **fields):
    return step(TANH, [value], result, **fields)


def branching(inputs=(), reads=ONES):
    """Gives its branches no arguments."""
    sides = (Graph(inputs, (t,), (tanh(reads, t),)) for t in (replace(Z), replace(Z)))
    return [step(op.If(*sides), [FLAG], Y)]


BROKEN = {
    "uses 'z' .* not defined before it": [tanh(Z, Y), tanh(X, Z)],
    "an output uses 'y'": [tanh(X, Z)],
    "defines 'y' .* has a value already": [tanh(X, Y), tanh(X, Y)],
    "defines 'x'": [tanh(X, Y), tanh(Y, X)],
    "defines 'constant'": [tanh(X, ONES), tanh(X, Y)],
    r"holds float32 \[2, 2\]": [tanh(replace(ONES, data=np.ones((2, 2), np.float32)), Y)],
    r"STEP 'wide'\) cannot make \[8\]": [tanh(X, WIDE), tanh(X, Y)],
    "device signature for other tensors": [tanh(X, Y, signature=Signature((), ()))],
    "arguments that its subgraph 'then' does not take": branching(inputs=(WIDE,)),
    "uses 'x' .* not defined before it": branching(reads=X),
}


@pytest.mark.parametrize("complaint", BROKEN)
def test_a_failure_names_the_pass_and_the_fault(complaint):
    with pytest.raises(InvalidGraphError, match=f"^after my-pass, .*{complaint}"):
        verify_graph(Graph((X, FLAG), (Y,), tuple(BROKEN[complaint])), after="my-pass")


def test_a_faulty_pass_fails_any_test_that_plans(tmp_path, monkeypatch):
    def fold_padding(graph, keep):
        return replace(graph, operators=graph.operators[1:])

    net = Network()
    net.conv(net.conv(net.input((1, 4, 4, 2)), 2), 2)
    monkeypatch.setattr("snugfit.forms.fold_padding", fold_padding)
    with pytest.raises(InvalidGraphError, match="after fold-padding, operator 1"):
        snugfit.plan(net.save(tmp_path / "m.tflite"))
