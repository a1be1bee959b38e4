"""Signal operators whose options, tables or tensors are wrong, or outside what is compiled."""

import contextlib

import numpy as np
import pytest
from flatbuffers import flexbuffers

import snugfit
from snugfit.errors import InputError
from snugfit.frontends.request import Request
from snugfit.frontends.tflite import read_tflite
from tests.backends.any_schedule import refusal
from tests.support import signal_operators as ops
from tests.support.tflite_builder import Network


def read(net):
    return read_tflite(net.to_bytes(), Request())


def samples(net, *shape):
    return net.input(shape, "int16")


def levels(net, count=8):
    return net.input((count,), "uint32")


def bank(starts=(0, 4), offsets=(0, 2), widths=(2, 2), weights=(1, 2, 3, 4)):
    return lambda net: ops.filter_bank(net, levels(net), weights, weights, starts, offsets, widths)


def with_options(options):
    net = Network()
    ops.delay(net, samples(net, 4), 1)
    is_raw = options is None or isinstance(options, bytes)
    net.operators[0].custom_options = options if is_raw else bytes(flexbuffers.Dumps(options))
    return net


def transform(shape, dtype, output, **options):
    return lambda net: ops.signal(net, "Rfft", [net.input(shape, dtype)], [output], **options)


@pytest.mark.parametrize(
    ("add", "complaint"),
    [
        (lambda net: ops.delay(net, net.input((4,), "float32"), 1), "needs int16"),
        (lambda net: ops.delay(net, samples(net), 1), "at least one axis"),
        (lambda net: ops.delay(net, samples(net, 1024, 1), 2**24), "the size of the state"),
        (lambda net: ops.framer(net, samples(net, 7), 4, 2, False), "into steps of 2"),
        (lambda net: ops.framer(net, samples(net, 8), 2, 4, True), "cannot prefill"),
        (lambda net: ops.stacker(net, samples(net, 8), 1, 0, 3), "stacks only 2 frames"),
        (lambda net: ops.overlap_add(net, samples(net, 2, 4), 5), "at least its step"),
        (lambda net: ops.window(net, samples(net, 8), samples(net, 3), 1), "cannot apply weights"),
        (lambda net: ops.window(net, samples(net, 8), samples(net, 8), 32), "0 to 31, not 32"),
        (lambda net: ops.auto_scale(net, samples(net, 1, 8)), "needs a vector of int16"),
        (lambda net: ops.rfft(net, samples(net, 9), 8), "a transform of length 8"),
        (lambda net: ops.rfft(net, samples(net, 9), 9), "needs an even length"),
        (lambda net: ops.rfft(net, samples(net, 9), 2**23), "past the limit"),
        (transform((8,), "int16", ((8,), "int16"), T=7, fft_length=8), r"gives shape \[10\]"),
        (transform((8,), "int16", ((10,), "int32"), T=7, fft_length=8), "gives int16"),
        (transform((8,), "int32", ((10,), "int32"), T=7, fft_length=8), "option T"),
        (transform((), "float32", ((10,), "float32"), T=0, fft_length=8), "at least one axis"),
        (lambda net: ops.energy(net, samples(net, 8), 1, 5), "bins 1 to 5 of the 4"),
        (lambda net: ops.energy(net, samples(net, 8), 3, 2), "bins 3 to 2"),
        (bank(starts=(0, 7)), "weighs bins outside"),
        (bank(starts=(-1, 4)), "weighs bins outside"),
        (bank(offsets=(0, 3)), "outside its tables"),
        (bank(offsets=(-1, 2)), "outside its tables"),
        (bank(widths=(2, -1)), "outside its tables"),
        (bank(widths=(2,)), "the starts and widths of 2 bands"),
        (lambda net: ops.square_root(net, net.input((4,), "uint64"), levels(net)), "one int32"),
        (lambda net: ops.spectral_subtraction(net, levels(net), num_channels=9), "has 9 channels"),
        (lambda net: ops.pcan(net, levels(net), levels(net, 7), samples(net, 125), 6), "has noise"),
        (lambda net: ops.pcan(net, levels(net), levels(net), samples(net, 124), 6), "125 gains"),
        (lambda net: ops.signal(net, "Window", [], [((4,), "int16")], shift=1), "0 inputs, not 2"),
        (lambda net: ops.signal(net, "FftAutoScale", [samples(net, 4)], [((4,), "int16")]), "few"),
    ],
)
def test_an_invalid_operator_is_named(add, complaint):
    net = Network()
    add(net)
    with pytest.raises(InputError, match=complaint) as error:
        read(net)
    assert "operator 0 (Signal" in str(error.value)


def test_a_band_may_be_padded_with_zeros_beyond_the_spectrum():
    net = Network()
    bank(starts=(-1, 7), weights=(0, 2, 3, 0))(net)
    assert read(net).graph.operators[0].inputs[1].data.tolist() == [[0, 1], [7, 1]]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (None, "needs the option delay_length"),
        ({"delay_length": -1}, "from 0 to 16,777,216, not -1"),
        ({"delay_length": 1.5}, "as an integer"),
        ({"delay_length": [1]}, "as an integer"),
        ([1], "damaged options"),
        (b"\xff" * 9, "damaged options"),
    ],
)
def test_bad_options(options, complaint):
    with pytest.raises(InputError, match=complaint):
        read(with_options(options))


def test_no_damage_to_the_options_escapes_as_another_error():
    random = np.random.default_rng(0)
    sound = np.frombuffer(flexbuffers.Dumps({"delay_length": 300, "more": [1, [2]]}), np.uint8)
    for _ in range(300):
        damaged = sound[random.integers(3) :].copy()
        damaged[-random.integers(1, 24, 2)] = random.choice([0, 1, 2, 8, 36, 39, 128, 255], 2)
        with contextlib.suppress(InputError):
            read(with_options(damaged.tobytes()))


def test_an_unknown_option_is_not_passed_over(tmp_path):
    path = with_options({"delay_length": 1, "gain": 2}).save(tmp_path / "m.tflite")
    with pytest.raises(InputError, match="SignalDelay with the option 'gain'"):
        snugfit.compile(path)


@pytest.mark.parametrize("length", [2, 14, 2**18])
def test_lengths_without_an_integer_transform(length):
    net = Network()
    ops.rfft(net, samples(net, 2), length)
    assert f"SignalRfft with a length of {length}" in refusal(net)


def test_shapes_follow_an_open_axis():
    net = Network()
    (frames, _) = ops.framer(net, samples(net, 1, 4), 6, 2, prefill=True)
    net.inputs[0].open_axes = frames.open_axes = (1,)
    request = Request(shapes={net.inputs[0].name: (1, 10)})
    assert read_tflite(net.to_bytes(), request).graph.outputs[0].shape == (1, 5, 6)
