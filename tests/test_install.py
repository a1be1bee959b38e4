"""Installs as a user does, outside the checkout. These tests fetch the dependencies with pip."""

import os
import shutil
import subprocess
import sys
import venv
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest

import snugfit
from snugfit.codegen.packages import PACKAGES
from snugfit.cores import CORES
from tests.packages.projects import cmake, save_model
from tests.support.corpus import corpus_file
from tests.support.firmware import run_library
from tests.support.random_networks import random_network
from tests.support.reference import random_inputs

ROOT = Path(__file__).parent.parent
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
# What is tested is which files arrive, so the extension need not take time over optimising.
ENVIRONMENT["SKBUILD_CMAKE_DEFINE"] = "CMAKE_CXX_FLAGS_RELEASE=-O0"
FAMILIES = {core.instruction_set: core.name for core in CORES}.values()
PROJECT = """
cmake_minimum_required(VERSION 3.13)
project(firmware C)
execute_process(COMMAND "%s" cmake-dir OUTPUT_VARIABLE Snugfit_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(Snugfit REQUIRED)
snugfit_add_library(m MODELS m.tflite)
"""

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("git") and (ROOT / ".git").exists()), reason="needs git and a checkout"
    ),
]


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def copy_of_working_tree(folder):
    """A repository with what a commit of everything would hold, so without any build's output."""
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "--message=Copy"]):
        run(*git, *arguments, cwd=folder)
    return folder


def wheel(source):
    """`build` makes it from the source distribution, which is thereby tested too."""
    run(sys.executable, "-m", "build", cwd=source)
    (built,) = source.glob("dist/*.whl")
    return built


def git_url(source):
    return f"git+{source.as_uri()}"


def install(package_from, home):
    """The `snugfit` command of an environment that has nothing else."""
    source = copy_of_working_tree(home / "source")
    venv.create(home / "venv", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "venv"]
    run(*pip, "install", "--no-compile", package_from(source), cwd=home)
    shutil.rmtree(source)
    return home / "venv/bin/snugfit"


def require_the_checkouts_files(command, folder):
    """For each family of kernels and each package, which other tests build and run."""
    model = save_model(folder / "m.tflite")
    for cpu, package in zip(FAMILIES, cycle(PACKAGES)):
        run(
            command,
            "compile",
            model,
            "-o",
            cpu,
            "--cpu",
            cpu,
            "--package",
            package.name,
            cwd=folder,
        )
        for name, text in snugfit.compile(model, cpu=cpu, package=package.name).files.items():
            assert (folder / cpu / name).read_text() == text, (cpu, name)


def require_the_cmake_function(command, folder):
    """It finds the command that it came with, which is not on the PATH."""
    (folder / "CMakeLists.txt").write_text(PROJECT % command)
    cmake(folder)
    assert f"SNUGFIT_EXECUTABLE:FILEPATH={command}" in (folder / "build/CMakeCache.txt").read_text()
    assert list(folder.glob("build/**/libm.a"))


@pytest.mark.parametrize("package_from", [wheel, git_url])
def test_an_installed_snugfit_compiles_models_that_run(package_from, tmp_path):
    command = install(package_from, tmp_path)
    require_the_checkouts_files(command, tmp_path)
    require_the_cmake_function(command, tmp_path)

    network = random_network(1)
    model = network.save(tmp_path / "net.tflite")
    inputs = random_inputs(model)
    sizes = [np.empty(tensor.shape, tensor.dtype).nbytes for tensor in network.outputs]
    snugfit.compile(model).write(tmp_path / "checkout")
    expected = run_library(tmp_path / "checkout", "net", inputs, sizes)
    run(command, "compile", model, "-o", "net", cwd=tmp_path)
    assert run_library(tmp_path / "net", "net", inputs, sizes) == expected

    # Without the corpus the test ends here, and counts as skipped.
    with np.load(corpus_file("golden/kws.npz")) as golden:
        features, scores = golden["in0"][0], golden["out0"][0]
    run(command, "compile", corpus_file("models/kws.tflite"), "-o", "kws", cwd=tmp_path)
    assert run_library(tmp_path / "kws", "kws", [features], [scores.nbytes]) == scores.tobytes()
