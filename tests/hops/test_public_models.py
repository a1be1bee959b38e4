"""Real models, by hops: their bits over a long stream, and what a run takes on the Cortex-M4."""

import pytest

import snugfit
from tests.support.corpus import corpus_file

pytestmark = pytest.mark.slow


@pytest.mark.needs_arm
@pytest.mark.parametrize(
    ("name", "hop", "share"),
    [
        ("exports/kws_valid_int8", 1, 1 / 25),
        ("models/str_ww", 1, 1 / 12),
        ("models/kws", 2, 1 / 1.7),
        ("exports/tcn_int8", 1, 1 / 16),
    ],
)
def test_a_run_takes_a_small_share_of_a_whole_window(name, hop, share):
    path, options = corpus_file(f"{name}.tflite"), {"cpu": "cortex-m4", "optimize": "speed"}
    whole = snugfit.verify(path, runs=1, reference=False, **options)
    hopping = snugfit.verify(path, hop=hop, runs=300 if hop == 1 else 60, **options)
    assert hopping.ok, hopping.summary()
    assert hopping.cycles <= share * whole.cycles
    assert hopping.cycles == pytest.approx(snugfit.plan(path, hop=hop, **options).cycles, rel=0.25)


def test_the_default_keeps_the_unpadded_spotter_small():
    assert (
        snugfit.plan(corpus_file("exports/kws_valid_int8.tflite"), hop=1, cpu="cortex-m4").ram
        <= 9000
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("exports/crnn_qdq.onnx", {"hop": 3, "time_axis": 2, "quantized_io": True}),
        ("exports/logmel_crnn_float.onnx", {"hop": 320}),
        ("exports/gru_float.tflite", {"hop": 2}),
        ("models/micro_speech.tflite", {"hop": 40, "board": "stm32h743", "target": "host"}),
    ],
)
def test_recurrent_layers_transforms_and_flat_inputs_verify(name, options):
    result = snugfit.verify(corpus_file(name), optimize="speed", runs=60, **options)
    assert result.ok, result.summary()
