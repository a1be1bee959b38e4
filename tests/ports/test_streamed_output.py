"""--stream-output, alone and with the other options for ports."""

import json
import random
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import snugfit
from snugfit.checker import check
from snugfit.errors import UnsafePlanError
from snugfit.ir.launch import Stream
from tests.checker.damage import body_of, with_body
from tests.ports.models import image_to_image, planar_tflite, widening
from tests.support.firmware import COMPILERS, STRICT
from tests.support.internals import plan_models
from tests.support.random_networks import random_network
from tests.support.reference import random_inputs, run_tflm
from tests.support.tflite_builder import Network

MAIN = """
#include <stdio.h>
#include "m.h"

static int32_t read_row(void *file, int32_t row, void *destination) {
  return fread(destination, M_X_ROW_SIZE, 1, file) != 1 || row >= M_X_ROWS;
}
static int32_t write_row(void *rows, int32_t row, const void *source) {
  return row != (*(int *)rows)++ || fwrite(source, M_Y_ROW_SIZE, 1, stdout) != 1;
}
static int32_t give_up(void *rows, int32_t row, const void *source) {
  ++*(int *)rows;
  return source && row == 2 ? 42 : 0;
}
int main(void) {
  int rows = 0;
  if (m_run(read_row, stdin, write_row, &rows) != 0 || rows != M_Y_ROWS) return 1;
  rows = 0;
  return m_run(read_row, stdin, give_up, &rows) != 42 || rows != 3;
}
"""
OPTIONS = ("quantized_io", "channels_last", "stream_input", "stream_output")


@pytest.mark.needs_tflm
def test_firmware_gets_each_row_once_from_the_top_and_can_stop_the_run(tmp_path):
    path = widening(tmp_path)
    snugfit.compile(path, stream_input=True, stream_output=True).write(tmp_path / "m")
    (tmp_path / "m/main.c").write_text(MAIN)
    command = [*COMPILERS["c"], *STRICT, "-O2", *tmp_path.glob("m/*.c"), "-lm", "-o", "firmware"]
    subprocess.run(command, cwd=tmp_path, check=True)
    (x,) = inputs = random_inputs(path)
    run = subprocess.run(tmp_path / "firmware", input=x.tobytes() * 2, capture_output=True)
    assert (run.returncode, run.stdout) == (0, run_tflm(path, inputs)[0].tobytes())


@pytest.mark.parametrize("goal", ["ram", "speed"])
def test_ram_does_not_grow_with_the_height(goal, tmp_path):
    options = {"stream_input": True, "stream_output": True, "optimize": goal}
    low, high = (snugfit.plan(widening(tmp_path, height=n), **options) for n in (32, 256))
    assert low.ram == high.ram
    assert "stored whole" not in high.summary()


def test_the_largest_output_is_streamed_and_the_others_stay(tmp_path):
    net = Network(0)
    x = net.input((1, 16, 8, 2))
    large = net.conv(x, 8, name="large")
    path = net.save(tmp_path / "m.tflite", [net.mean(large, name="small"), large])
    library = snugfit.compile(path, stream_output=True)
    (model,) = json.loads(library.files["plan.json"])["models"]
    assert model["streamed_output"] == 1
    assert [port["buffer"] for port in model["outputs"]] == ["small", None]
    assert "void *small;\n}" in library.files["m.h"]
    assert "M_LARGE_ROWS 16" in library.files["m.h"]


def test_an_output_of_one_row_is_said_to_be_stored_whole(tmp_path):
    net = Network(0)
    net.fully_connected(net.input((1, 8)), 4, name="y")
    plan = snugfit.plan(net.save(tmp_path / "m.tflite"), stream_output=True)
    assert "Output 'y' is stored whole" in plan.summary()


@pytest.mark.slow
def test_planes_leave_a_line_of_each_at_a_time(tmp_path):
    path = image_to_image(tmp_path)
    library = snugfit.compile(path, stream_output=True)
    assert "M_Y_SHAPE {1, 10, 3, 6}" in library.files["m.h"]
    assert "stored whole" not in library.plan.summary()
    assert snugfit.verify(path, stream_output=True, runs=1).ok


def reversed_rows(stream):
    return replace(stream, upward=True)


def too_early(stream):
    *others, last = stream.stages
    return replace(stream, stages=(last, *others))


def a_row_short(stream):
    *others, last = stream.stages
    launch = replace(last.launch, height=last.launch.height - 1)
    return replace(stream, stages=(*others, replace(last, launch=launch)))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (reversed_rows, "OUTPUT 'y' needs its rows from the top"),
        (too_early, "OUTPUT 'y', for rows 0 to .* reads byte 0 of 'y'"),
        (a_row_short, "the caller of 'm' reads byte 3,968 of 'y'"),
    ],
)
def test_the_checker_proves_the_rows(damage, message, tmp_path):
    layout = plan_models(widening(tmp_path), stream_output=True).layout
    body = (damage(each) if isinstance(each, Stream) else each for each in body_of(layout))
    with pytest.raises(UnsafePlanError, match=message):
        check(with_body(layout, body))


@pytest.mark.slow
@pytest.mark.needs_tflm
@pytest.mark.parametrize("seed", range(16))
def test_the_options_work_together(seed, tmp_path):
    choose = random.Random(seed)
    options = {name: bool(seed >> bit & 1) for bit, name in enumerate(OPTIONS)}
    options["io"] = choose.choice(["pool", "caller"])
    options["optimize"] = choose.choice(["ram", "ram", "speed", "none"])
    dtype, shape = choose.choice(["int8", "uint8"]), choose.choice(["1,3,3,3", "1,3,10,6", "1,3,9"])
    for path in (planar_tflite(tmp_path), image_to_image(tmp_path, dtype, shape)):
        result = snugfit.verify(path, runs=1, **options)
        assert result.ok, result.summary()


@pytest.mark.slow
@pytest.mark.needs_tflm
@pytest.mark.needs_arm
@pytest.mark.parametrize("seed", range(400, 406))
def test_random_networks_give_the_same_bits(seed, tmp_path):
    path = random_network(seed, most_blocks=5).save(tmp_path / "m.tflite")
    cpu = np.random.default_rng(seed).choice(["portable", "cortex-m4", "cortex-m55"])
    result = snugfit.verify(path, cpu=str(cpu), stream_output=True, stream_input=seed % 2 == 0)
    assert result.ok, result.summary()
