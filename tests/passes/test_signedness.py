"""Moving uint8 to int8."""

from snugfit.ir import operations as op
from snugfit.ir.tensor import DType
from snugfit.passes.signedness import make_signed
from tests.passes.literal import Literal, changes, rewritten, scaled


def test_a_value_between_conversions_becomes_int8_with_the_same_real_values():
    g = Literal()
    y = g.dequantize(g.quantize(g.input((4,)), scaled(0.5, 130), DType.UINT8))
    quantize, _ = rewritten(make_signed, g.graph(y)).operators
    assert (quantize.output.dtype, quantize.output.quantization) == (DType.INT8, scaled(0.5, 2))


def test_an_output_goes_back_to_uint8():
    g = Literal()
    y = g.quantize(g.input((4,)), scaled(0.5, 130), DType.UINT8)
    graph = rewritten(make_signed, g.graph(y))
    assert [each.output.dtype for each in graph.operators] == [DType.INT8, DType.UINT8]


def test_plain_bytes_stay():
    g = Literal()
    assert not changes(
        make_signed, g.graph(g.add(op.Transpose((1, 0)), g.input((2, 3), DType.UINT8)))
    )
