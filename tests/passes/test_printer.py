"""A graph as text."""

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.graph_printer import format_graph
from snugfit.ir.tensor import DType, Quantization, Tensor
from tests.passes.literal import (
    Literal,
    scaled,
)


def test_values_have_types_shapes_and_scales_and_operators_their_devices():
    g = Literal()
    x = g.input((1, 2), DType.INT8, scaled(0.5, -3))
    weights = Tensor("w", (2, 2), DType.INT8, Quantization((1, 2), (0, 0)), np.eye(2, dtype="i1"))
    bias = Tensor("b", (2,), DType.INT32, variable=True, scope="global.texture")
    y = g.add(op.FullyConnected(op.Clamp(0, 6)), x, weights, bias, device="npu")
    assert format_graph(g.graph(g.add(op.LookUp(bytes(256)), y))).splitlines() == [
        "input %0: int8[1, 2] scale=0.5 zero=-3 'x'",
        "constant %1: int8[2, 2] 2 scales on axis 0 'w'",
        "variable %2: int32[2] in 'global.texture' 'b'",
        "FullyConnected(clamp=Clamp(low=0, high=6)) %0, %1, %2 on 'npu'"
        "  # operator 0, 'FullyConnected'",
        "  -> %3: int8[1, 2] 't0'",
        "LookUp(table=<256 bytes>) %3  # operator 1, 'LookUp'",
        "  -> %4: int8[1, 2] 't1'",
        "return %4",
    ]


def test_subgraphs_are_indented_and_an_undefined_value_shows():
    flag, a, b, y = (Tensor(name, (), DType.BOOL) for name in ("flag", "a", "b", "y"))
    branch = op.If(Graph((a,), (a,), ()), Graph((), (b,), ()))
    graph = Graph((flag,), (y,), (Operator(branch, (flag,), (y,), Source("IF", "y", None)),))
    assert format_graph(graph).splitlines()[1:] == [
        "If %0  # added, 'IF'",
        "  then:",
        "    input %1: bool[] 'a'",
        "    return %1",
        "  otherwise:",
        "    undefined %2: bool[] 'b'",
        "    return %2",
        "  -> %3: bool[] 'y'",
        "return %3",
    ]


def test_names_from_a_file_stay_text():
    name = "a\nreturn\x1b[2J"
    x, y = (Tensor(name, (), DType.BOOL) for _ in range(2))
    operator = Operator(op.Custom(name), (x,), (y,), Source(name, name, 0))
    lines = format_graph(Graph((x,), (y,), (operator,))).split("\n")
    assert len(lines) == 4
    assert all(line.isprintable() for line in lines)
