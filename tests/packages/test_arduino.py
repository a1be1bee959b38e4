"""Builds the example with arduino-builder, for the platform in `hardware`, and runs it in QEMU."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import snugfit
from snugfit.board import Board, Pool, PoolKind
from snugfit.errors import InputError
from snugfit.verification.targets import target_named
from tests.models.graphs import like
from tests.packages.projects import save_model
from tests.support.reference import run_tflm
from tests.support.tflite_builder import Network

pytestmark = [pytest.mark.slow, pytest.mark.needs_arduino, pytest.mark.needs_arm]

# Debian's has the settings for ctags, and the AVR boards.
HARDWARE = (
    Path(__file__).parent / "hardware",
    "/usr/share/arduino-builder",
    "/usr/share/arduino/hardware",
)
EXTERNAL = Board(
    workspace_pools=(Pool("ram", external=True, alignment=64),),
    constant_pools=(Pool("flash", PoolKind.CONSTANT, external=True),),
)


@pytest.fixture
def model(tmp_path):
    """Its ports have the names of two of Arduino's macros."""
    return save_model(tmp_path / "m.tflite", names=("INPUT", "OUTPUT"))


def build(folder, *models, target="test:qemu:m4", level="-Os", **options):
    library = folder / "my libraries" / "Network"
    snugfit.compile(*models, package="arduino", cpu="cortex-m4", **options).write(library)
    (folder / "build").mkdir(parents=True)
    command = [
        *("arduino-builder", "-compile", "-tools", folder / "build", "-fqbn", target),
        *(argument for path in HARDWARE for argument in ("-hardware", path)),
        *("-libraries", library.parent, "-build-path", folder / "build"),
        *("-prefs", f"level={level}", library / "examples/RunModel/RunModel.ino"),
    ]
    return subprocess.run(command, capture_output=True, text=True)


def printed(folder, *models, **options):
    built = build(folder, *models, **options)
    assert (built.returncode, built.stderr) == (0, ""), built.stdout + built.stderr
    core = target_named("cortex-m4")
    outcome = core.run(core.link([folder / "build/firmware.o"], folder / "firmware.elf"), 60)
    assert outcome.status == 0, outcome.explain()
    return outcome.output


def require_scores(text, model):
    header = snugfit.compile(model).files["m.h"]
    (_, black), (scale, zero) = re.findall(r"_SCALE (.*)f\n.*ZERO_POINT \((.*)\)", header)
    (stored,) = run_tflm(model, [np.full((1, 10, 10, 2), int(black), np.int8)])
    shown = [float(word) for word in re.search("OUTPUT:(.*)", text)[1].split()]
    assert shown == pytest.approx((stored.ravel() - float(zero)) * float(scale), abs=1e-4)


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    "options",
    [
        {"board": EXTERNAL},
        {"io": "caller"},
        {"stream_input": True, "stream_output": True, "board": EXTERNAL},
    ],
    ids=["external", "caller", "streamed"],
)
def test_the_example_prints_tflite_micros_result(tmp_path, model, options):
    require_scores(printed(tmp_path, model, **options), model)


@pytest.mark.needs_tflm
def test_the_kernels_are_optimized_at_any_level(tmp_path, model):
    def instructions(level):
        text = printed(tmp_path / level.replace(" ", ""), model, level=level)
        require_scores(text, model)
        return int(re.search(r"m took (\d+)", text)[1])

    optimized = instructions("-O2 -DSNUGFIT_KEEP_OPTIMIZATION")
    assert instructions("-O0 -DSNUGFIT_KEEP_OPTIMIZATION") > 3 * optimized
    # No pragma starts GCC's passes across functions, which only -Os has run anyway.
    for level, most in (("-Os", 1.01), ("-Og", 1.1), ("-O0", 1.1)):
        assert instructions(level) < most * optimized, level


def test_the_example_runs_each_model_and_asks_for_custom_operators(tmp_path, model):
    net = Network(1)
    x = net.input((1, 8), "float32")
    net.operator("Rotate", [x], [like(net, x, "rotated")])
    text = printed(tmp_path, model, net.save(tmp_path / "other.tflite"))
    assert "m took" in text
    assert "other_custom_Rotate has yet to be written\nother failed with status 1" in text


def test_a_board_with_a_short_int_is_refused(tmp_path, model):
    built = build(tmp_path, model, target="arduino:avr:uno")
    assert built.returncode != 0
    assert "need an int of 32 bits" in built.stderr


def test_a_sketch_cannot_drive_an_npu(model):
    pytest.importorskip("ethosu")
    with pytest.raises(InputError, match="'npu' needs a driver"):
        snugfit.compile(model, package="arduino", board="corstone-300")
