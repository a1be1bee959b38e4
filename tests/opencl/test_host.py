"""The generated host code, against a stand-in for libOpenCL."""

import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

import snugfit
from tests.support.firmware import STRICT
from tests.support.tflite_builder import Network

OUT_OF_RESOURCES, UNFIT_DEVICE = -5, 1001
FITTING = {
    "largest": 16384,
    "pitch": 32,
    "buffer_base": 128,
    "image_base": 64,
    "out_of_order": 0,
    "group": 256,
}


class Life(NamedTuple):
    """Of a library, from `init` to `release`."""

    status: int
    created_by_run: int
    left: int
    message: str


def network():
    net = Network()
    x = net.conv(net.input((1, 6, 6, 3), "float32"), 8)
    net.fully_connected(net.softmax(net.concatenate([x, x])), 3)
    return net


@pytest.fixture(scope="module")
def lives(tmp_path_factory, device):
    folder = tmp_path_factory.mktemp("host")
    snugfit.compile(network().save(folder / "m.tflite"), board="adreno").write(folder)
    sources = [*folder.glob("*.c"), Path(__file__).with_name("double.c")]
    flags = ["-std=c99", *STRICT, "-fsanitize=undefined", "-fno-sanitize-recover=all", "-I."]
    subprocess.run(["cc", *flags, *sources, "-lm", "-o", "double"], cwd=folder, check=True)

    def lives(**limits):
        command = [folder / "double", *map(str, (FITTING | limits).values())]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        fields = (line.split("|") for line in lines.splitlines())
        return [Life(*map(int, numbers), message) for *numbers, message in fields]

    return lives


def test_run_allocates_nothing_and_release_frees_all(lives):
    assert lives()[0] == Life(0, 0, 0, "")


def test_a_device_with_small_work_groups_runs_every_kernel(lives):
    assert lives(group=32) == lives()


def test_every_error_is_returned_and_leaks_nothing(lives):
    failures = lives()[1:]
    assert {life[:3] for life in failures} == {(OUT_OF_RESOURCES, 0, 0)}
    assert all("failed with OpenCL error -5" in life.message for life in failures)
    assert len({life.message.split()[0] for life in failures}) == 15  # all but the three releases


def test_a_failed_build_gives_the_start_of_the_compilers_log(lives):
    messages = [life.message for life in lives() if life.message.startswith("clBuildProgram")]
    assert messages
    assert all(": the log~~~" in message and len(message) == 511 for message in messages)


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"largest": 0}, "the device has no images"),
        ({"largest": 8192}, "texture_spatial_limit = 16384, but the device's is 8192"),
        ({"pitch": 0}, "images_over_buffers = true, but the device makes none"),
        ({"pitch": 128}, "pitch_alignment = 64, but the device needs 128"),
        ({"buffer_base": 4096}, "alignment = 1024, but the device needs 4096"),
        ({"image_base": 128}, "alignment = 1024, but the device needs 2048"),
        ({"out_of_order": 1}, "the queue is out of order"),
    ],
)
def test_a_device_that_contradicts_the_board_is_refused(lives, limits, message):
    (life,) = lives(**limits)
    assert (life.status, life.left) == (UNFIT_DEVICE, 0)
    assert message in life.message


def test_two_models_share_the_objects_and_their_headers_suit_cpp(tmp_path, device):
    models = [network().save(tmp_path / f"{name}.tflite") for name in "ab"]
    both, one = snugfit.compile(*models, board="adreno"), snugfit.plan(models[0], board="adreno")
    assert (
        both.plan._planned.devices["gpu"]["allocations"]
        == one._planned.devices["gpu"]["allocations"]
    )
    both.write(tmp_path)
    (tmp_path / "main.cc").write_text(
        '#include "a.h"\n#include "b.h"\n'
        "int main() { a_b_opencl gpu = {}; a_devices a = {&gpu}; b_devices b = {&gpu};\n"
        "  return b_run(&b) != SNUGFIT_OPENCL_NOT_INITIALIZED || a_release(&a); }\n"
    )
    for command in (
        ["cc", "-std=c99", *STRICT, "-c", *tmp_path.glob("*.c")],
        ["c++", *STRICT, "main.cc", "a_b.o", "a_b_constants.o", "-lOpenCL", "-o", "main"],
        ["./main"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)
