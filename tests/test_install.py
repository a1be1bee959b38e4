"""Installs as a user does, outside the checkout. These tests fetch the dependencies with pip."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pytest

import snugfit
from tests.support.corpus import corpus_file
from tests.support.firmware import run_library
from tests.support.random_networks import random_network
from tests.support.reference import random_inputs

ROOT = Path(__file__).parent.parent
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
# What is tested is which files arrive, so the extension need not take time over optimising.
ENVIRONMENT["SKBUILD_CMAKE_DEFINE"] = "CMAKE_CXX_FLAGS_RELEASE=-O0"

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


@pytest.mark.parametrize("package_from", [wheel, git_url])
def test_an_installed_snugfit_compiles_models_that_run(package_from, tmp_path):
    command = install(package_from, tmp_path)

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
