"""A library gives the same results however hard its compiler optimizes."""

import subprocess

import numpy as np
import pytest

import snugfit
from benchmarks.corpus import public_files
from snugfit.board import Board, Pool, PoolKind
from snugfit.errors import InputError
from tests.support.builds import (
    FAMILIES,
    LEVELS,
    builds,
    cpu_of,
    on_cores,
    run_built,
    seeded_inputs,
)
from tests.support.corpus import EXPORTS, corpus_file
from tests.support.firmware import COMPILERS, STRICT
from tests.support.random_networks import random_network
from tests.support.reference import run_tflm
from tests.support.tflite_builder import Network

ON_THE_HOST = [f"{compiler} host {level}" for compiler in ("gcc", "clang") for level in LEVELS]
CORES = ("cortex-m4", "cortex-m55")
ON_CORES = [f"gcc {core} {level}" for core in CORES for level in LEVELS]
ON_FAMILIES = [f"gcc {core} {level}" for core in FAMILIES for level in LEVELS]
EVERY_BUILD = (*ON_THE_HOST, *ON_CORES, *ON_FAMILIES)
SMALL = 400_000  # bytes of constants and of RAM, up to which a model also runs in QEMU
SHAPES = {"silero_vad_16k": {"input": "1x576"}, "yunet_s_dynamic": {"input": "1x3x160x160"}}

PRINTING_THE_POOL = """
#include <stdio.h>
#include "m.h"
static const uint8_t flash[M_FLASH_CONSTANT_POOL_SIZE] = {M_FLASH_CONSTANT_POOL_DATA};
int main(void) { return fwrite(flash, sizeof flash, 1, stdout) != 1; }
"""


def joined(runs):
    return b"".join(array.tobytes() for run in runs for array in run)


@pytest.mark.parametrize(
    "build",
    builds(
        ["gcc host -O2", "gcc host -O3", "gcc host -O2 -flto", "gcc cortex-m4 -O2"], EVERY_BUILD
    ),
)
def test_the_call_to_a_lone_transpose_survives(build, tmp_path):
    net = Network()
    net.transpose(net.input((1, 16, 4)), (0, 2, 1))
    library = snugfit.compile(net.save(tmp_path / "m.tflite"), cpu=cpu_of(build))
    x = np.arange(64, dtype=np.int8).reshape(1, 16, 4)
    assert run_built(library, [[x]], build, tmp_path) == x.transpose(0, 2, 1).tobytes()


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    "build", builds(["gcc host -O2", "clang host -O2 -flto", "gcc cortex-m55 -O3"], EVERY_BUILD)
)
def test_bytes_that_hold_floats_and_then_integers(build, tmp_path):
    net = Network(1)
    x = net.quantize(net.input((1, 1, 128, 3), "float32"))
    x = net.max_pool(net.conv(x, 8, (1, 5), activation="RELU"), (1, 2), (1, 2))
    net.dequantize(net.softmax(net.fully_connected(net.mean(net.conv(x, 16, (1, 3))), 4)))
    path = net.save(tmp_path / "m.tflite")
    library = snugfit.compile(path, cpu=cpu_of(build))
    inputs = seeded_inputs(library)
    expected = joined(run_tflm(path, run) for run in inputs)
    assert run_built(library, inputs, build, tmp_path) == expected


