"""DFT, STFT and MelWeightMatrix, against ONNX Runtime and ONNX's own reference."""

import itertools
import re

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

import snugfit
from snugfit.errors import InputError
from tests.onnx_frontend.running import (
    agree,
    kinds,
    parse,
    random_inputs,
    run_compiled,
    run_reference,
    saved,
)
from tests.support.builds import builds, cpu_of, run_built, seeded_inputs
from tests.support.reading import read_graph


def model(shape, body, opset=20, outputs="y", **constants):
    results = ", ".join(f"float {name}" for name in outputs.split())
    parsed = parse(f"net (float{list(shape)} x) => ({results}) {{ {body} }}", opset, **constants)
    for output in parsed.graph.output:
        output.type.tensor_type.ClearField("shape")
    return parsed


def dft(shape, axis, length=None, opset=20, **flags):
    constants = {} if length is None else {"length": length}
    attributes = {"inverse": 0, **flags} | ({"axis": axis} if opset < 20 else {})
    listed = ", ".join(f"{name} = {value}" for name, value in attributes.items())
    inputs = ["x", "length" if constants else '""', *["axis"] * (opset >= 20)]
    constants |= {"axis": axis} if opset >= 20 else {}
    return model(shape, f"y = DFT <{listed}> ({', '.join(inputs)})", opset, **constants)


def stft(shape, step, length, onesided=1, windowed=True):
    window = {"window": np.hanning(length + 2)[1:-1]} if windowed else {}
    inputs = 'window, ""' if windowed else '"", length'
    body = f"y = STFT <onesided = {onesided}> (x, step, {inputs})"
    return model(shape, body, step=step, length=length, **window)


def log_mel(samples=2000):
    """As PyTorch exports it, with a layer that takes the result."""
    random = np.random.default_rng(0)
    body = """
        signal = Unsqueeze (x, last)
        spectra = STFT (signal, step, window)
        turned = Transpose <perm = [0, 2, 1, 3]> (spectra)
        magnitudes = ReduceL2 <keepdims = 0> (turned, last)
        power = Pow (magnitudes, two)
        bands = MatMul (mel, power)
        logarithms = Log (bands)
        y = Conv <strides = [2]> (logarithms, weights)
    """
    constants = {"last": [-1], "step": 40, "window": np.hanning(100), "two": 2.0}
    constants |= {"mel": random.random((8, 51)), "weights": random.normal(size=(4, 8, 3))}
    return model((1, samples), body, **constants)


def assert_all_agree(models, reference, folder):
    paths = [saved(each, folder, f"m{n}") for n, each in enumerate(models)]
    cases = {path: random_inputs(read_graph(path)) for path in paths}
    for path, outputs in run_compiled(cases, folder, optimize="speed", name="all").items():
        expected = reference(path, cases[path])
        assert all(map(agree, outputs, expected)), path.name


def run_onnx(path, inputs):
    return ReferenceEvaluator(str(path)).run(None, {"x": inputs[0]})


def test_dft_along_each_axis(tmp_path):
    models = [
        dft((2, 6, 5, parts), axis, length, opset, inverse=inverse, onesided=onesided)
        for (parts, inverse, onesided), (axis, length, opset) in itertools.product(
            [(1, 0, 0), (1, 0, 1), (2, 0, 0), (2, 1, 0), (2, 1, 1)],
            [(1, None, 17), (-2, 8, 17), (0, 3, 20), (-3, 4, 20)],
        )
    ]
    defaults = [model((2, 6, 5, 1), "y = DFT (x)", opset) for opset in (17, 20)]
    assert_all_agree(models + defaults, run_onnx, tmp_path)


def test_stft(tmp_path):
    models = [
        stft((1, 200, 1), 16, 64),
        stft((3, 100, 1), 30, 20, windowed=False),
        stft((1, 90), 7, 21),
        stft((1, 50, 1), 1000, 50, onesided=0),
        stft((2, 60, 2), 9, 16, onesided=0, windowed=False),
        model((1, 40, 1), "w = HannWindow (n) y = STFT (x, n, w)", n=16),
        log_mel(),
    ]
    assert_all_agree(models, run_reference, tmp_path)


def test_a_window_may_be_computed_at_run_time(tmp_path):
    body = "w = Slice (x, zero, end) signal = Reshape (x, whole) y = STFT (signal, step, w)"
    windowed = model((48,), body, zero=[0], end=[12], whole=[1, 48, 1], step=5)
    assert_all_agree([windowed], run_reference, tmp_path)


def test_magnitudes_that_are_also_read_stay(tmp_path):
    body = "m = ReduceL2 (x, last) y = Pow (m, two) z = ReduceSumSquare (x, last)"
    both = model((3, 5, 2), body, outputs="y m z", last=[-1], two=2.0)
    assert_all_agree([both], run_reference, tmp_path)


def test_a_log_mel_spectrogram_streams_frame_by_frame(tmp_path):
    path = saved(log_mel(), tmp_path)
    computing = [kind for kind in kinds(path) if kind not in ("Reshape", "Transpose")]
    assert computing[:3] == ["Frames", "Fourier", "ComplexPart"]
    # Beside the samples: less than the spectra of eight of its 48 frames.
    assert snugfit.plan(path).ram < 4 * 2000 + 8 * 51 * 8
    verification = snugfit.verify(path, runs=1)
    assert verification.ok, verification.summary()


