"""What stays although nothing reads its result."""

import pytest

import snugfit
from snugfit.ir import operations as op
from snugfit.passes.dead_code import remove_dead_code
from tests.passes.literal import ADD, RELU, TANH, Literal, changes, kinds, rewritten
from tests.support.tflite_builder import Network


def test_a_streamed_input_is_asked_for_even_if_it_is_unused(tmp_path):
    net = Network()
    net.input((1, 6, 4, 2))
    net.fully_connected(net.input((1, 4)), 2)
    result = snugfit.verify(net.save(tmp_path / "m.tflite"), stream_input=True, reference=False)
    assert result.ok, result.summary()


def test_a_chain_that_no_output_needs_goes():
    g = Literal()
    x = g.input((4,))
    g.add(TANH, g.add(RELU, x))
    assert kinds(rewritten(remove_dead_code, g.graph(g.add(ADD, x, x)))) == ["Elementwise"]


@pytest.mark.parametrize("effect", [op.Custom("log"), op.Opaque(effects=True)])
def test_an_effect_stays_with_what_it_reads(effect):
    g = Literal()
    x = g.input((4,))
    g.add(effect, g.add(RELU, x))
    assert not changes(remove_dead_code, g.graph(x))