@pytest.mark.slow
@pytest.mark.needs_arm
@pytest.mark.needs_tflm
def test_registers_survive_a_call_in_thumb_1(tmp_path):
    """GCC 12 frees the frame of the function that these kernels share by popping it into r1."""
    net = Network(4)
    x = net.depthwise(net.input((1, 9, 7, 5)), (8, 8))
    net.depthwise(net.conv(net.conv(x, 4), 6, (2, 3)))
    path = net.save(tmp_path / "m.tflite")
    library = snugfit.compile(path, cpu="cortex-m0plus")
    inputs = seeded_inputs(library)
    expected = joined(run_tflm(path, run) for run in inputs)
    assert run_built(library, inputs, "gcc cortex-m0plus -Os", tmp_path) == expected


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    "build", builds([*ON_THE_HOST, *ON_CORES[1::2], *ON_FAMILIES[1::5]], EVERY_BUILD)
)
def test_a_random_network_gives_the_bits_of_tflm(build, tmp_path):
    path = random_network(EVERY_BUILD.index(build), most_blocks=3).save(tmp_path / "m.tflite")
    library = snugfit.compile(path, cpu=cpu_of(build))
    inputs = seeded_inputs(library)
    expected = joined(run_tflm(path, run) for run in inputs)
    assert run_built(library, inputs, build, tmp_path) == expected


@pytest.mark.parametrize(
    "build",
    builds(
        ["gcc host -Ofast -march=native", "clang host -O3 -march=native", "gcc cortex-m55 -O3"],
        EVERY_BUILD,
    ),
)
def test_floats_are_rounded_as_in_an_unoptimized_build(build, tmp_path):
    net = Network(2)
    x = net.depthwise(net.conv(net.input((1, 9, 9, 5), "float32"), 16, activation="RELU"))
    net.fully_connected(net.mean(net.add(net.mul(x, x), x)), 7)
    library = snugfit.compile(net.save(tmp_path / "m.tflite"), cpu=cpu_of(build))
    inputs = seeded_inputs(library)
    plain = f"gcc {build.split()[1]} -O0"
    expected = run_built(library, inputs, plain, tmp_path / "plain")
    assert run_built(library, inputs, build, tmp_path / "optimized") == expected


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    "build", builds(["gcc host -std=c99 -pedantic -Wall -Wextra -Werror"], ["clang host -Werror"])
)
def test_large_constants_are_written_as_strings(build, tmp_path):
    net = Network(3)
    net.fully_connected(net.input((1, 1100)), 1000)
    path = net.save(tmp_path / "m.tflite")
    library = snugfit.compile(path)
    assert library.files["m_constants.c"].count(",") < library.plan.constants / 50
    inputs = seeded_inputs(library)
    expected = joined(run_tflm(path, run) for run in inputs)
    assert run_built(library, inputs, build, tmp_path) == expected


@pytest.mark.parametrize("language", COMPILERS)
def test_a_large_external_pool_is_initialised_from_its_macros(language, tmp_path):
    net = Network(3)
    net.fully_connected(net.input((1, 1100)), 1000)
    board = Board(constant_pools=(Pool("flash", PoolKind.CONSTANT, external=True),))
    library = snugfit.compile(net.save(tmp_path / "m.tflite"), board=board)
    library.write(tmp_path)
    command = [*COMPILERS[language], *STRICT, "-x", language, "-", "-o", "program"]
    subprocess.run(command, input=PRINTING_THE_POOL, text=True, cwd=tmp_path, check=True)
    image = subprocess.check_output(tmp_path / "program")
    assert image == library.weights["m_flash.bin"]


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "machine",
    [
        pytest.param("host", marks=pytest.mark.needs_clang),
        *on_cores(*CORES, *FAMILIES),
    ],
)
@pytest.mark.parametrize("file", [*EXPORTS, *public_files("models")])
def test_a_public_model_gives_the_same_results_in_every_build(file, machine, tmp_path):
    path = corpus_file(file)
    plain, *others = (build for build in EVERY_BUILD if build.split()[1] == machine)
    try:
        library = snugfit.compile(path, cpu=cpu_of(plain), shapes=SHAPES.get(path.stem, {}))
    except InputError as error:
        pytest.skip(f"does not compile: {error}")
    if machine != "host" and max(library.plan.constants, library.plan.ram) > SMALL:
        pytest.skip("too large to emulate")
    inputs = seeded_inputs(library)
    expected = run_built(library, inputs, plain, tmp_path)
    assert [b for b in others if run_built(library, inputs, b, tmp_path) != expected] == []
