"""Chains from bytes to bytes become one table, and a spelled-out GELU one operator."""

import math

import numpy as np
import pytest

import snugfit
from snugfit.backends.cpu.elementwise.unary import results_on_bytes
from snugfit.ir import operations as op
from snugfit.ir.tensor import DType, Tensor
from snugfit.passes.gelu import fuse_gelu
from snugfit.passes.tables import fold_tables
from tests.backends.any_schedule import unread_results
from tests.backends.side_by_side import Bench, every_value
from tests.backends.test_functions import SIGMOID_OUTPUTS
from tests.passes.literal import ADD, MULTIPLY, TANH, Literal, floats, kinds, rewritten, scaled

LOGISTIC = op.Unary(op.UnaryFunction.LOGISTIC)


def folded(graph, *keep, device=None):
    return kinds(rewritten(fold_tables, graph, device, set(keep), results_on_bytes))


def silu():
    g = Literal()
    x = g.input((3, 5), DType.INT8, scaled(0.05, 3))
    gate = g.add(LOGISTIC, x, quantization=scaled(2**-8, -128))
    return g, gate, g.add(MULTIPLY, x, gate, quantization=scaled(0.03, -100))


def test_a_chain_may_fork_and_join():
    g, _, y = silu()
    assert folded(g.graph(y)) == ["LookUp"]


def test_what_is_pinned_or_read_elsewhere_or_on_another_device_stays():
    g, gate, y = silu()
    whole = ["Unary", "Elementwise"]
    assert folded(g.graph(y), gate) == folded(g.graph(y), device="other") == whole
    assert folded(g.graph(y, gate)) == whole
    assert folded(g.graph(y, g.add(op.Reshape(), gate, shape=(15,)))) == [*whole, "Reshape"]


def test_a_table_that_changes_no_byte_is_a_reshape():
    g = Literal()
    x = g.input((3, 5), DType.INT8, scaled(0.5, 3))
    quarter = Tensor("c", (), DType.INT8, scaled(0.25), np.array(1, np.int8))
    y = g.add(MULTIPLY, x, quarter, quantization=scaled(0.125, 3))
    assert folded(g.graph(y)) == ["Reshape"]


@pytest.mark.parametrize(("scale", "count"), [(0.0093, 1), (2 * math.tanh(1), 3)])
def test_a_float_function_is_folded_unless_its_error_could_tip_a_result(scale, count):
    g = Literal()
    x = g.input((4,), DType.INT8, scaled(0.125))
    y = g.quantize(g.add(TANH, g.dequantize(x)), scaled(scale))
    assert len(folded(g.graph(y))) == count


def test_a_chain_stays_if_only_an_exact_value_tips_a_result():
    """A negative number has a power where exp gives 1, and nowhere beside it."""
    g = Literal()
    x = g.input((4,), DType.INT8, scaled(2**-8))
    exponent = g.add(op.Unary(op.UnaryFunction.EXP), g.dequantize(x))
    negative = g.add(MULTIPLY, exponent, floats(-1))
    y = g.quantize(g.add(op.Elementwise(op.Arithmetic.POWER), negative, exponent), scaled(0.1))
    assert len(folded(g.graph(y))) == 5


def test_a_remainder_of_zero_has_the_sign_that_the_kernel_gives_it():
    g = Literal()
    x = g.dequantize(g.input((4,), DType.INT8, scaled(1.0)))
    rest = g.add(op.Elementwise(op.Arithmetic.FLOOR_MODULO), x, floats(-1))
    y = g.quantize(g.add(op.Elementwise(op.Arithmetic.DIVIDE), x, rest), scaled(1.0))
    (table,) = rewritten(fold_tables, g.graph(y), None, set(), results_on_bytes).operators
    assert set(table.operation.table[1:]) == {127}


@pytest.mark.needs_tflm
def test_folded_chains_match_tflite_micro(tmp_path):
    bench = Bench(1)

    def then(code, *inputs, dtype="int8", **description):
        return bench.apply(code, inputs, bench.described(x.shape, dtype, **description))

    x = bench.given(every_value("int8"))
    then("MUL", x, then("LOGISTIC", x, **SIGMOID_OUTPUTS["LOGISTIC", "int8"]))
    then("QUANTIZE", then("SQUARE", then("DEQUANTIZE", x, dtype="float32"), dtype="float32"))
    shifted = then("ADD", then("ABS", x), bench.constant((1,)), zero_point=-128)
    then("SUB", bench.constant((1,)), then("RSQRT", shifted))
    then("HARD_SWISH", then("SQUARED_DIFFERENCE", x, bench.constant((1,))))
    path = bench.save(tmp_path / "m.tflite", unread_results(bench))
    launches = snugfit.plan(path)._planned.layout.launches
    assert [launch.kernel.name for launch in launches] == 4 * ["snugfit_look_up"]
    verification = snugfit.verify(path, runs=3)
    assert verification.ok, verification.summary()


@pytest.mark.parametrize(("root", "fused"), [(math.sqrt(2), True), (1.415, False)])
def test_gelu_is_fused_only_if_the_formula_gives_its_values(root, fused):
    g = Literal()
    x = g.input((3, 5))
    divided = g.add(op.Elementwise(op.Arithmetic.DIVIDE), x, floats(root))
    gate = g.add(ADD, g.add(op.Unary(op.UnaryFunction.ERF), divided), floats(1))
    graph = g.graph(g.add(MULTIPLY, g.add(MULTIPLY, x, gate), floats(0.5)))
    operations = [each.operation for each in rewritten(fuse_gelu, graph).operators]
    assert (operations == [op.Unary(op.UnaryFunction.GELU)]) is fused
    assert len(rewritten(fuse_gelu, graph, {gate}).operators) == 5