def mel(bands, length, rate, low, high):
    body = "m = MelWeightMatrix (bands, length, rate, low, high) y = MatMul (x, m)"
    numbers = {"bands": bands, "length": length, "rate": rate, "low": low, "high": high}
    return model((length // 2 + 1,) * 2, body, **numbers)


def test_mel_weights(tmp_path):
    models = [
        mel(8, 16, 8192, 0.0, 4096.0),
        mel(40, 400, 16000, 20.0, 7600.0),
        mel(64, 128, 8000, 125.0, 3800.0),
        mel(5, 31, 22050, 300.0, 10000.0),
    ]
    assert_all_agree(models, run_reference, tmp_path)


def repeated(node, shape, n):
    return model(shape, " ".join(f"y{k or ''} = {node}" for k in range(50)), n=n)


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        (dft((1, 8, 3), 1), "last axis of 1 or 2"),
        (dft((1, 8, 2), -1), "holds the parts"),
        (dft((1, 8, 2), 3), "out of range"),
        (dft((1, 8, 2), 1, onesided=1), "needs real numbers"),
        (dft((1, 8, 1), 1, onesided=1, inverse=1), "needs complex numbers"),
        (dft((1, 8, 1), 1, 0), "one positive length"),
        (dft((1, 8, 1), 1, 1 << 40), "past the limit"),
        (repeated("DFT (x, n)", (1, 8, 1), 1 << 15), "bytes of operators' constants"),
        (repeated("STFT (x, n)", (1000, 8, 1), 4), "operators to run"),
        (stft((1, 8, 1), 0, 4), "one positive step"),
        (stft((1, 8, 1), 2, 9), "too long"),
        (stft((8,), 2, 4), "batch of signals"),
        (model((1, 8, 1), "y = STFT (x, n, w, n)", n=4, w=np.ones(3)), "but the window"),
        (mel(8, 16, 8000, 0.0, 9000.0), "rising edges"),
        (mel(8, 16, 8000, float("nan"), 900.0), "rising edges"),
        (mel(1 << 40, 16, 8000, 0.0, 4000.0), "past the limit"),
    ],
)
def test_a_bad_node_is_refused(bad, complaint, tmp_path):
    with pytest.raises(InputError, match=re.escape(complaint)):
        snugfit.plan(saved(bad, tmp_path))


def tuned_layers():
    """Each loop of the kernels, with even and odd counts for vectors."""
    shapes = [(n, 1, 0, 1) for n in (4, 12, 14, 90, 154, 256, 400, 480)]
    shapes += [(64, 1, 0, 0), (45, 1, 0, 1), (24, 2, 0, 0), (35, 2, 1, 0), (129, 2, 1, 1)]
    lines, constants = [], {"zero": [0], "step": 50, "window": np.hanning(80), "last": [-1]}
    for n, (samples, parts, inverse, onesided) in enumerate(shapes):
        constants |= {f"end{n}": [2 * samples * parts], f"shape{n}": [2, samples, parts]}
        lines.append(f"cut{n} = Slice (x, zero, end{n}) in{n} = Reshape (cut{n}, shape{n})")
        lines.append(f"y{n} = DFT <inverse = {inverse}, onesided = {onesided}> (in{n})")
    lines.append("all = Reshape (x, whole) s = STFT (all, step, window) y = ReduceL2 (s, last)")
    outputs = " ".join(["y", *(f"y{n}" for n in range(len(shapes)))])
    return model((960,), "\n".join(lines), outputs=outputs, whole=[1, 960, 1], **constants)


@pytest.mark.slow
@pytest.mark.needs_arm
@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m4", "cortex-m55"])
def test_results_and_estimates_on_cores(cpu, tmp_path):
    path = saved(tuned_layers(), tmp_path)
    verification = snugfit.verify(path, cpu=cpu, runs=1)
    assert verification.ok, verification.summary()
    assert snugfit.plan(path, cpu=cpu).cycles == pytest.approx(verification.cycles, rel=0.2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "build",
    builds(
        ["gcc host -Ofast -march=native", "clang host -O3 -march=native", "gcc cortex-m55 -O3"],
        [
            "gcc host -O2 -flto -march=native",
            "gcc cortex-m4 -O3",
            "gcc cortex-m4 -O2 -flto",
            "gcc cortex-m55 -Os",
            "clang cortex-m55 -O2",
        ],
    ),
)
def test_results_are_those_of_an_unoptimized_build(build, tmp_path):
    library = snugfit.compile(saved(tuned_layers(), tmp_path), cpu=cpu_of(build))
    inputs, plain = seeded_inputs(library), f"gcc {build.split()[1]} -O0"
    expected = run_built(library, inputs, plain, tmp_path / "plain")
    assert run_built(library, inputs, build, tmp_path / "optimized") == expected


@pytest.mark.slow
@pytest.mark.parametrize("build", builds(["gcc host -O3 -Wall -Werror"], []))
@pytest.mark.parametrize(
    "lone", [dft((1, 2, 1), 1, onesided=1), dft((1, 3, 2), 1, onesided=1, inverse=1)]
)
def test_stages_that_never_run_cause_no_warning(lone, build, tmp_path):
    """GCC follows the buffers of a kernel's only caller into it."""
    library = snugfit.compile(saved(lone, tmp_path))
    assert run_built(library, seeded_inputs(library), build, tmp_path)
