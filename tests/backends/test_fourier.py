"""Fourier transforms, frames and the parts of complex numbers, against NumPy and LiteRT."""

import itertools

import numpy as np
import pytest

import snugfit
from snugfit.errors import InputError
from snugfit.ir import operations as op
from snugfit.ir.folding import fold
from snugfit.ir.tensor import DType, Quantization, constant
from tests.backends.any_schedule import (
    assert_computes,
    assert_graph_computes,
    lower_all,
    lower_one,
    refusal,
    unread_results,
)
from tests.onnx_frontend.running import run_compiled
from tests.passes.literal import Literal, floats
from tests.support.tflite_builder import Network

# Every first stage, every radix after each, primes, and the lengths that audio uses.
LENGTHS = [*range(1, 37), 49, 64, 90, 97, 128, 154, 242, 256, 320, 400, 441, 480, 512, 2 * 509]
KINDS = [  # inverse, onesided, parts
    (False, True, 1),
    (False, False, 1),
    (False, False, 2),
    (False, True, 2),
    (True, False, 1),
    (True, False, 2),
    (True, True, 2),
]


def transformed(fourier, values, window):
    signals = values.astype(float) @ np.array([1, 1j][: values.shape[-1]]) * window
    if fourier.inverse and fourier.onesided:
        return np.fft.irfft(signals, fourier.length)
    spectra = (np.fft.ifft if fourier.inverse else np.fft.fft)(signals, fourier.length)
    return np.stack([spectra.real, spectra.imag], -1)[..., : fourier.bins, :]


class Cases(Literal):
    def __init__(self):
        super().__init__()
        self.random, self.given, self.expected = np.random.default_rng(0), [], []

    def feed(self, values, quantization=None):
        self.given.append(values)
        return self.input(values.shape, DType(values.dtype.name), quantization)

    def transform(self, fourier, shape, windowed):
        """The results are of the order of one, whatever the length."""
        size = 0.5 * fourier.length ** (0.5 if fourier.inverse else -0.5)
        values = np.float32(self.random.normal(0, size, shape))
        window = np.float32(self.random.uniform(0, 1, shape[-2])) if windowed else 1
        self.add(fourier, self.feed(values), *[floats(window)] * windowed)
        self.expected.append(transformed(fourier, values, window))

    def check(self, folder, cpu="portable"):
        graph = self.graph(*(operator.output for operator in self.operators))
        assert_graph_computes(graph, lower_all(graph, cpu), folder, self.given, self.expected)

    def check_folding(self):
        for operator, values, wanted in zip(self.operators, self.given, self.expected, strict=True):
            inputs = [constant("x", values), *operator.inputs[1:]]
            folded = fold(operator.operation, inputs, operator.output)
            np.testing.assert_allclose(folded.ravel(), wanted.ravel(), 1e-6, 1e-7)


def test_every_kind_of_transform_at_many_lengths(tmp_path):
    cases = Cases()
    for length, (inverse, onesided, parts) in itertools.product(LENGTHS, KINDS):
        fourier = op.Fourier(length, inverse, onesided)
        cases.transform(fourier, (2, fourier.bins if inverse else length, parts), windowed=False)
    cases.check(tmp_path)


def test_windows_padding_cutting_and_any_outer_axes(tmp_path):
    cases, outers = Cases(), itertools.cycle([(), (1,), (5,), (1, 6), (2, 3), (1, 3, 2)])
    for length, (inverse, onesided, parts) in itertools.product((1, 2, 9, 12, 14), KINDS):
        for samples, windowed in itertools.product((1, 4, 7, 17), (False, True)):
            shape = (*next(outers), samples, parts)
            cases.transform(op.Fourier(length, inverse, onesided), shape, windowed)
    cases.check(tmp_path)
    cases.check_folding()


def test_the_longest_transform_is_as_exact_as_short_ones(tmp_path):
    cases = Cases()
    for length in (1 << 16, 3**10):
        cases.transform(op.Fourier(length), (length, 2), windowed=False)
    cases.check(tmp_path)
    cases.add(op.Fourier((1 << 16) + 2), cases.inputs[0])
    assert "length above 65,536" in lower_one(cases.operators[-1]).launches[0].kernel.name


@pytest.mark.parametrize("length", [256, 320, 400, 480])
@pytest.mark.parametrize("inverse", [False, True])
def test_real_transforms_of_usual_lengths_work_within_their_output(length, inverse):
    g, fourier = Literal(), op.Fourier(length, inverse, onesided=True)
    g.add(fourier, g.input((1, 7, *((fourier.bins, 2) if inverse else (length, 1)))))
    (launch,) = lower_one(g.operators[0]).launches
    assert launch.height == 7
    assert {each.name: each.extent for each in launch.operands}["scratch"] == 4


