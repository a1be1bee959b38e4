"""--chain: several files as one model."""

import json
import wave

import numpy as np
import pytest

import snugfit
from snugfit.errors import InputError
from tests.hops.listening import Listener, interpreter_for
from tests.onnx_frontend.running import parse, saved
from tests.support.corpus import corpus_file
from tests.support.tflite_builder import Network


def dense(path, shape, units, dtype="int8"):
    net = Network()
    net.fully_connected(net.input(shape, dtype), units)
    return net.save(path)


def windowed(path, shape=(1, 12, 1, 4)):
    net = Network(1)
    net.mean(net.conv(net.input(shape), 5, (3, 1), padding="VALID"))
    return net.save(path)


@pytest.mark.needs_tflm
def test_a_shorter_output_is_a_hop_of_the_next_window(tmp_path):
    first, second = dense(tmp_path / "a.tflite", (1, 7), 8), windowed(tmp_path / "b.tflite")
    library = snugfit.compile(first, second, chain=True, name="m", optimize="speed")
    assert json.loads(library.files["plan.json"])["models"][0]["chain"] == ["a.tflite", "b.tflite"]
    assert "of b.tflite the newest 2 steps" in library.plan.summary()
    zero = json.loads(snugfit.plan(second).to_json())["models"][0]["inputs"][0]["zero_point"]
    listener, window = Listener(library, tmp_path / "m"), np.full(48, zero, np.int8)
    features, scores = interpreter_for(first), interpreter_for(second)
    for frame in np.random.default_rng(0).integers(-128, 128, (20, 1, 7), np.int8):
        window = np.concatenate([window[8:], *features(frame)])
        np.testing.assert_array_equal(listener.hear(frame), scores(window.reshape(1, 12, 1, 4)))


@pytest.mark.slow
def test_verify_follows_a_hop_through_two_formats_with_the_same_names(tmp_path):
    weights = np.random.default_rng(0).uniform(-1, 1, (3, 2, 4))
    text = "net (float[1, 2, 9] x) => (float[1, 3, 1] y) { c = Conv (x, w) y = GlobalMaxPool (c) }"
    first = saved(parse(text, w=weights), tmp_path, "a")
    text = "net (float[1, 3, 10] x) => (float[1, 3, 1] y) { c = Tanh (x) y = GlobalMaxPool (c) }"
    second = saved(parse(text), tmp_path, "b")
    last = dense(tmp_path / "c.tflite", (1, 3), 2, "float32")
    result = snugfit.verify(first, second, last, chain=True, hop=1, time_axis=2, runs=30)
    assert result.ok, result.summary()
    assert result.layers >= 5


@pytest.mark.parametrize(
    ("shape", "units", "dtype", "message"),
    [
        ((1, 7), 8, "float32", "the types must be the same"),
        ((1, 7), 49, "int8", "it is longer"),
        ((1, 7), 7, "int8", "not a whole number of the input's steps"),
        ((4, 7), 12, "int8", "its axes are in another order"),
    ],
)
def test_ports_that_do_not_meet_are_refused(shape, units, dtype, message, tmp_path):
    first = dense(tmp_path / "a.tflite", shape, units, dtype)
    with pytest.raises(InputError, match=message):
        snugfit.plan(first, windowed(tmp_path / "b.tflite"), chain=True)


def test_several_models_need_the_option_and_it_needs_several(tmp_path):
    path = dense(tmp_path / "a.tflite", (1, 7), 7)
    with pytest.raises(InputError, match="joins several models"):
        snugfit.plan(path, chain=True)
    with pytest.raises(InputError, match="join several into one with --chain"):
        snugfit.verify(path, path)


@pytest.mark.slow
@pytest.mark.needs_tflm
def test_the_audio_front_end_and_the_spotter_match_tflite_micro_on_both_clips(tmp_path):
    front = corpus_file("more-models/audio_preprocessor_int8.tflite")
    spotter = corpus_file("models/micro_speech.tflite")
    listener = Listener(snugfit.compile(front, spotter, chain=True), tmp_path / "m")
    assert (listener.port["shape"], listener.port["dtype"]) == ([1, 480], "int16")
    for label, word in ((2, "yes"), (3, "no")):
        with wave.open(str(corpus_file(f"more-models/{word}_1000ms.wav"))) as clip:
            samples = np.frombuffer(clip.readframes(clip.getnframes()), "<i2")
        features, scores = interpreter_for(front), interpreter_for(spotter)
        window = np.full(1960, -128, np.int8)
        listener.reset()
        for start in range(0, len(samples) - 479, 320):
            frame = samples[None, start : start + 480]
            window = np.concatenate([window[40:], *features(frame)])
            (heard,) = listener.hear(frame)
            np.testing.assert_array_equal(heard, scores(window[None])[0])
        assert heard.argmax() == label


@pytest.mark.parametrize(
    ("given", "window", "axis"),
    [
        ("1, 40, 1", "1, 40, 20", 2),
        ("1, 40, 1", "1, 40, 40", 2),
        ("40", "1, 40, 20", 2),
        ("40", "1, 40, 40", 1),
    ],
)
def test_the_outputs_shape_tells_which_axis_is_time(given, window, axis, tmp_path):
    paths = [
        saved(
            parse(f"net (float[{shape}] x) => (float[{shape}] y) {{ y = Relu (x) }}"),
            tmp_path,
            name,
        )
        for name, shape in (("a", given), ("b", window))
    ]
    (model,) = snugfit.plan(*paths, chain=True)._planned.models
    assert [joint.axis for joint in model.files[1].joints] == [axis]


def test_a_file_may_be_chained_to_itself(tmp_path):
    path = dense(tmp_path / "a.tflite", (1, 7), 7)
    buffers = json.loads(snugfit.plan(path, path, path, chain=True).to_json())["buffers"]
    assert {"a#1", "a#2"} <= {buffer["id"].partition("/")[0] for buffer in buffers}


@pytest.mark.parametrize("state", [{"next": "h"}, {"a/next": "a/h", "b/next": "h"}])
def test_each_file_keeps_its_own_state(state, tmp_path):
    text = """net (float[1, 2] x, float[1, 2] h) => (float[1, 2] y, float[1, 2] next) {
        next = Add (x, h)
        y = Neg (next)
    }"""
    paths = [saved(parse(text), tmp_path, name) for name in "ab"]
    listener = Listener(snugfit.compile(*paths, chain=True, state=state), tmp_path / "m")
    assert [listener.hear(np.float32([[1, 0]]))[0][0] for _ in range(4)] == [1, 3, 6, 10]
