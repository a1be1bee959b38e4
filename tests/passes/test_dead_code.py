"""What stays although nothing reads its result."""

import snugfit
from tests.support.tflite_builder import Network


def test_a_streamed_input_is_asked_for_even_if_it_is_unused(tmp_path):
    net = Network()
    net.input((1, 6, 4, 2))
    net.fully_connected(net.input((1, 4)), 2)
    result = snugfit.verify(net.save(tmp_path / "m.tflite"), stream_input=True, reference=False)
    assert result.ok, result.summary()