def test_frames(tmp_path):
    cases = Cases()
    windows = [(8, 3), (4, 4), (3, 7), (30, 1), (1, 2), (4, 2, 3), (5, 2, 1, 7, 9), (3, 3, 2, 3, 4)]
    signals = [(1, 1, "float32"), (2, 2, "float32"), (1, 3, "int8"), (1, 1, "int16")]
    for numbers, (batch, channels, dtype) in itertools.product(windows, signals):
        window, zero = op.Window(*numbers), -5 * (dtype == "int8")
        values = cases.random.uniform(-99, 99, (batch, 30, 1, channels)).astype(dtype)
        cases.add(op.Frames(window), cases.feed(values, Quantization((1.0,), (zero,))))
        margins = [(0, 0), (window.pad, window.pad_after), (0, 0)]
        padded = np.pad(values[:, :, 0], margins, constant_values=zero)
        starts = np.arange(window.positions(30))[:, None] * window.stride
        cases.expected.append(padded[:, starts + np.arange(window.size) * window.dilation])
    cases.check(tmp_path)


def test_the_parts_of_complex_numbers_of_any_size(tmp_path):
    sizes = [0, 1e-44, 3e-39, 1e-30, 1e-19, 1e-15, 0.3, -4, 1e19, -2e19, 2e38, np.inf, np.nan]
    pairs = np.float32(list(itertools.product(sizes, sizes))).reshape(len(sizes), -1, 2)
    net, numbers = Network(), pairs.view(np.complex64)[..., 0]
    x = complex_input(net, numbers.shape)
    for code in ("REAL", "IMAG", "COMPLEX_ABS"):
        net.operator(code, [x], [net.tensor(x.shape, "float32")])
    magnitudes = np.float32(np.hypot(*np.moveaxis(pairs.astype(float), -1, 0)))
    assert_computes(net, tmp_path, [numbers], [numbers.real, numbers.imag, magnitudes])
    # That comparison takes all tiny numbers for equal.
    path = net.save(tmp_path / "parts.tflite", net.operators[-1].outputs)
    ((actual,),) = run_compiled({path: [numbers]}, tmp_path).values()
    np.testing.assert_allclose(actual, magnitudes, 2e-7, 2e-45)


def complex_input(net, shape):
    net.inputs.append(net.tensor(shape, "complex64"))
    return net.inputs[-1]


def add_rfft2d(net, x, height, width, dtype="complex64"):
    y = net.tensor((*x.shape[:-2], height, width // 2 + 1), dtype)
    net.operator("RFFT2D", [x, net.integers([height, width])], [y], "Rfft2dOptions")
    return y


def moved(net, code, x, arguments, shape, table=None):
    y = net.tensor(shape, x.dtype)
    net.operator(code, [x, *map(net.integers, arguments)], [y], table)
    return y


def add_spectra(net):
    for shape, *lengths in [
        ((1, 16), 1, 16),
        ((3, 1, 25), 1, 32),
        ((2, 3, 40), 1, 32),
        ((2, 8, 8), 8, 8),
        ((1, 2, 3, 9), 4, 8),
        ((5, 3), 2, 4),
    ]:
        add_rfft2d(net, net.input(shape, "float32"), *lengths)
    # As tf.signal.stft exports it.
    spectra = add_rfft2d(net, net.input((1, 6, 1, 64), "float32"), 1, 64)
    spectra = moved(net, "RESHAPE", spectra, [[1, 6, 33]], (1, 6, 33))
    bounds = [[0, 1, 1], [1, 6, 33], [1, 1, 2]]
    some = moved(net, "STRIDED_SLICE", spectra, bounds, (1, 5, 16), "StridedSliceOptions")
    given = moved(net, "RESHAPE", complex_input(net, (4, 3)), [[2, 6]], (2, 6))
    for code, x in itertools.product(("COMPLEX_ABS", "REAL", "IMAG"), (spectra, some, given)):
        net.operator(code, [x], [net.tensor(x.shape, "float32")])


def test_tflite_spectra_match_litert(tmp_path):
    pytest.importorskip("ai_edge_litert")
    add_spectra(net := Network())
    verification = snugfit.verify(net.save(tmp_path / "m.tflite", unread_results(net)), runs=1)
    assert verification.ok, verification.summary()
    assert "LiteRT" in verification.summary()


@pytest.mark.parametrize(
    ("shape", "dtypes", "lengths", "complaint"),
    [
        ((8,), ("float32", "complex64"), (1, 8), "needs two axes"),
        ((1, 8), ("int8", "complex64"), (1, 8), "needs float32"),
        ((1, 8), ("float32", "float32"), (1, 8), "gives complex64"),
        ((1, 8), ("float32", "complex64"), (1, 0), "has the lengths 1 and 0"),
        ((1, 8), ("float32", "complex64"), (1, 1 << 20), "past the limit"),
    ],
)
def test_a_bad_rfft2d_is_refused(shape, dtypes, lengths, complaint, tmp_path):
    net = Network()
    add_rfft2d(net, net.input(shape, dtypes[0]), *lengths, dtypes[1])
    with pytest.raises(InputError, match=f"RFFT2D.*{complaint}"):
        snugfit.plan(net.save(tmp_path / "m.tflite"))


def test_double_precision_has_no_kernel():
    net = Network()
    net.inputs.append(x := net.tensor((3,), "complex128"))
    net.operator("COMPLEX_ABS", [x], [net.tensor((3,), "float64")])
    assert refusal(net) == "COMPLEX_ABS with complex128 input and float64 output"
